"""The gallery's public face."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from palmcore.checks import check_collection, rate, real_number, whole_number
from palmcore.defaults import FALSE_PAIR_RATE, FMR, FPIR
from palmcore.errors import InputError, InputTypeError
from palmcore.gallery.admission import refuse_duplicate, strays
from palmcore.gallery.bulk import checked_name, encode_pairs, spool_beside
from palmcore.gallery.checked_load import load_checked
from palmcore.gallery.cluster import check_client
from palmcore.gallery.database import CREATE, WRITE, Database
from palmcore.gallery.duplicates import VIEWS, Block, Rule, find_duplicates, require_all_compared
from palmcore.gallery.errors import DifferentPalmError, UnknownIdentityError
from palmcore.gallery.index import Index
from palmcore.gallery.probes import Probe, usual_geometry, with_mirrors
from palmcore.gallery.results import BulkLoad, Duplicate, Identification
from palmcore.gallery.search import Search, verify
from palmcore.gallery.tables import Tables, entries
from palmcore.gallery.thresholds import Bar
from palmcore.matching import (
    Calibration,
    Decision,
    Template,
    TemplateSource,
)
from palmcore.matching.calibration import chosen_calibration
from palmcore.progress import Progress, no_progress
from palmcore.roi import Cropper

if TYPE_CHECKING:
    from distributed import Client


class Gallery:
    """Named palms in one file, or in memory when there is no `path`.

    A name stands for one palm and holds one template or more. Threads may share a gallery, and
    processes its file: every call sees each change that was complete when it began.

    calibration: stored in the gallery, and used from then on by everyone who opens it.
    create: whether a missing file becomes a new gallery, or is an error.
    timeout: seconds to wait for another program's lock.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        calibration: Calibration | None = None,
        create: bool = True,
        timeout: float = 60,
    ) -> None:
        if not (path is None or isinstance(path, (str, os.PathLike))):
            raise InputTypeError(f"a gallery is opened by its path, not by {type(path).__name__}")
        given = None if calibration is None else chosen_calibration(calibration).to_bytes()
        timeout = real_number(timeout, "timeout", least=0)
        self._database = Database(None if path is None else Path(path), create, timeout)
        self._tables = Tables(self._database)
        self._index = Index(self._tables)
        try:
            self._open(create or path is None, given)
        except BaseException:
            self.close()
            raise

    def _open(self, create: bool, calibration: bytes | None) -> None:
        with self._database.transaction():
            blank = self._tables.is_blank()
        if blank and create:
            with self._database.transaction(CREATE):
                if self._tables.is_blank():
                    self._tables.create()
        with self._database.transaction():
            self._tables.check_format()
            if self._index.is_small():
                self._tables.check_contents()
            self._tables.calibration()
            stored = self._tables.state().calibration
        if calibration is not None and calibration != stored:
            with self._database.transaction(WRITE):
                self._tables.set_calibration(calibration)

    def close(self) -> None:
        """Let go of the file and the memory. Changes need no closing to be safe."""
        with self._database.lock:
            self._database.close()
            self._index = Index(self._tables)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Gallery({self._database.name!r})" if self._database.path else "Gallery()"

    def __reduce__(self) -> str:
        raise InputTypeError("a Gallery cannot be pickled: pass its path, and open it there")

    def __len__(self) -> int:
        """The number of identities."""
        with self._database.transaction():
            return self._tables.state().identities

    def __contains__(self, id: object) -> bool:
        try:
            name = checked_name(id)
        except (InputError, InputTypeError):
            return False
        with self._database.transaction():
            return bool(self._tables.slots_of(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self.identities())

    @property
    def template_count(self) -> int:
        with self._database.transaction():
            return self._tables.state().size

    @property
    def calibration(self) -> Calibration:
        """The stored calibration, or else the default."""
        with self._database.transaction():
            return self._tables.calibration()

    def identities(self) -> dict[str, int]:
        """Return each name with its number of templates, in order of name."""
        with self._database.transaction():
            return self._tables.name_counts()

    def templates(self, id: str) -> list[Template]:
        """Return an identity's templates."""
        name = checked_name(id)
        with self._database.transaction():
            return self._tables.templates(self._known_slots(name))

    def enroll(
        self,
        id: str,
        *palms: TemplateSource,
        cropped: bool = False,
        finder: str = "auto",
        replace: bool = False,
        allow_duplicate: bool = False,
    ) -> int:
        """Add images or templates of one palm, all or none. Return how many templates were new.

        Raises `DuplicatePalmError` if the palm stands under another name, unless
        `allow_duplicate`. Raises `DifferentPalmError` if an image matches neither the name's
        templates nor the other images. `replace` drops the name's templates first.
        """
        name, crop = checked_name(id), Cropper(cropped, finder)
        if len(palms) == 1 and isinstance(palms[0], (list, tuple)):
            palms = tuple(palms[0])
        if not palms:
            raise InputError(f"give at least one image or template to enrol as {name!r}")
        return self._enroll(name, self._prepared(palms, crop), replace, allow_duplicate)

    def _enroll(self, name: str, probes: list[Probe], replace: bool, allow_duplicate: bool) -> int:
        with self._database.transaction(WRITE):
            kept = [] if replace else self._tables.templates(self._tables.slots_of(name))
            geometry = usual_geometry({each.geometry for each in kept} or self._tables.geometries())
            given = [probe.template(geometry) for probe in probes]
            new = {t: probe for t, probe in zip(given, probes, strict=True) if t not in kept}
            if new and not allow_duplicate:
                refuse_duplicate(self._tables, self._index, name, list(new.values()))
            if positions := strays(probes, given, kept, self._tables.calibration()):
                raise DifferentPalmError(name, positions, bool(kept))
            if replace:
                self._tables.remove(name)
            if new:
                self._tables.append(entries([name] * len(new), list(new)))
        return len(new)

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
        """Enrol pairs of a name and an image or template with all the checks of `enroll`.

        Each name is one commit. An image that `enroll` would refuse is left out and listed in
        the result, and the rest go in.
        """
        check_collection(pairs, "pairs")
        check_client(client)
        enroll = partial(self._enroll, replace=replace, allow_duplicate=allow_duplicate)
        crop = self._usual_cropper(cropped, finder)
        return load_checked(enroll, self.calibration, pairs, crop, client, progress)

    def enroll_many(
        self,
        pairs: Iterable[tuple[str, TemplateSource]],
        *,
        cropped: bool = False,
        finder: str = "auto",
        client: "Client | None" = None,
        progress: Progress = no_progress,
    ) -> BulkLoad:
        """Load pairs of a name and a template or image in one commit, comparing nothing.

        Unlike `enroll`, this does not notice a palm under two names or two palms under one: run
        `duplicates` afterwards. Images that give no template are left out and listed in the
        result. With a Dask `client`, its workers encode the images.
        """
        check_collection(pairs, "pairs")
        check_client(client)
        with spool_beside(self._database.path) as spool:
            spool.fill(encode_pairs(pairs, self._usual_cropper(cropped, finder), client, progress))
            with self._database.transaction(WRITE):
                done = 0
                for batch in spool:
                    self._tables.append(batch)
                    done += len(batch)
                    progress("Storing", done, spool.size)
            return BulkLoad(spool.size, tuple(spool.refused))

    def remove(self, id: str) -> int:
        """Erase an identity from the file. Return its number of templates."""
        name = checked_name(id)
        with self._database.transaction(WRITE):
            self._known_slots(name)
            return self._tables.remove(name)

    def verify(
        self,
        id: str,
        probe: TemplateSource,
        *,
        fmr: float = FMR,
        cropped: bool = False,
        finder: str = "auto",
        mirror: bool = False,
    ) -> Decision:
        """Decide whether the probe is `id`. A stranger passes with a chance of at most `fmr`."""
        name, fmr, crop = checked_name(id), rate(fmr, "fmr"), Cropper(cropped, finder)
        probes = [Probe(probe, crop)]
        probes[0].prepare({template.geometry for template in self.templates(name)})
        with self._database.transaction():
            self._known_slots(name)
            return verify(self._tables, name, with_mirrors(probes) if mirror else probes, fmr)

    def identify(
        self,
        probe: TemplateSource,
        top: int = 5,
        *,
        fpir: float = FPIR,
        cropped: bool = False,
        finder: str = "auto",
        mirror: bool = False,
        exhaustive: bool = False,
    ) -> Identification:
        """Name the probe, or nobody. A stranger is named with a chance of at most `fpir`.

        `top` is the number of candidates to list. `exhaustive` scores every template even in a
        large gallery, where a shortlist otherwise chooses which.
        """
        top, fpir = whole_number(top, "top"), rate(fpir, "fpir")
        probes = self._prepared([probe], Cropper(cropped, finder))
        with self._database.transaction():
            probes = with_mirrors(probes) if mirror else probes
            return Search(self._tables, self._index, probes, top).run(fpir, exhaustive)

    def duplicates(
        self,
        *,
        error_rate: float = FALSE_PAIR_RATE,
        exhaustive: bool = False,
        client: "Client | None" = None,
        progress: Progress = no_progress,
    ) -> list[Duplicate]:
        """Return the pairs of identities that show the same palm, best score first.

        `error_rate` bounds the chance that the whole list holds any false pair. Other calls
        carry on meanwhile; identities enrolled after the start are not searched. With a Dask
        `client`, its workers share the blocks.
        """
        check_client(client)
        with self._database.transaction():
            counts, geometries = self._tables.name_counts(), self._tables.geometries()
            comparisons = VIEWS * math.comb(sum(counts.values()), 2)
            bar = Bar(rate(error_rate, "error_rate"), FALSE_PAIR_RATE, comparisons)
            rule = Rule(self._tables.calibration(), bar, exhaustive or self._index.is_small())
        found = find_duplicates(counts, self._read_block, rule, client, progress)
        if not found and len(counts) > 1:
            require_all_compared(geometries)
        return found

    def _geometries(self) -> set[str]:
        with self._database.transaction():
            return self._tables.geometries()

    def _usual_cropper(self, cropped: bool, finder: str) -> Cropper:
        return Cropper(cropped, finder).suited_to(usual_geometry(self._geometries()))

    def _prepared(self, sources: Iterable[TemplateSource], crop: Cropper) -> list[Probe]:
        geometries, probes = self._geometries(), [Probe(source, crop) for source in sources]
        for probe in probes:
            probe.prepare(geometries)
        return probes

    def _read_block(self, names: list[str]) -> Block:
        with self._database.transaction():
            return Block(*self._tables.owned_by(names))

    def _known_slots(self, name: str) -> list[int]:
        if not (slots := self._tables.slots_of(name)):
            raise UnknownIdentityError(name)
        return slots
