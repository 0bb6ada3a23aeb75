"""`palmcore roi`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from palmcore.cli.output import EXIT_ERROR, JsonFlag, message, print_json, progress_bars, result
from palmcore.errors import CaptureError, PalmcoreError


def roi_command(
    paths: Annotated[list[Path], typer.Argument(help="Images of whole hands, or folders of them.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the crops.")],
    geometry: Annotated[str, typer.Option(help="palm, or scanner for the papers' crop.")] = "palm",
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Also draw the outline, finger gaps and square.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Crop the palm out of each image. Failures are listed and the rest carry on."""
    from palmcore.ops.runtime import map_in_threads
    from palmcore.roi.files import crop_file, plan_crops
    from palmcore.roi.geometry import geometry_named

    rule = geometry_named(geometry)
    plan = plan_crops(paths, out)
    out.mkdir(parents=True, exist_ok=True)
    cropped: list[dict[str, Any]] = []
    failed: list[dict[str, str]] = []
    with progress_bars() as progress:
        outcomes = map_in_threads(lambda pair: crop_file(*pair, rule, overlay), plan)
        for (image, crop), roi in zip(plan, outcomes, strict=True):
            if isinstance(roi, PalmcoreError):
                reason = roi.reason if isinstance(roi, CaptureError) else "file_error"
                failed.append({"image": str(image), "reason": reason, "message": str(roi)})
            else:
                corners = roi.corners.round(2).tolist()
                cropped.append({"image": str(image), "crop": str(crop), "corners": corners})
            progress("Cropping", len(cropped) + len(failed), len(plan))

    for failure in failed:
        name, text = failure["image"], failure["message"]
        message(text if text.startswith(name) else f"{name}: {text}")
    if as_json:
        print_json({"geometry": rule.name, "cropped": cropped, "failed": failed})
    else:
        result(f"cropped {len(cropped)} of {len(plan)} images into {out}")
    raise typer.Exit(EXIT_ERROR if failed else 0)
