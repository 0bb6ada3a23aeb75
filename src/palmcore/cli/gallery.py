"""`palmcore enroll`, `verify`, `identify`, `list`, `remove` and `duplicates`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from palmcore.cli.output import (
    EXIT_ERROR,
    EXIT_NO_MATCH,
    CroppedFlag,
    JsonFlag,
    message,
    print_json,
    progress_bars,
    result,
)
from palmcore.errors import CaptureError, InputError

if TYPE_CHECKING:
    from palmcore.gallery import Gallery, Identification
    from palmcore.matching import Decision, Template

GalleryPath = Annotated[Path, typer.Argument(metavar="GALLERY", help="The gallery's file.")]
Name = Annotated[str, typer.Argument(help="An enrolled identity.")]
Probe = Annotated[Path, typer.Argument(help="A picture of a hand.")]
Exhaustive = Annotated[
    bool, typer.Option("--exhaustive", help="Score every template, with no shortlist. Slow.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Share the work among this Dask scheduler's workers."),
]
CONNECT_SECONDS = 10


def enroll_command(
    path: GalleryPath,
    name: Annotated[
        str, typer.Argument(metavar="NAME|DATASET", help="An identity, or a dataset's folder.")
    ],
    images: Annotated[
        list[Path] | None, typer.Argument(help="Pictures of NAME's palm, or a folder of them.")
    ] = None,
    cropped: CroppedFlag = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop the name's templates first.")
    ] = False,
    allow_duplicate: Annotated[
        bool, typer.Option("--allow-duplicate", help="Accept a palm that has another name.")
    ] = False,
    unchecked: Annotated[
        bool,
        typer.Option("--unchecked", help="Load a dataset with no searches; run duplicates after."),
    ] = False,
    scheduler: Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Enrol one palm's pictures under a name, or a whole dataset. Creates the gallery."""
    from palmcore.gallery import Gallery
    from palmcore.gallery.bulk import checked_name

    options = {"replace": replace, "allow_duplicate": allow_duplicate}
    if unchecked and replace:
        raise InputError("--unchecked only adds, so it cannot be used with --replace")
    if not images:
        _enroll_dataset(path, name, cropped, unchecked, options, scheduler, as_json)
        return
    if unchecked or scheduler:
        raise InputError("--unchecked and --scheduler are for a dataset, not for a name's pictures")
    checked_name(name)
    templates = list(_encoded(images, cropped))  # First, so that a bad picture creates no gallery.
    with Gallery(path) as gallery:
        added = gallery.enroll(name, *templates, **options)
    if as_json:
        print_json({"id": name, "enrolled": added})
    else:
        result(f"enrolled {name}: {_templates(added)} added")


def _enroll_dataset(
    path: Path,
    source: str,
    cropped: bool,
    unchecked: bool,
    options: dict[str, Any],
    scheduler: str | None,
    as_json: bool,
) -> None:
    from palmcore.datasets import load_dataset
    from palmcore.gallery import Gallery
    from palmcore.gallery.checked_load import enroll_each
    from palmcore.images import IMAGE_SUFFIXES

    if not Path(source).exists() or Path(source).suffix.lower() in IMAGE_SUFFIXES:
        raise InputError(
            f"{source} is not a dataset: give a dataset's folder, or a name and then its pictures"
        )
    dataset = load_dataset(source, cropped=cropped or None)
    for line in str(dataset), *dataset.notes:
        message(line)
    pairs = list(zip(dataset.labels.tolist(), dataset.paths, strict=True))
    with _cluster(scheduler) as client, Gallery(path) as gallery, progress_bars() as progress:
        how: dict[str, Any] = {"cropped": dataset.cropped, "client": client, "progress": progress}
        if unchecked:
            load = gallery.enroll_many(pairs, **how)
        else:
            load = enroll_each(gallery, pairs, **how, **options)
        identities = len(gallery)
    refused = [
        {"id": name, "path": str(dataset.paths[position]), "message": str(error)}
        for position, name, error in load.refused
    ]
    for refusal in refused:
        message(f"left out {refusal['path']}: {refusal['message']}")
    if as_json:
        print_json({"enrolled": load.enrolled, "identities": identities, "refused": refused})
    else:
        result(f"{_templates(load.enrolled)} added, {len(refused):,} left out")
        result(f"identities in {path}: {identities:,}")
    raise typer.Exit(EXIT_ERROR if refused else 0)


