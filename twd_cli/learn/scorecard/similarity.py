"""How near a row is to some training rows. This follows smooth joint effects, which trees do badly."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from twd_cli.learn.scorecard.logistic import Reals

LANDMARKS = 200


@dataclass(frozen=True, eq=False)
class Similarity:
    """Nyström's approximation to a Gaussian kernel."""

    centre: Reals  # [axis]
    scale: Reals  # [axis]
    landmarks: Reals  # [landmark, axis], centred and scaled
    whitening: Reals  # [landmark, feature]

    @classmethod
    def of(cls, points: Reals, targets: Reals, rng: np.random.Generator) -> Self:
        centre, spread = points.mean(axis=0), points.std(axis=0)
        scale = 1 / np.where(points.max(axis=0) > 1, spread + 1e-3, 0.7).astype(np.float32)
        # An axis that goes with the class counts for more in a distance.
        residuals = targets - np.outer(targets.sum(axis=1), targets.sum(axis=0) / targets.sum())
        link = np.abs(points.T @ residuals).max(axis=1) * scale + 1e-6
        scale *= np.sqrt(0.5 + link / link.mean())
        scale /= np.linalg.norm(spread * scale) + 1e-6
        landmarks = (points[rng.permutation(len(points))[:LANDMARKS]] - centre) * scale
        sizes, directions = np.linalg.eigh(_nearness(landmarks, landmarks))
        return cls(centre, scale, landmarks, directions / np.sqrt(np.maximum(sizes, 1e-3)))

    def features(self, points: Reals) -> Reals:
        """[entry, feature]."""
        return np.asarray(_nearness((points - self.centre) * self.scale, self.landmarks) @ self.whitening)


def _nearness(points: Reals, landmarks: Reals) -> Reals:
    distances = (points**2).sum(axis=1)[:, None] + (landmarks**2).sum(axis=1) - 2 * points @ landmarks.T
    return np.asarray(np.exp(-np.clip(distances, 0, 30)))
