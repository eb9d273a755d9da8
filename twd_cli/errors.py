"""The two ways in which a run can be refused."""


class TwdError(ValueError):
    """A refusal, in words for the user: what is wrong, then one detail or fix to a line."""

    exit_code = 1

    def __init__(self, problem: str, *details: str) -> None:
        super().__init__(problem, *details)
        self.problem = problem

    def __str__(self) -> str:
        return "\n  ".join(self.args)


class InputError(TwdError):
    """A file cannot be read, or could be read in two ways."""


class UsageError(TwdError):
    """The options do not make sense together."""

    exit_code = 2


def missing_extra(feature: str, extra: str) -> TwdError:
    return TwdError(
        f"{feature} needs the extra '{extra}', which is not installed.",
        f"In twd's folder, run: pip install '.[{extra}]'",
    )
