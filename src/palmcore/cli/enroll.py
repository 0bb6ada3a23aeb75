"""`palmcore enroll`."""

from pathlib import Path
from typing import Any

import click

from palmcore.cli.options import (
    PATH,
    cluster_client,
    cropped_flag,
    gallery_argument,
    json_flag,
    scheduler_option,
)
from palmcore.cli.output import EXIT_ERROR, about_file, message, print_json, progress_bars, result
from palmcore.errors import InputError
from palmcore.plurals import counted


@click.command("enroll")
@gallery_argument
@click.argument("name", metavar="NAME|DATASET")
@click.argument("images", nargs=-1, type=PATH)
@cropped_flag
@click.option("--replace", is_flag=True, help="Drop the name's templates first.")
@click.option("--allow-duplicate", is_flag=True, help="Accept a palm that has another name.")
@click.option(
    "--unchecked", is_flag=True, help="Load a dataset with no searches; run duplicates after."
)
@scheduler_option
@json_flag
def enroll_command(
    path: Path,
    name: str,
    images: tuple[Path, ...],
    cropped: bool,
    replace: bool,
    allow_duplicate: bool,
    unchecked: bool,
    scheduler: str | None,
    as_json: bool,
) -> int:
    """Enrol one palm's pictures under a name, or a whole dataset. Creates the gallery.

    IMAGES are pictures of NAME's palm, or a folder of them.
    """
    from palmcore.gallery import Gallery
    from palmcore.gallery.bulk import checked_name
    from palmcore.images import image_files
    from palmcore.matching import as_template, encode_each
    from palmcore.roi import Cropper

    options = {"replace": replace, "allow_duplicate": allow_duplicate}
    if unchecked and replace:
        raise InputError("--unchecked only adds, so it cannot be used with --replace")
    if not images:
        return _enroll_dataset(path, name, cropped, unchecked, options, scheduler, as_json)
    if unchecked or scheduler:
        raise InputError("--unchecked and --scheduler are for a dataset, not for a name's pictures")
    checked_name(name)
    # First, so that a bad picture creates no gallery.
    crop = Cropper(cropped)
    templates = [as_template(each, crop) for each in encode_each(image_files(images), crop)]
    with Gallery(path) as gallery:
        added = gallery.enroll(name, *templates, **options)
    if as_json:
        print_json({"id": name, "enrolled": added})
    else:
        result(f"enrolled {name}: {counted(added, 'template')} added")
    return 0


def _enroll_dataset(
    path: Path,
    source: str,
    cropped: bool,
    unchecked: bool,
    options: dict[str, Any],
    scheduler: str | None,
    as_json: bool,
) -> int:
    from palmcore.datasets import load_dataset
    from palmcore.gallery import Gallery
    from palmcore.gallery.checked_load import enroll_each
    from palmcore.images import is_image

    if not Path(source).exists() or is_image(source):
        raise InputError(
            f"{source} is not a dataset: give a dataset's folder, or a name and then its pictures"
        )
    dataset = load_dataset(source, cropped=cropped or None)
    for line in str(dataset), *dataset.notes:
        message(line)
    pairs = list(zip(dataset.labels.tolist(), dataset.paths, strict=True))
    with cluster_client(scheduler) as client, Gallery(path) as gallery, progress_bars() as progress:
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
        message(f"left out {about_file(refusal['path'], refusal['message'])}")
    if as_json:
        print_json({"enrolled": load.enrolled, "identities": identities, "refused": refused})
    else:
        result(f"{counted(load.enrolled, 'template')} added, {len(refused):,} left out")
        result(f"identities in {path}: {identities:,}")
    return EXIT_ERROR if refused else 0
