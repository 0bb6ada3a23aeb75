"""The gallery's public face."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from palmcore.checks import check_collection, flag, progress_callback, rate, whole_number
from palmcore.defaults import FALSE_PAIR_RATE, FMR, FPIR
from palmcore.errors import InputError, InputTypeError
from palmcore.gallery import bulk, merging
from palmcore.gallery.batches import check_client, encode_pairs
from palmcore.gallery.duplicates import find_duplicates
from palmcore.gallery.enrolment import Enrolment
from palmcore.gallery.errors import DifferentPalmError, NameTakenError
from palmcore.gallery.probes import PalmSource, Shown, probes_of, usual_geometry, with_mirrors
from palmcore.gallery.records import Record, checked_name, data_text
from palmcore.gallery.results import BulkLoad, Duplicate, Identification
from palmcore.gallery.search import identify, verify
from palmcore.gallery.storage import copying
from palmcore.gallery.storage.files import checked_path
from palmcore.gallery.upkeep import Upkeep
from palmcore.matching import Decision, Template, TemplateSource, threshold_for
from palmcore.progress import Progress, no_progress
from palmcore.roi import Cropper

if TYPE_CHECKING:
    from distributed import Client


class Gallery(Upkeep):
    """Named palms in one file, or in memory when there is no `path`.

    A name stands for one palm and holds one template or more. Threads may share a gallery, and
    processes its file: every call sees each change that was complete when it began.

    Wherever a palm is asked for, give an image, a `Roi`, a `Template` or a template's bytes.
    `enroll`, `verify` and `identify` also take a `Capture` or a video, as one showing of a hand.
    `cropped` says that images are already palm crops, and `finder` is as in `extract_roi`.

    Args:
        path: The file.
        key: The passphrase of an encrypted gallery, or of a new one that is to be encrypted.
        calibration: Is stored in the gallery, and used from then on by everyone who opens it.
        create: Whether a missing file becomes a new gallery, or is an error.
        read_only: Refuse every change, and never write to the file or its folder.
        timeout: Seconds to wait for another program's lock.

    Raises:
        WrongKeyError: The key is wrong or missing, or the gallery is not encrypted.
        FormatError: The file is damaged, or is not a gallery.
        NewerReleaseError: It needs a later release of palmcore.
    """

    def __len__(self) -> int:
        """The number of identities."""
        with self._store.reading() as tables:
            return tables.state.identities

    def __contains__(self, id: object) -> bool:
        try:
            name = checked_name(id)
        except (InputError, InputTypeError):
            return False
        with self._store.reading() as tables:
            return bool(tables.spellings(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self.identities())

    @property
    def template_count(self) -> int:
        with self._store.reading() as tables:
            return tables.state.size

    def identities(self) -> dict[str, int]:
        """Return each name with its number of templates, in order of name."""
        with self._store.reading() as tables:
            return tables.name_counts()

    def templates(self, id: str) -> list[Template]:
        """Return the templates that are enrolled under a name.

        Args:
            id: The name.

        Returns:
            The templates, oldest first.

        Raises:
            UnknownIdentityError: Nobody has that name.
        """
        with self._store.reading() as tables:
            return tables.templates(tables.known(checked_name(id))[1])

    def record(self, id: str) -> Record:
        """Return everything that the gallery keeps about a name.

        Args:
            id: The name.

        Returns:
            Its data, and each template with its number, time, side, quality and source.

        Raises:
            UnknownIdentityError: Nobody has that name.
        """
        with self._store.reading() as tables:
            return tables.record(checked_name(id))

    def set_data(self, id: str, data: dict[str, Any]) -> None:
        """Replace an identity's data. The old data is erased from the file.

        Args:
            id: The name.
            data: A dictionary that JSON can hold.

        Raises:
            UnknownIdentityError: Nobody has that name.
            InputError: JSON cannot hold the data, or it is too large.
        """
        name, text = checked_name(id), data_text(data)
        with self._store.writing() as tables:
            tables.set_data(tables.known(name)[0], text)

    def rename(self, old: str, new: str) -> None:
        """Give an identity another name. Its templates and data stay as they are.

        Args:
            old: The name that it has.
            new: The name that it gets.

        Raises:
            UnknownIdentityError: Nobody has the old name.
            NameTakenError: Another identity has the new name.
        """
        old, new = checked_name(old), checked_name(new)
        with self._store.writing() as tables:
            old, _ = tables.known(old)
            if tables.spellings(new).keys() - {old}:
                raise NameTakenError(new)
            tables.rename(old, new)

    def remove(self, id: str, template: int | None = None) -> int:
        """Erase an identity from the file, or one of its templates.

        Args:
            id: The name.
            template: The `number` that `record` gives the one template to erase. The name and its
                data go with its last template.

        Returns:
            The number of templates erased.

        Raises:
            UnknownIdentityError: Nobody has that name.
            InputError: The identity has no template of that number.
        """
        name = checked_name(id)
        number = None if template is None else whole_number(template, "template")
        with self._store.writing() as tables:
            name, slots = tables.known(name)
            if number is not None:
                slots = [tables.slot_numbered(name, number)]
            tables.remove(name, slots)
        return len(slots)

    def enroll(
        self,
        id: str,
        *palms: PalmSource,
        data: dict[str, Any] | None = None,
        cropped: bool = False,
        finder: str = "auto",
        replace: bool = False,
        allow_duplicate: bool = False,
    ) -> int:
        """Add images or templates of one palm under a name. Either all go in, or none.

        Args:
            id: The name. It may be new, or enrolled already.
            *palms: The images, templates or captures, or one list of them.
            data: A dictionary that JSON can hold, which replaces the name's data.
            cropped: Whether the images are already palm crops.
            finder: How to find the hand, as in `extract_roi`.
            replace: Whether to drop the name's old templates. Its data stays.
            allow_duplicate: Whether to skip the search for the palm under other names.

        Returns:
            The number of templates that were new.

        Raises:
            CaptureError: A picture is not good enough.
            ImageError: A picture cannot be read.
            DuplicatePalmError: The palm, or its mirror image, is enrolled under another name.
            DifferentPalmError: An image matches neither the name's templates nor the other images.
            IncomparableError: A template's crop geometry prevents one of those two checks.
        """
        name, text = checked_name(id), None if data is None else data_text(data)
        enrolment = self._enrolment(replace, allow_duplicate)
        if len(palms) == 1 and isinstance(palms[0], (list, tuple)):
            palms = tuple(palms[0])
        if not palms:
            raise InputError(f"give at least one image or template to enrol as {name!r}")
        each = [self._probes(palm, cropped, finder, deciding=False).probes for palm in palms]
        try:
            return enrolment.enroll(name, [probe for probes in each for probe in probes], text)
        except DifferentPalmError as error:  # It counts frames, and the caller counts captures.
            origins = [position for position, probes in enumerate(each) for _ in probes]
            strays = tuple(sorted({origins[stray] for stray in error.strays}))
            raise DifferentPalmError(error.id, strays, error.already_enrolled) from None

    def enroll_each(
        self,
        pairs: Iterable[tuple[str, TemplateSource]],
        *,
        cropped: bool = False,
        finder: str = "auto",
        replace: bool = False,
        allow_duplicate: bool = False,
        client: "Client | None" = None,
        progress: Progress = no_progress,
    ) -> BulkLoad:
        """Enrol many names with all the checks of `enroll`, and commit each name by itself.

        Args:
            pairs: Each is a name and an image or template. A name may come many times.
            cropped: Whether the images are already palm crops.
            finder: How to find the hand, as in `extract_roi`.
            replace: Whether each name's old templates are dropped.
            allow_duplicate: Whether to skip the search for each palm under other names.
            client: A Dask client, whose workers then encode the images.
            progress: Is called with a stage's name, the items done and the items in all.

        Returns:
            The number of new templates, and each pair that was refused, with its error.

        Raises:
            InputError: A name is blank or too long. Pictures that fail are listed instead.
            StorageError: The file cannot be written, or is locked for too long.
        """
        check_collection(pairs, "pairs")
        check_client(client)
        progress = progress_callback(progress)
        crop = self._usual_cropper(cropped, finder)
        return self._enrolment(replace, allow_duplicate).enroll_each(pairs, crop, client, progress)

    def enroll_many(
        self,
        pairs: Iterable[tuple[str, TemplateSource]],
        *,
        cropped: bool = False,
        finder: str = "auto",
        check_names: bool = True,
        client: "Client | None" = None,
        progress: Progress = no_progress,
    ) -> BulkLoad:
        """Load many palms quickly, in one commit.

        It does not look for a palm under other names, so run `duplicates` afterwards.

        Args:
            pairs: Each is a name and an image or template. A name may come many times.
            cropped: Whether the images are already palm crops.
            finder: How to find the hand, as in `extract_roi`.
            check_names: Whether to leave out an image that does not match the others of its name.
            client: A Dask client, whose workers then encode the images.
            progress: Is called with a stage's name, the items done and the items in all.

        Returns:
            The number of templates stored, and each pair that was left out, with its error.

        Raises:
            InputError: A name is blank or too long. Pictures that fail are listed instead.
            StorageError: The file cannot be written, or is locked for too long.
        """
        check_collection(pairs, "pairs")
        check_client(client)
        progress = progress_callback(progress)
        rows = encode_pairs(pairs, self._usual_cropper(cropped, finder), client, progress)
        return bulk.load(self._store, rows, flag(check_names, "check_names"), progress)

    def verify(
        self,
        id: str,
        probe: PalmSource,
        *,
        fmr: float = FMR,
        cropped: bool = False,
        finder: str = "auto",
        mirror: bool = False,
    ) -> Decision:
        """Decide whether a palm is the one that is enrolled under a name.

        Args:
            id: The name that the person claims.
            probe: An image, template, capture or video of the palm.
            fmr: The false match rate: the highest chance that a stranger may have of passing.
            cropped: Whether the images are already palm crops.
            finder: How to find the hand, as in `extract_roi`.
            mirror: Whether to try the probe's mirror image too, as a selfie camera takes it.

        Returns:
            The decision, with its score and threshold. It is true in an `if` only for a match.

        Raises:
            UnknownIdentityError: Nobody has that name.
            CaptureError: A picture is not good enough.
            ImageError: A picture cannot be read.
            IncomparableError: The probe is a template that matched none of the name's, and could
                not be compared with some of them.
        """
        name, fmr = checked_name(id), rate(fmr, "fmr")
        probes, share = self._probes(probe, cropped, finder, mirror, name)
        with self._store.reading() as tables:
            return verify(tables, name, probes, fmr * share)

    def identify(
        self,
        probe: PalmSource,
        top: int = 5,
        *,
        fpir: float = FPIR,
        cropped: bool = False,
        finder: str = "auto",
        mirror: bool = False,
        exhaustive: bool = False,
    ) -> Identification:
        """Search the gallery for a palm, and return its name if it is enrolled.

        Args:
            probe: An image, template, capture or video of the palm.
            top: The number of candidates to list.
            fpir: The highest chance that a stranger may have of being named. Unless you raise it,
                a match also needs the score that `verify` asks for by default.
            cropped: Whether the images are already palm crops.
            finder: How to find the hand, as in `extract_roi`.
            mirror: Whether to try the probe's mirror image too, as a selfie camera takes it.
            exhaustive: Whether to score every template, however large the gallery is.

        Returns:
            The name, score, threshold and candidates. If nobody matches, the name is None and the
            result is false in an `if`.

        Raises:
            CaptureError: A picture is not good enough.
            ImageError: A picture cannot be read.
            IncomparableError: The probe is a template that matched nobody, and could not be
                compared with everybody.
        """
        top, fpir = whole_number(top, "top"), rate(fpir, "fpir")
        probes, share = self._probes(probe, cropped, finder, mirror)
        with self._store.reading() as tables:
            exhaustive = flag(exhaustive, "exhaustive")
            found = identify(tables, self._index, probes, top, fpir * share, exhaustive)
            if share == 1 or fpir > FPIR or not found.candidates:
                return found
            # Verifying a capture also uses only its share of the rate, and so asks for more.
            comparisons = len(tables.known(found.candidates[0].id)[1]) * len(probes)
            least = max(found.threshold, threshold_for(FMR * share, comparisons))
            beyond = least > tables.calibration().measured_score
        name = found.id if found.score >= least else None
        return dataclasses.replace(found, id=name, threshold=least, extrapolated=beyond)

    def duplicates(
        self,
        *,
        error_rate: float = FALSE_PAIR_RATE,
        exhaustive: bool = False,
        report: "str | os.PathLike[str] | None" = None,
        client: "Client | None" = None,
        progress: Progress = no_progress,
    ) -> list[Duplicate]:
        """Find the palms that are enrolled under two names, mirrored or not.

        Other calls carry on meanwhile. Identities enrolled after the start are not searched.

        Args:
            error_rate: The highest chance that the whole list may have of holding a false pair.
            exhaustive: Whether to score every pair, however large the gallery is.
            report: An HTML file to write, with each pair's photos, crops and records.
            client: A Dask client, whose workers then share the search.
            progress: Is called with a stage's name, the items done and the items in all.

        Returns:
            Each pair of names with its score, the highest score first.

        Raises:
            IncomparableError: No pair was found, and some templates could not be compared.
        """
        check_client(client)
        progress = progress_callback(progress)
        page = None if report is None else self._page_path(report)
        rule = rate(error_rate, "error_rate"), flag(exhaustive, "exhaustive")
        found = find_duplicates(self._store, *rule, client, progress)
        if page:
            from palmcore.gallery.review import write_review  # Jinja is slow to import.

            records = (list(merging.records_in(self._store, pair[:2])) for pair in found)
            pairs = ((both[0], both[1]) for both in records if len(both) == 2)
            write_review(pairs, self.calibration, Path(self._store.database.name).name, page)
        return found

    def _page_path(self, report: object) -> Path:
        page = checked_path(report, "the report")
        copying.refuse_same(self._store.database.path, page)
        if page.suffix.lower() not in (".html", ".htm") or not page.parent.is_dir():
            raise InputError(f"the report must be an .html file in a folder that exists: {page}")
        return page

    def _enrolment(self, replace: bool, allow_duplicate: bool) -> Enrolment:
        options = flag(replace, "replace"), flag(allow_duplicate, "allow_duplicate")
        return Enrolment(self._store, self._index, *options)

    def _usual_cropper(self, cropped: bool, finder: str) -> Cropper:
        with self._store.reading() as tables:
            geometry = usual_geometry(tables.geometries())
        return Cropper(flag(cropped, "cropped"), finder).suited_to(geometry)

    def _probes(
        self,
        source: PalmSource,
        cropped: bool,
        finder: str,
        mirror: bool = False,
        name: str | None = None,
        deciding: bool = True,
    ) -> Shown:
        """Crop pictures, with no lock held, in the geometries of the gallery or of one name."""

        def geometries() -> Iterable[str]:
            if name:
                return {template.geometry for template in self.templates(name)}
            with self._store.reading() as tables:
                return tables.geometries()

        crop, mirror = Cropper(flag(cropped, "cropped"), finder), flag(mirror, "mirror")
        probes, share = probes_of(source, crop, geometries, deciding)
        return Shown(with_mirrors(probes) if mirror else probes, share)
