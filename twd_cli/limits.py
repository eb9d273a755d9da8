"""The largest inputs that twd takes, as docs/input.md states them."""

from twd_cli.errors import InputError

MAX_RECORD_BYTES = 16 << 20
MAX_COLUMNS = 10_000
MAX_CLASSES = 1_000
MAX_ROWS = 2**53
MAX_MODEL_BYTES = 256 << 20
HEAD_ROWS = 10_000  # the rows on which row names are judged


def too_wide(place: str, columns: int) -> InputError:
    return InputError(f"{place}: {columns:,} columns are more than the limit of {MAX_COLUMNS:,}.")
