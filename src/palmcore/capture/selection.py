"""The few frames that stand for a showing. Each of them matches every other."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from palmcore.defaults import FMR
from palmcore.matching import Template, default_calibration, threshold_for
from palmcore.matching.scoring import score_templates

MOST_FRAMES = 3
# Frames of one showing score far higher. The margin is for the many frames that a stranger has.
SAME_PALM = threshold_for(FMR, 100)
# A frame that is this much worse than the best is not worth keeping for being different.
_MUCH_WORSE = 0.15


class Frame(NamedTuple):
    template: Template
    quality: float
    side: str | None


@dataclass(frozen=True)
class Selection:
    """It never changes, so a gallery may read one while another thread adds frames."""

    frames: tuple[Frame, ...]
    """The best first."""
    likeness: dict[frozenset[Frame], float]
    """The score of each pair."""

    @classmethod
    def of(cls, frame: Frame) -> "Selection":
        return cls((frame,), {})

    def offered(self, new: Frame) -> "Selection | None":
        """Return the selection after one more frame, or None if it matches none of these."""
        if any(new.template == frame.template for frame in self.frames):
            return self
        same_side = [each for each in self.frames if {each.side, new.side} != {"left", "right"}]
        templates = [frame.template for frame in same_side]
        scores = score_templates([new.template], templates, default_calibration())[0].tolist()
        matched = {
            f: score for f, score in zip(same_side, scores, strict=True) if score >= SAME_PALM
        }
        if not matched:
            return None
        # A frame that matches only some can come in only in place of the others.
        if new.quality < sum(frame.quality for frame in self.frames if frame not in matched):
            return self
        frames = sorted([*matched, new], key=lambda frame: -frame.quality)
        likeness = self.likeness | {frozenset((f, new)): score for f, score in matched.items()}
        return replace(self, frames=tuple(frames), likeness=likeness)._thinned()

    def _thinned(self) -> "Selection":
        """Drop a poor frame if there are too many, or else the worse of the two most alike."""
        frames = list(self.frames)
        if len(frames) > MOST_FRAMES:
            twins = max(combinations(frames, 2), key=lambda pair: self.likeness[frozenset(pair)])
            poor = frames[-1].quality < frames[0].quality - _MUCH_WORSE
            frames.remove(frames[-1] if poor else twins[1])
        pairs = map(frozenset, combinations(frames, 2))
        return Selection(tuple(frames), {pair: self.likeness[pair] for pair in pairs})
