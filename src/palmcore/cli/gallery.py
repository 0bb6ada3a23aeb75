"""`palmcore verify`, `identify` and `duplicates`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from palmcore.cli.opening import existing, print_outcome
from palmcore.cli.options import (
    PATH,
    cluster_client,
    cropped_flag,
    finder_option,
    fmr_option,
    gallery_argument,
    json_flag,
    scheduler_option,
)
from palmcore.cli.output import EXIT_NO_MATCH, message, progress_bars, result
from palmcore.defaults import FALSE_PAIR_RATE, FPIR

if TYPE_CHECKING:
    from palmcore.gallery import Identification
    from palmcore.matching import Decision

exhaustive_flag = click.option(
    "--exhaustive", is_flag=True, help="Score every template, with no shortlist. Slow."
)
mirror_flag = click.option(
    "--mirror", is_flag=True, help="Also try the picture's mirror image, as a selfie camera takes."
)


@click.command("verify")
@gallery_argument
@click.argument("name")
@click.argument("image", type=PATH)
@fmr_option
@cropped_flag
@finder_option
@mirror_flag
@json_flag
def verify_command(path: Path, name: str, image: Path, as_json: bool, **options: Any) -> int:
    """Decide whether a picture or video shows the palm enrolled under a name."""
    with existing(path) as gallery:
        decision = gallery.verify(name, image, **options)
    if as_json:
        print_outcome(decision, id=name)
    else:
        result(f"{'match' if decision else 'no match'} for {name} ({_evidence(decision)})")
    return 0 if decision else EXIT_NO_MATCH


@click.command("identify")
@gallery_argument
@click.argument("image", type=PATH)
@click.option("--top", default=0, help="The number of candidates to list.")
@click.option("--fpir", default=FPIR, help="The chance that a stranger is named, a fraction.")
@exhaustive_flag
@cropped_flag
@finder_option
@mirror_flag
@json_flag
def identify_command(path: Path, image: Path, top: int, as_json: bool, **options: Any) -> int:
    """Say whose palm a picture or video shows, or that it is nobody's in the gallery."""
    with existing(path) as gallery:
        found = gallery.identify(image, top or 5, **options)
    if as_json:
        print_outcome(found)
    else:
        result(f"{f'identified {found.id}' if found else 'nobody'} ({_evidence(found)})")
        for candidate in found.candidates[:top]:
            result(f"  {candidate.score:5.1f}  {candidate.id}")
    return 0 if found else EXIT_NO_MATCH


@click.command("duplicates")
@gallery_argument
@click.option(
    "--error-rate", default=FALSE_PAIR_RATE, help="The chance that the list holds any false pair."
)
@exhaustive_flag
@click.option("--report", metavar="OUT.html", type=PATH, help="Write a page for reviewing them.")
@scheduler_option
@json_flag
def duplicates_command(path: Path, scheduler: str | None, as_json: bool, **options: Any) -> None:
    """List the palms that stand under two names."""
    with (
        existing(path) as gallery,
        cluster_client(scheduler) as client,
        progress_bars() as progress,
    ):
        pairs = gallery.duplicates(**options, client=client, progress=progress)
    if as_json:
        print_outcome({"duplicates": pairs})
        return
    for first, second, score in pairs:
        result(f"{first} = {second} (score {score:.1f})")
    if not pairs:
        result("no duplicates")
        message("pictures that enroll refused as duplicates are not in the gallery, so not listed")


def _evidence(outcome: "Decision | Identification") -> str:
    note = ", where the error rate is extrapolated" if outcome.extrapolated else ""
    return f"score {outcome.score:.1f}; a match needs {outcome.threshold:.1f}{note}"
