"""`palmcore roi`."""

from pathlib import Path
from typing import Any

import click

from palmcore.cli.options import (
    PATH,
    finder_option,
    json_flag,
)
from palmcore.cli.output import EXIT_ERROR, about_file, message, print_json, progress_bars, result
from palmcore.errors import PalmcoreError


@click.command("roi")
@click.argument("paths", metavar="FILES_OR_DIR...", nargs=-1, required=True, type=PATH)
@click.option("--out", "-o", required=True, type=PATH, help="The folder for the crops.")
@click.option("--geometry", default="palm", help="palm, or scanner for the papers' crop.")
@finder_option
@click.option("--overlay", is_flag=True, help="Also draw the outline, finger gaps and square.")
@json_flag
def roi_command(
    paths: tuple[Path, ...], out: Path, geometry: str, finder: str, overlay: bool, as_json: bool
) -> int:
    """Crop the palm out of each image. Failures are listed and the rest carry on."""
    from palmcore.ops.runtime import map_in_threads
    from palmcore.roi.files import crop_file, plan_crops
    from palmcore.roi.finders import finder_named
    from palmcore.roi.geometry import geometry_named

    rule, find = geometry_named(geometry), finder_named(finder)
    plan = plan_crops(paths, out)
    out.mkdir(parents=True, exist_ok=True)
    cropped: list[dict[str, Any]] = []
    failed: list[dict[str, str]] = []
    with progress_bars() as progress:
        outcomes = map_in_threads(lambda pair: crop_file(*pair, rule, find, overlay), plan)
        for (image, crop), roi in zip(plan, outcomes, strict=True):
            if isinstance(roi, PalmcoreError):
                failed.append({"image": str(image), "reason": roi.reason, "message": str(roi)})
            else:
                corners = roi.corners.round(2).tolist()
                cropped.append(
                    {
                        "image": str(image),
                        "crop": str(crop),
                        "corners": corners,
                        "geometry": roi.geometry,
                        "side": roi.side,
                    }
                )
            progress("Cropping", len(cropped) + len(failed), len(plan))

    for failure in failed:
        message(about_file(failure["image"], failure["message"]))
    if as_json:
        print_json({"geometry": rule.names[0], "cropped": cropped, "failed": failed})
    else:
        result(f"cropped {len(cropped)} of {len(plan)} images into {out}")
    return EXIT_ERROR if failed else 0
