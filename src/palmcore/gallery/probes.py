"""What a gallery is asked about, in the crop geometry of each template that it meets."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any, NamedTuple, Self, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from palmcore.capture import Capture, capture_video, is_video
from palmcore.errors import CaptureError, IncomparableError, PalmcoreError
from palmcore.gallery.records import source_of
from palmcore.images import ImageSource, rereadable
from palmcore.matching import Calibration, Template, TemplateSource, as_template
from palmcore.matching.encoding import ready_template
from palmcore.matching.scoring import score_templates
from palmcore.roi import Cropper, Roi
from palmcore.roi.geometry import GIVEN, comparable

PalmSource: TypeAlias = "TemplateSource | Capture"

# The score of a pair that cannot be compared.
UNCOMPARED = -np.inf
DEFAULT_CROPPER = Cropper()


class Probe:
    """One picture or template. A picture is cropped once for each geometry that is asked for."""

    def __init__(
        self, source: TemplateSource, crop: Cropper = DEFAULT_CROPPER, made: Template | None = None
    ) -> None:
        """`made` is the template that `crop` has already made of the source."""
        self._crop = crop
        self._mirrored = False
        self.path = source_of(source)
        self._crops: dict[Cropper, Template | CaptureError] = {crop: made} if made else {}
        self._source: Template | ImageSource
        if crop.cropped or isinstance(source, Roi) or ready_template(source):
            self._source = made or as_template(source, crop)
        else:
            self._source = rereadable(cast("ImageSource", source))

    @property
    def is_picture(self) -> bool:
        return not isinstance(self._source, Template)

    def mirrored(self) -> Self:
        flipped = copy(self)  # It shares the crops.
        flipped._mirrored = not self._mirrored
        return flipped

    def suited_to(self, geometry: str) -> Template | PalmcoreError:
        """Return the template to compare with those of that geometry, or why there is none."""
        own = self._cropped_for(geometry)
        if isinstance(own, CaptureError):
            return own
        if not comparable(own.geometry, geometry):
            return IncomparableError(
                f"a template cropped as {own.geometry} cannot be compared with those in the "
                f"gallery that were cropped as {geometry}: give the picture, not its template"
            )
        return own.mirrored() if self._mirrored else own

    def template(self, geometry: str) -> Template:
        """Return the template to store. Only a picture can follow `geometry`."""
        own = self._cropped_for(geometry)
        if isinstance(own, CaptureError):
            raise own
        return own

    def prepare(self, geometries: Iterable[str]) -> None:
        """Crop now, while no lock is held. Raises the refusal of a picture that gives no crop."""
        crops = [self._cropped_for(geometry) for geometry in sorted(geometries) or [GIVEN]]
        if not any(isinstance(crop, Template) for crop in crops):
            raise cast(CaptureError, crops[0])

    def _cropped_for(self, geometry: str) -> Template | CaptureError:
        if isinstance(self._source, Template):
            return self._source
        crop = self._crop.suited_to(geometry)
        if crop not in self._crops:
            try:
                self._crops[crop] = as_template(self._source, crop)
            except CaptureError as error:
                self._crops[crop] = error.with_traceback(None)
        return self._crops[crop]


class Shown(NamedTuple):
    """The probes of one picture, template, capture or video."""

    probes: list[Probe]
    share: float = 1.0
    """Of the error rate, which is spread over all the decisions about one showing."""


def probes_of(
    source: PalmSource, crop: Cropper, held: Callable[[], Iterable[str]], deciding: bool
) -> Shown:
    """Crop now, while no lock is held, for the geometries that `held` returns."""
    if isinstance(source, Capture):
        templates, share = source.for_decision() if deciding else (source.require_templates(), 1)
        return Shown([*map(Probe, templates)], share)
    if hasattr(source, "read"):
        source = rereadable(cast("ImageSource", source))
    if is_video(source):
        geometry = crop.suited_to(usual_geometry(held())).geometry
        capture = capture_video(cast("bytes", source), finder=crop.finder, geometry=geometry)
        probes = [*map(Probe, capture.templates)]
        for probe in probes:
            probe.path = source_of(source)
        return Shown(probes)
    if (probe := Probe(source, crop)).is_picture:
        probe.prepare(held())
    return Shown([probe])


def best_frame(source: PalmSource) -> Any:
    """A row of a bulk load gives one template or a refusal, so a capture stands for its best."""
    try:
        return source.require_templates()[0] if isinstance(source, Capture) else source
    except CaptureError as error:
        return error


def with_mirrors(probes: Sequence[Probe]) -> list[Probe]:
    return [*probes, *(probe.mirrored() for probe in probes)]


def usual_geometry(held: Iterable[str]) -> str:
    """Return the geometry for new templates beside those held: theirs, if they share one."""
    placed = set(held) - {GIVEN}
    return placed.pop() if len(placed) == 1 else GIVEN


def score(
    probes: Sequence[Probe], templates: Sequence[Template], calibration: Calibration
) -> NDArray[np.float64]:
    """Return the score of each probe (rows) against each template, or else `UNCOMPARED`."""
    scores = np.full((len(probes), len(templates)), UNCOMPARED)
    columns = defaultdict(list)
    for column, template in enumerate(templates):
        columns[template.geometry].append(column)
    for geometry, across in columns.items():
        suited = enumerate(probe.suited_to(geometry) for probe in probes)
        if rows := {row: each for row, each in suited if isinstance(each, Template)}:
            references = [templates[column] for column in across]
            block = score_templates(list(rows.values()), references, calibration)
            scores[np.ix_(list(rows), across)] = block
    return scores


def require_compared(probes: Iterable[Probe], geometries: Iterable[str]) -> None:
    """Before "no match" is the answer, raise whatever kept a probe from some of the templates."""
    held = sorted(geometries)
    for probe in probes:
        for geometry in held:
            if isinstance(refusal := probe.suited_to(geometry), PalmcoreError):
                raise refusal
