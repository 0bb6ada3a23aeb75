"""One showing of one hand: when it begins, when it has enough frames, and when it is another's."""

from dataclasses import dataclass

from palmcore.capture.assessment import GOOD_QUALITY, Assessment, examine
from palmcore.capture.selection import Frame, Selection
from palmcore.errors import CaptureError
from palmcore.images import ImageSource
from palmcore.matching import Template
from palmcore.roi.finders import finder_named
from palmcore.roi.geometry import geometry_named
from palmcore.roi.refusals import ADVICE
from palmcore.roi.tracking import Tracker

# A showing has enough after so many good frames, or after so many usable ones.
_ENOUGH, _PATIENCE = 4, 10
# The progress that another hand must make to take the place of one that has not left.
_TAKEOVER = 0.5
# The hand has left after this many frames in a row without one.
_GONE = 4
# While a followed palm is of no use, a better one may have come into view.
_SEARCH_EVERY = 8
_WRONG_POSES, _MOST_DOUBTS = ("back_of_hand", "not_open", "not_facing"), 2


@dataclass(frozen=True, eq=False)
class Step(Assessment):
    """The assessment of one frame, and how far the showing has come."""

    done: bool = False
    """Whether the capture has enough frames of the hand that was seen last."""
    progress: float = 0.0
    """From 0 to 1, for a progress bar. It is 1 when `done`."""


@dataclass
class _Showing:
    selection: Selection
    good: int
    usable: int
    wrong_poses: int = 0
    """The frames with one just before it began. Unless it gets done, it must outnumber them."""

    @classmethod
    def of(cls, frame: Frame) -> "_Showing":
        return cls(Selection.of(frame), int(frame.quality >= GOOD_QUALITY), 1)

    def takes(self, frame: Frame) -> bool:
        """Add the frame if it shows this palm."""
        if selection := self.selection.offered(frame):
            self.selection = selection
            self.usable += 1
            self.good += frame.quality >= GOOD_QUALITY
        return selection is not None

    @property
    def progress(self) -> float:
        return min(max(self.good / _ENOUGH, self.usable / _PATIENCE), 1.0)


