"""Live capture: judging single pictures, and following one showing of a hand through frames."""

from palmcore.capture.assessment import Assessment, assess
from palmcore.capture.showing import Capture, Step
from palmcore.capture.video import capture_video, is_video

__all__ = ["Assessment", "Capture", "Step", "assess", "capture_video", "is_video"]
