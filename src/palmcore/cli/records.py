"""`palmcore list`, `show`, `set-data`, `rename` and `remove`."""

import json
from pathlib import Path

import click

from palmcore.cli.opening import existing, print_outcome, report
from palmcore.cli.options import gallery_argument, json_flag, json_object
from palmcore.cli.output import message, print_json, print_table, result
from palmcore.plurals import counted


@click.command("list")
@gallery_argument
@json_flag
def list_command(path: Path, as_json: bool) -> None:
    """List the identities, with the number of templates of each."""
    with existing(path) as gallery:
        counts = gallery.identities()
    if as_json:
        print_json({"identities": [{"id": id, "templates": n} for id, n in counts.items()]})
        return
    for name, count in counts.items():
        result(f"{name}  ({counted(count, 'template')})")
    if not counts:
        message("nobody is enrolled")


@click.command("show")
@gallery_argument
@click.argument("name")
@json_flag
def show_command(path: Path, name: str, as_json: bool) -> None:
    """Show an identity's data, and where each of its templates came from."""
    with existing(path) as gallery:
        record = gallery.record(name)
    if as_json:
        print_outcome(record)
        return
    result(f"{record.id}  {json.dumps(record.data, ensure_ascii=False)}")
    rows = [
        (
            each.number,
            f"{each.time:%Y-%m-%d %H:%M:%S}" if each.time else "-",
            each.side or "-",
            "-" if each.quality is None else f"{each.quality:.2f}",
            each.source or "-",
        )
        for each in record.templates
    ]
    print_table(["Template", "Enrolled (UTC)", "Side", "Quality", "Source"], rows)


@click.command("set-data")
@gallery_argument
@click.argument("name")
@click.argument("data", metavar="JSON", type=json_object)
@json_flag
def set_data_command(path: Path, name: str, data: dict[str, object], as_json: bool) -> None:
    """Replace an identity's data with a JSON object."""
    with existing(path) as gallery:
        gallery.set_data(name, data)
    report(as_json, f"replaced the data of {name}", id=name, data=data)


@click.command("rename")
@gallery_argument
@click.argument("old")
@click.argument("new")
@json_flag
def rename_command(path: Path, old: str, new: str, as_json: bool) -> None:
    """Give an identity another name."""
    with existing(path) as gallery:
        gallery.rename(old, new)
    report(as_json, f"renamed {old} to {new}", id=new, old=old)


@click.command("remove")
@gallery_argument
@click.argument("name")
@click.option("--template", type=int, metavar="NUMBER", help="Erase only this one, as in show.")
@json_flag
def remove_command(path: Path, name: str, template: int | None, as_json: bool) -> None:
    """Erase an identity and its templates from the gallery's file."""
    with existing(path) as gallery:
        removed = gallery.remove(name, template)
        what = f"template {template} of {name}" if name in gallery and template else name
    report(
        as_json, f"removed {what}: {counted(removed, 'template')} erased", id=name, removed=removed
    )
