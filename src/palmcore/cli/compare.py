"""`palmcore compare`."""

from dataclasses import asdict
from pathlib import Path

import click

from palmcore.cli.options import (
    PATH,
    cropped_flag,
    finder_option,
    fmr_option,
    json_flag,
)
from palmcore.cli.output import EXIT_NO_MATCH, print_json, result
from palmcore.errors import InputError


@click.command("compare")
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@fmr_option
@cropped_flag
@finder_option
@click.option("--explain", type=PATH, help="Draw the crops, their alignment and where they agree.")
@json_flag
def compare_command(
    a: Path, b: Path, fmr: float, cropped: bool, finder: str, explain: Path | None, as_json: bool
) -> int:
    """Decide whether the images A and B show the same palm."""
    from palmcore.matching import verify
    from palmcore.matching.encoding import crop_and_encode
    from palmcore.roi import Cropper

    crop = Cropper(cropped, finder)
    (roi_a, template_a), (roi_b, template_b) = (crop_and_encode(path, crop) for path in (a, b))
    decision = verify(template_a, template_b, fmr)
    summary = (
        f"{'match' if decision else 'no match'}: score {decision.score:.2f}, "
        f"threshold {decision.threshold:.2f} (higher is more alike)"
    )
    if explain is not None:
        from palmcore.matching import explanation

        if explain.exists() and (explain.samefile(a) or explain.samefile(b)):
            raise InputError(f"--explain would overwrite the image {explain}")
        try:
            explanation.explain(roi_a, roi_b, summary).save(explain)
        except (ValueError, KeyError) as error:
            raise InputError(f"cannot save {explain} ({error}): end its name in .png") from None
    if as_json:
        print_json(asdict(decision))
    else:
        result(summary)
    return 0 if decision else EXIT_NO_MATCH
