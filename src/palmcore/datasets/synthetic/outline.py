"""The outline of one hand, as a signed distance in hand units: negative inside."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from palmcore.datasets.synthetic.skin import Floats

# Thumb to little finger: base x and y, length, radius, and degrees from upright, closed and open.
DIGITS = np.array(
    [
        [0.72, 1.30, 1.45, 0.25, 24, 58],
        [0.70, 0.16, 1.50, 0.215, -6, 18],
        [0.255, -0.04, 1.56, 0.22, -2, 2],
        [-0.25, -0.08, 1.42, 0.21, 4, -11],
        [-0.70, 0.10, 1.16, 0.195, 8, -29],
    ]
)
# The palm's convex body, clockwise on the screen.
PALM = np.array(
    [
        [-0.86, 0.17],
        [-0.5, 0.03],
        [0.0, -0.08],
        [0.5, 0.03],
        [0.88, 0.17],
        [0.9, 1.0],
        [0.55, 2.1],
        [-0.55, 2.1],
        [-0.93, 1.3],
        [-0.96, 0.6],
    ]
)
GAPS = np.array([[0.5, 0.0], [0.0, -0.11], [-0.5, 0.0]])
TAPER = 0.8


@dataclass(frozen=True)
class Outline:
    """The digits of a posed hand, thumb first."""

    bases: Floats
    directions: Floats
    lengths: Floats
    radii: Floats

    @classmethod
    def posed(cls, palm: int, seed: int, spread: float) -> Self:
        rng = np.random.default_rng([seed, palm, 1])
        lengths, radii, closed, opened = DIGITS[:, 2:].T
        angles = np.radians(closed + spread * (opened - closed + rng.normal(0, 1.5, 5)))
        return cls(
            DIGITS[:, :2],
            np.stack([np.sin(angles), -np.cos(angles)], 1),
            lengths * (rng.uniform(0.93, 1.07) + rng.normal(0, 0.015, 5)),
            radii * rng.uniform(0.95, 1.03),
        )

    @property
    def fingertips(self) -> Floats:
        return self.bases + self.directions * (self.lengths + TAPER * self.radii)[:, None]

    def surface(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return the signed distance at each point, and the depth of the digits' joint creases."""
        body = _body(x, y)
        distance, joints = body, np.zeros_like(x)
        digits = np.column_stack([self.bases, self.directions, self.lengths, self.radii]).tolist()
        for index, (base_x, base_y, dx, dy, length, radius) in enumerate(digits):
            along = (x - base_x) * dx + (y - base_y) * dy
            across = (x - base_x) * dy - (y - base_y) * dx
            on_bone = along.clip(0, length)
            digit = np.sqrt((along - on_bone) ** 2 + across**2)
            digit -= radius * (1 - (1 - TAPER) / length * on_bone)
            # Each digit blends with the palm alone, so that neighbours touch without fusing.
            distance = np.minimum(distance, _blend(digit, body, 0.12 if index else 0.3))
            to_joint = np.abs((along / length + 0.09) % 0.36 - 0.18) * length
            joints += (1 - to_joint / 0.03).clip(0) * ((digit < 0) & (body > -0.05))
        return distance, joints


def _body(x: Floats, y: Floats) -> Floats:
    palm = np.full_like(x, -np.inf)
    for (x0, y0), (x1, y1) in pairwise([*PALM.tolist(), PALM[0].tolist()]):
        side = float(np.hypot(x1 - x0, y1 - y0))
        palm = np.maximum(palm, (x - x0) * ((y1 - y0) / side) - (y - y0) * ((x1 - x0) / side))
    forearm = np.sqrt(x**2 + np.minimum(y - 1.8, 0) ** 2) - 0.6 - 0.04 * (y - 2).clip(0, 4)
    ball_of_thumb = np.sqrt((x - 0.5) ** 2 + (y - 1.42) ** 2) - 0.52
    return _blend(_blend(palm, forearm, 0.15), ball_of_thumb, 0.15)


def _blend(a: Floats, b: Floats, reach: float) -> Floats:
    """Return the union of two shapes, with the corners between them rounded."""
    return np.asarray(np.minimum(a, b) - (reach - np.abs(a - b)).clip(0) ** 2 / (4 * reach))
