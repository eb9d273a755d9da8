"""What the model file keeps of the training rows."""

from collections.abc import Sequence
from typing import Annotated, Self

import msgspec
import numpy as np
from msgspec import Meta

from twd_cli.models.fingerprint import Fingerprint
from twd_cli.models.levels import Levels
from twd_cli.models.profile import Marginal, Profile
from twd_cli.models.saved.schema import AttributePart, Count, FilePart, require


class FingerprintPart(FilePart):
    bits: Annotated[bytes, Meta(min_length=1)]
    share: Annotated[float, Meta(gt=0, le=1)]
    rows: Count
    lone_rows: Count

    @classmethod
    def of(cls, own: Fingerprint) -> Self:
        return cls(np.packbits(own.bits).tobytes(), own.share, own.rows, own.lone_rows)

    def read(self) -> Fingerprint:
        bits = np.unpackbits(np.frombuffer(self.bits, np.uint8)).astype(bool)
        return Fingerprint(bits, self.share, self.rows, self.lone_rows)


class MarginalPart(FilePart):
    levels: AttributePart
    least: float | None = None
    greatest: float | None = None


class ProfilePart(FilePart):
    marginals: list[MarginalPart]
    score: AttributePart | None = None
    actions: dict[str, Annotated[float, Meta(ge=0, le=1)]] = msgspec.field(default_factory=dict)
    expected_cost: float | None = None

    @classmethod
    def of(cls, own: Profile) -> Self:
        marginals = [MarginalPart(AttributePart.of(m.levels), m.least, m.greatest) for m in own.marginals]
        return cls(
            marginals,
            None if own.score is None else AttributePart.of(own.score),
            dict(own.actions),
            own.expected_cost,
        )

    def read(self, attributes: Sequence[Levels]) -> Profile:
        marginals = [Marginal(own.levels.read(), own.least, own.greatest) for own in self.marginals]
        score = None if self.score is None else self.score.read()
        every = [own.levels for own in marginals]
        require(
            [own.name for own in every] == [own.name for own in attributes],
            "'marginals' are not of the attributes",
        )
        require(
            all(own.support is not None for own in [*every, *([score] if score else [])]),
            "'profile' lacks a 'support'",
        )
        return Profile(marginals, score, self.actions, self.expected_cost)