class Capture:
    """Follows one showing of a hand through a camera's frames, and keeps the best few.

    Give it to a gallery's `enroll`, `verify` or `identify` in place of a picture. It holds at most
    three templates and no pictures, and each of them matches the others. When a hand returns after
    leaving, or another takes its place, the capture starts afresh with that hand.

    Args:
        finder: How the hand is first found, as in `extract_roi`.
        geometry: As in `extract_roi`. Only a gallery of "scanner" crops needs another.

    Raises:
        InputError: There is no such finder or geometry.
    """

    def __init__(self, *, finder: str = "auto", geometry: str = "palm") -> None:
        self._tracker = Tracker(finder_named(finder))
        self._geometry = geometry_named(geometry)
        self._showing: _Showing | None = None
        self._rival: _Showing | None = None
        self._showings = self._absent = self._unusable = self._decisions = 0
        self._doubts = self._wrong_poses = 0
        self._decided_on: frozenset[Template] = frozenset()
        self._has_left = False
        self._refusal = "no_hand", ADVICE["no_hand"]
        self._done = False

    def add(self, frame: ImageSource) -> Step:
        """Take the camera's next frame. After `done`, more frames improve the choice.

        Args:
            frame: A path, bytes, a binary file, an array or a PIL image. It is not kept.

        Returns:
            The frame's assessment, with `done` and `progress`.

        Raises:
            ImageError: The frame cannot be read. The capture stays as it was.
        """
        seen, template = examine(frame, self._tracker, self._geometry)
        self._absent = self._absent + 1 if seen.reason == "no_hand" else 0
        self._has_left |= self._absent >= _GONE
        if template:
            self._take(Frame(template, seen.quality, seen.side))
        else:
            self._pass_over(seen)
        # A hand that comes after one has left may be anybody's.
        in_doubt = self._rival or (self._has_left and not self._absent)
        progress = self._showing.progress if self._showing and not in_doubt else 0.0
        self._done = progress == 1
        self._tracker.known_side = seen.side if self._done else None
        return Step(**vars(seen), done=self._done, progress=progress)

    @property
    def done(self) -> bool:
        """As the last `add` said."""
        return self._done

    @property
    def showings(self) -> int:
        """The number of showings so far. The capture holds only the last."""
        return self._showings

    @property
    def templates(self) -> tuple[Template, ...]:
        """The templates of the frames that are kept, best first."""
        showing = self._showing
        if not showing or (showing.progress < 1 and showing.usable <= showing.wrong_poses):
            return ()
        return tuple(frame.template for frame in showing.selection.frames)

    def require_templates(self) -> tuple[Template, ...]:
        """Return `templates`, or raise the `CaptureError` that says why there are none."""
        if not (templates := self.templates):
            reason, advice = self._refusal
            raise CaptureError(reason, f"no frame was usable: {advice}", advice)
        return templates

    def for_decision(self) -> tuple[tuple[Template, ...], float]:
        """Return the templates to decide on, and the share of the error rate that they may use.

        A caller who asks again with new frames has new chances of a false match. The nth set of
        frames therefore gets 1 / (n (n + 1)) of the rate, and all the shares add up to 1.
        """
        if not self._decided_on.issuperset(templates := self.require_templates()):
            self._decisions, self._decided_on = self._decisions + 1, frozenset(templates)
        return templates, 1 / (self._decisions * (self._decisions + 1))

    def __repr__(self) -> str:
        return f"Capture(frames={len(self.templates)}, done={self.done})"

    def _take(self, frame: Frame) -> None:
        self._unusable, present = 0, None if self._has_left else self._showing
        doubted, self._doubts = self._doubts > 0, max(self._doubts - 1, 0)
        if present and present.takes(frame):
            self._rival = None
        elif doubted:
            return
        elif not present:
            self._begin(_Showing.of(frame))
        elif self._rival and self._rival.takes(frame):
            # The blurred frames of a hand that leaves must not cost it a good showing.
            if self._rival.progress >= min(present.progress, _TAKEOVER):
                self._begin(self._rival)
        else:
            self._rival = _Showing.of(frame)
            self._tracker.let_go()  # The detector is to confirm that this is a hand.

    def _begin(self, showing: _Showing) -> None:
        if self._has_left:
            self._decisions, self._decided_on = 0, frozenset()
        showing.wrong_poses, self._wrong_poses = self._wrong_poses, 0
        self._showing, self._rival, self._has_left = showing, None, False
        self._showings += 1

    def _pass_over(self, seen: Assessment) -> None:
        # A wrong pose tells the most, and that the hand has gone tells the least.
        if _weight(seen.reason) >= _weight(self._refusal[0]):
            self._refusal = seen.reason, seen.advice
        if seen.reason in _WRONG_POSES:
            self._doubt()
        elif self._absent >= _GONE:
            self._rival, self._doubts, self._wrong_poses = None, 0, 0
        self._unusable += 1
        if self._unusable % _SEARCH_EVERY == 0:
            self._tracker.let_go()

    def _doubt(self) -> None:
        """A back or a fist passes for a palm in a few frames, so each of the others cancels one."""
        showing, self._rival = self._showing, None
        if showing and showing.progress < 1 and not self._has_left:
            showing.usable, showing.good = showing.usable - 1, max(showing.good - 1, 0)
            if not showing.usable:
                self._showing, self._wrong_poses = None, showing.wrong_poses
        else:
            self._wrong_poses += 1
            self._doubts = min(self._doubts + 1, _MOST_DOUBTS)


def _weight(reason: str) -> int:
    return (reason != "no_hand") + (reason in _WRONG_POSES)
