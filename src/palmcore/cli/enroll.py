"""`palmcore enroll`."""

from pathlib import Path
from typing import Any

import click

from palmcore.cli.opening import existing_or_new, print_outcome, report
from palmcore.cli.options import (
    PATH,
    allow_duplicate_flag,
    cluster_client,
    cropped_flag,
    finder_option,
    gallery_argument,
    json_flag,
    json_object,
    scheduler_option,
)
from palmcore.cli.output import EXIT_ERROR, about_file, message, progress_bars, result
from palmcore.errors import InputError, PalmcoreError
from palmcore.plurals import counted


@click.command("enroll")
@gallery_argument
@click.argument("name", metavar="NAME|DATASET")
@click.argument("images", nargs=-1, type=PATH)
@cropped_flag
@finder_option
@click.option("--replace", is_flag=True, help="Drop the name's templates first.")
@allow_duplicate_flag
@click.option(
    "--data", type=json_object, metavar="JSON", help="A JSON object to keep with the name."
)
@click.option(
    "--unchecked", is_flag=True, help="Load a dataset with no searches; run duplicates after."
)
@click.option("--label-column", metavar="HEADING", help="The manifest's column that holds names.")
@scheduler_option
@json_flag
def enroll_command(
    path: Path,
    name: str,
    images: tuple[Path, ...],
    data: dict[str, Any] | None,
    unchecked: bool,
    label_column: str | None,
    scheduler: str | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Enrol one palm's pictures under a name, or a whole dataset. Creates the gallery.

    IMAGES are pictures or videos of NAME's palm, or a folder of pictures.
    """
    from palmcore.images import image_files

    if unchecked and options["replace"]:
        raise InputError("--unchecked only adds, so it cannot be used with --replace")
    if not images:
        if data is not None:
            raise InputError("--data is for one name's pictures, not for a dataset")
        return _enroll_dataset(path, name, unchecked, label_column, scheduler, as_json, options)
    if unchecked or label_column or scheduler:
        raise InputError(
            "--unchecked, --label-column and --scheduler are for a dataset, "
            "not for a name's pictures"
        )
    try:
        with existing_or_new(path) as gallery:
            added = gallery.enroll(name, *image_files(images), data=data, **options)
    except PalmcoreError as error:
        if as_json:
            print_outcome(error, id=name, enrolled=0)
        raise
    report(as_json, f"enrolled {name}: {counted(added, 'template')} added", id=name, enrolled=added)
    return 0


def _enroll_dataset(
    path: Path,
    source: str,
    unchecked: bool,
    label_column: str | None,
    scheduler: str | None,
    as_json: bool,
    options: dict[str, Any],
) -> int:
    from palmcore import gallery as galleries
    from palmcore.datasets import load_dataset
    from palmcore.images import is_image

    if not Path(source).exists() or is_image(source):
        raise InputError(
            f"{source} is not a dataset: give a dataset's folder, or a name and then its pictures"
        )
    dataset = load_dataset(source, cropped=options["cropped"] or None, label_column=label_column)
    for line in str(dataset), *dataset.notes:
        message(line)
    pairs = list(zip(dataset.labels.tolist(), dataset.paths, strict=True))
    with (
        cluster_client(scheduler) as client,
        existing_or_new(path) as gallery,
        progress_bars() as progress,
    ):
        options |= {"cropped": dataset.cropped, "client": client, "progress": progress}
        if unchecked:
            del options["replace"], options["allow_duplicate"]
        load = (gallery.enroll_many if unchecked else gallery.enroll_each)(pairs, **options)
        identities = len(gallery)
    refused = [
        galleries.as_json(refusal, path=str(dataset.paths[refusal.position]))
        for refusal in load.refused
    ]
    for refusal in refused:
        message(f"left out {about_file(refusal['path'], refusal['message'])}")
    if as_json:
        print_outcome({"enrolled": load.enrolled, "identities": identities, "refused": refused})
    else:
        result(f"{counted(load.enrolled, 'template')} added, {len(refused):,} left out")
        result(f"identities in {path}: {identities:,}")
        if twins := sum("other" in refusal for refusal in refused):
            result(
                f"left out as duplicates: {twins:,}. To review them, enrol again with "
                "--allow-duplicate and run duplicates --report"
            )
    return EXIT_ERROR if refused else 0
