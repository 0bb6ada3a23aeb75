"""`palmcore compare`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from palmcore.cli.output import EXIT_NO_MATCH, CroppedFlag, JsonFlag, print_json, result
from palmcore.errors import InputError


def compare_command(
    a: Annotated[Path, typer.Argument(help="An image of a hand.")],
    b: Annotated[Path, typer.Argument(help="Another.")],
    fmr: Annotated[float, typer.Option(help="The false match rate to allow, a fraction.")] = 1e-6,
    cropped: CroppedFlag = False,
    explain: Annotated[
        Path | None, typer.Option(help="Draw the crops, their alignment and where they agree.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Decide whether two images show the same palm."""
    from palmcore.matching import verify
    from palmcore.matching.encoding import crop_and_encode

    (roi_a, template_a), (roi_b, template_b) = (crop_and_encode(path, cropped) for path in (a, b))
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
    raise typer.Exit(0 if decision else EXIT_NO_MATCH)