def verify_command(
    path: GalleryPath,
    name: Name,
    image: Probe,
    fmr: Annotated[float, typer.Option(help="The chance that a stranger passes.")] = 1e-6,
    cropped: CroppedFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Decide whether a picture shows the palm enrolled under a name."""
    with _existing(path) as gallery:
        decision = gallery.verify(name, image, fmr=fmr, cropped=cropped)
    if as_json:
        print_json({"id": name, **asdict(decision)})
    else:
        result(f"{'match' if decision else 'no match'} for {name} ({_evidence(decision)})")
    raise typer.Exit(0 if decision else EXIT_NO_MATCH)


def identify_command(
    path: GalleryPath,
    image: Probe,
    top: Annotated[int, typer.Option(help="The number of candidates to list.")] = 0,
    fpir: Annotated[float, typer.Option(help="The chance that a stranger is named.")] = 1e-5,
    exhaustive: Exhaustive = False,
    cropped: CroppedFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Say whose palm a picture shows, or that it is nobody's in the gallery."""
    with _existing(path) as gallery:
        found = gallery.identify(image, top or 5, fpir=fpir, cropped=cropped, exhaustive=exhaustive)
    if as_json:
        print_json(asdict(found) | {"candidates": [each._asdict() for each in found.candidates]})
    else:
        result(f"{f'identified {found.id}' if found else 'nobody'} ({_evidence(found)})")
        for candidate in found.candidates[:top]:
            result(f"  {candidate.score:5.1f}  {candidate.id}")
    raise typer.Exit(0 if found else EXIT_NO_MATCH)


def list_command(path: GalleryPath, as_json: JsonFlag = False) -> None:
    """List the identities, with the number of templates of each."""
    with _existing(path) as gallery:
        counts = gallery.identities()
    if as_json:
        print_json({"identities": [{"id": id, "templates": n} for id, n in counts.items()]})
        return
    for name, count in counts.items():
        result(f"{name}  ({_templates(count)})")
    if not counts:
        message("nobody is enrolled")


def remove_command(path: GalleryPath, name: Name, as_json: JsonFlag = False) -> None:
    """Erase an identity and its templates from the gallery's file."""
    with _existing(path) as gallery:
        removed = gallery.remove(name)
    if as_json:
        print_json({"id": name, "removed": removed})
    else:
        result(f"removed {name}: {_templates(removed)} erased")


def duplicates_command(
    path: GalleryPath,
    error_rate: Annotated[
        float, typer.Option(help="The chance that the list holds any false pair.")
    ] = 1e-3,
    exhaustive: Exhaustive = False,
    scheduler: Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """List the palms that stand under two names."""
    with _existing(path) as gallery, _cluster(scheduler) as client, progress_bars() as progress:
        pairs = gallery.duplicates(
            error_rate=error_rate, exhaustive=exhaustive, client=client, progress=progress
        )
    if as_json:
        print_json({"duplicates": [pair._asdict() for pair in pairs]})
        return
    for first, second, score in pairs:
        result(f"{first} = {second} (score {score:.1f})")
    if not pairs:
        result("no duplicates")


def _existing(path: Path) -> "Gallery":
    from palmcore.gallery import Gallery

    return Gallery(path, create=False)


def _encoded(places: list[Path], cropped: bool) -> Iterator["Template"]:
    """A folder stands for the pictures in it."""
    from palmcore.images import is_image_file
    from palmcore.matching import encode

    for place in places:
        images = sorted(filter(is_image_file, place.iterdir())) if place.is_dir() else [place]
        if not images:
            raise InputError(f"{place} holds no pictures")
        for image in images:
            try:
                yield encode(image, cropped=cropped)
            except CaptureError as error:
                prefix = "" if str(image) in error.message else f"{image}: "
                raise CaptureError(error.reason, prefix + error.message) from None


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'palmcore[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client


def _evidence(outcome: "Decision | Identification") -> str:
    beyond = ", beyond the measured range" if outcome.extrapolated else ""
    return f"score {outcome.score:.1f}; a match needs {outcome.threshold:.1f}{beyond}"


def _templates(count: int) -> str:
    return f"{count:,} template{'' if count == 1 else 's'}"
