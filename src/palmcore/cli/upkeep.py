"""`palmcore backup`, `restore`, `merge`, `export`, `import`, `encrypt` and `upgrade`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from palmcore.cli.opening import (
    KEY,
    NEW_KEY,
    OTHER_KEY,
    existing,
    existing_or_new,
    print_outcome,
    report,
)
from palmcore.cli.options import PATH, allow_duplicate_flag, gallery_argument, json_flag
from palmcore.cli.output import EXIT_ERROR, message, progress_bars, result
from palmcore.errors import InputError

if TYPE_CHECKING:
    from palmcore.gallery import Merge

overwrite_flag = click.option("--overwrite", is_flag=True, help="Replace whatever FILE is.")


@click.command("backup")
@gallery_argument
@click.argument("file", type=PATH)
@overwrite_flag
@json_flag
def backup_command(path: Path, file: Path, overwrite: bool, as_json: bool) -> None:
    """Write a checked, private copy of a gallery, which may be in use."""
    with existing(path) as gallery:
        gallery.backup(file, overwrite=overwrite)
    report(as_json, f"backed up {path} to {file}", gallery=str(path), backup=str(file))


@click.command("restore")
@gallery_argument
@click.argument("backup", type=PATH)
@click.option("--force", is_flag=True, help="Replace GALLERY even if it does not open as one.")
@json_flag
def restore_command(path: Path, backup: Path, force: bool, as_json: bool) -> None:
    """Replace a gallery with a copy of its backup. Safe after a crash, and while it is in use.

    If the backup has another key than the gallery, give it in PALMCORE_OTHER_KEY.
    """
    from palmcore.gallery import restore

    key, backup_key = os.environ.get(KEY), os.environ.get(OTHER_KEY)
    restore(path, backup, key=key, backup_key=backup_key, force=force)
    report(as_json, f"restored {path} from {backup}", gallery=str(path), backup=str(backup))


@click.command("merge")
@gallery_argument
@click.argument("other", type=PATH)
@allow_duplicate_flag
@json_flag
def merge_command(path: Path, other: Path, allow_duplicate: bool, as_json: bool) -> int:
    """Take in another gallery's identities. Lists names that clash and palms that are in both.

    If OTHER has another key than the gallery, give it in PALMCORE_OTHER_KEY.
    """
    with existing_or_new(path) as gallery, progress_bars() as progress:
        key = os.environ.get(OTHER_KEY)
        merge = gallery.merge(other, key=key, allow_duplicate=allow_duplicate, progress=progress)
    return _print_merge(merge, as_json)


@click.command("export")
@gallery_argument
@click.argument("file", type=PATH)
@overwrite_flag
@json_flag
def export_command(path: Path, file: Path, overwrite: bool, as_json: bool) -> None:
    """Write all templates and records to a JSON Lines file, which is not encrypted."""
    with existing(path) as gallery:
        count = gallery.export_records(file, overwrite=overwrite)
    line = f"identities exported to {file}, not encrypted: {count:,}"
    report(as_json, line, identities=count, file=str(file))


@click.command("import")
@gallery_argument
@click.argument("file", type=PATH)
@allow_duplicate_flag
@json_flag
def import_command(path: Path, file: Path, allow_duplicate: bool, as_json: bool) -> int:
    """Take in an exported file, with the checks of merge."""
    with existing_or_new(path) as gallery, progress_bars() as progress:
        merge = gallery.import_records(file, allow_duplicate=allow_duplicate, progress=progress)
    return _print_merge(merge, as_json)


@click.command("encrypt")
@gallery_argument
@json_flag
def encrypt_command(path: Path, as_json: bool) -> None:
    """Encrypt a gallery, or change its key.

    A gallery that has no key yet gets PALMCORE_KEY. To change a key, give the present one in
    PALMCORE_KEY and the new one in PALMCORE_NEW_KEY. At a terminal, a new key is asked for.
    """
    from palmcore.gallery import Gallery, WrongKeyError

    key = os.environ.get(NEW_KEY)
    try:
        gallery = existing(path)
    except WrongKeyError as error:
        if error.reason != "not_encrypted":
            raise
        gallery, key = Gallery(path, create=False), os.environ[KEY] if key is None else key
    with gallery:
        gallery.change_key(_asked_key() if key is None else key)
    report(as_json, f"encrypted {path}; earlier backups stay as they were", gallery=str(path))


@click.command("upgrade")
@gallery_argument
@json_flag
def upgrade_command(path: Path, as_json: bool) -> None:
    """Migrate an older gallery now, and not at its first change."""
    with existing(path) as gallery:
        upgraded = gallery.upgrade()
    report(as_json, f"upgraded {path}" if upgraded else f"{path} is up to date", upgraded=upgraded)


def _asked_key() -> str:
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(f"give the new key in {NEW_KEY}")
    return str(click.prompt("New key", hide_input=True, confirmation_prompt=True, err=True))


def _print_merge(merge: "Merge", as_json: bool) -> int:
    for refusal in merge.refused:
        message(f"left out {refusal.id}: {refusal.error}")
    if as_json:
        print_outcome(merge)
    else:
        added, joined = len(merge.added), len(merge.joined)
        left_out = len({refusal.position for refusal in merge.refused})
        result(f"names: {added:,} added, {joined:,} joined, {left_out:,} left out")
    return EXIT_ERROR if merge.refused else 0
