"""`palmcore demo`."""

import shlex
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from palmcore.cli.options import (
    PATH,
    json_flag,
)
from palmcore.cli.output import print_json, result
from palmcore.errors import CaptureError, InputError

if TYPE_CHECKING:
    from palmcore.gallery import Gallery
    from palmcore.images import Pixels

PEOPLE = ("ana", "ben", "chloe", "dev")
GALLERY_FILE = "staff.palms"
# The picture's file name, what it shows, and how it is drawn. Palms 0 to 3 are enrolled.
VISITS: tuple[tuple[str, str, dict[str, Any]], ...] = (
    ("ana-2", "ana, a new picture", {"palm": 0}),
    ("ben-2", "ben, hand turned 40 degrees", {"palm": 1, "rotation": 40}),
    ("chloe-2", "chloe, in a smaller picture", {"palm": 2, "size": (360, 360)}),
    ("dev-2", "dev, on a white background", {"palm": 3, "background": 250}),
    ("stranger", "a stranger", {"palm": 4}),
)


@click.command("demo")
@click.option(
    "--save", metavar="FOLDER", type=PATH, help="Keep the pictures and the gallery in a new folder."
)
@json_flag
def demo_command(save: Path | None, as_json: bool) -> None:
    """Enrol, identify and refuse some synthetic hands. Needs no download."""
    import numpy as np
    from PIL import Image

    from palmcore.datasets import synthetic_hand
    from palmcore.gallery import Gallery

    if save:
        if save.exists() and (not save.is_dir() or any(save.iterdir())):
            raise InputError(f"{save} is in use: give --save a new or empty folder")
        save.mkdir(parents=True, exist_ok=True)
    if not as_json:
        result("These hands are synthetic, and easier to tell apart than real ones.")
    pictures = {f"{name}-1": synthetic_hand(palm) for palm, name in enumerate(PEOPLE)}
    pictures |= {file: synthetic_hand(capture=1, **drawing) for file, _, drawing in VISITS}
    pictures["wall"] = np.full((480, 480), 128, np.uint8)
    with Gallery(save / GALLERY_FILE if save else None) as gallery:
        steps = list(_story(gallery, pictures))
    if save:
        for file, picture in pictures.items():
            Image.fromarray(picture).save(save / f"{file}.png")
    if as_json:
        print_json({"synthetic": True, "steps": steps})
    else:
        _print_steps(steps)
        _print_next_commands(save)


def _story(gallery: "Gallery", pictures: "dict[str, Pixels]") -> Iterator[dict[str, Any]]:
    from palmcore.gallery import EnrolmentError

    def enroll(name: str, picture: "Pixels") -> dict[str, Any]:
        gallery.enroll(name, picture)
        return {"answer": "enrolled"}

    def identify(picture: "Pixels") -> dict[str, Any]:
        found = gallery.identify(picture)
        return {"answer": found.id or "nobody", "score": found.score, "threshold": found.threshold}

    def step(stage: str, shown: str, action: Any, *arguments: Any) -> dict[str, Any]:
        start = time.perf_counter()
        try:
            outcome = action(*arguments)
        except (CaptureError, EnrolmentError) as error:
            outcome = {"answer": "refused", "why": str(error)}
        return {"stage": stage, "shown": shown, **outcome, "seconds": time.perf_counter() - start}

    for name in PEOPLE:
        yield step("Enrol one picture each", name, enroll, name, pictures[f"{name}-1"])
    for file, shown, _ in VISITS:
        yield step("Who is this?", shown, identify, pictures[file])
    yield step("Mistakes", "ana's hand, enrolled as zoe", enroll, "zoe", pictures["ana-2"])
    yield step("Mistakes", "a blank wall", identify, pictures["wall"])


def _print_steps(steps: list[dict[str, Any]]) -> None:
    stage = None
    for step in steps:
        if step["stage"] != stage:
            result()
            result(stage := step["stage"])
        score = ""
        if "score" in step:
            score = f"score {step['score']:4.1f}, needs {step['threshold']:.1f}"
        took = f"{1000 * step['seconds']:.1f} ms"
        result(f"  {step['shown']:<29} {step['answer']:<9} {score:<22} {took:>8}")
        for line in textwrap.wrap(step.get("why", ""), 74):
            result(f"    {line}")
    result()
    result("A stranger reaches a score of s in at most one of 10^s comparisons.")


def _print_next_commands(folder: Path | None) -> None:
    if folder is None:
        result("To keep these pictures and try the commands: palmcore demo --save palm-demo")
        return
    gallery, ana, stranger = (
        shlex.quote(str(folder / file)) for file in (GALLERY_FILE, "ana-2.png", "stranger.png")
    )
    result("Now try:")
    result(f"  palmcore identify {gallery} {ana}")
    result(f"  palmcore verify {gallery} ana {stranger}")
    result(f"  palmcore enroll {gallery} eve {stranger}")
    result(f"  palmcore list {gallery}")
