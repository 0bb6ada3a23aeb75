"""`palmcore evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from palmcore.cli.options import (
    PATH,
    json_flag,
)
from palmcore.cli.output import message, print_json, print_table, progress_bars, result
from palmcore.errors import InputError

if TYPE_CHECKING:
    from palmcore.datasets import Dataset
    from palmcore.evaluation import Evaluation, Protocol

FAILURES_SHOWN = 5
PROTOCOLS = ("session", "first-k", "random-k", "all-pairs", "open-set")


@click.command("evaluate")
@click.argument("paths", metavar="DIR", nargs=-1, required=True, type=PATH)
@click.option(
    "--method",
    multiple=True,
    help="matcher (the default) or a recipe such as dwt-kpca-wed. Repeatable.",
)
@click.option("--n-components", type=int, help="Each recipe's feature length.")
@click.option(
    "--geometry", help="The crop: palm or scanner. By default scanner for recipes on PolyU."
)
@click.option(
    "--protocol",
    type=click.Choice(PROTOCOLS),
    help="By default session where sessions are known, and else all-pairs.",
)
@click.option("--k", "-k", type=int, help="Images enrolled a palm.")
@click.option("--repeats", type=int, help="Draws of random-k (10) or open-set (1).")
@click.option("--strangers", type=float, help="The share of palms that open-set leaves out (0.5).")
@click.option("--seed", default=0, help="Seeds the draws and the intervals.")
@click.option("--cropped/--whole-hands", default=None, help="What the images are, if misjudged.")
@click.option("--part", help="A band or version, such as NIR.")
@click.option("--merge", metavar="A=B", multiple=True, help="Labels that are one palm. Repeatable.")
@click.option("--results", type=PATH, help="Save the figures: .json or .csv.")
@click.option("--scores", type=PATH, help="Save the scores: .csv, .json or .npz.")
@click.option("--report", type=PATH, help="Save a self-contained .html page.")
@json_flag
def evaluate_command(
    paths: tuple[Path, ...],
    method: tuple[str, ...],
    n_components: int | None,
    geometry: str | None,
    protocol: str | None,
    k: int | None,
    repeats: int | None,
    strangers: float | None,
    seed: int,
    cropped: bool | None,
    part: str | None,
    merge: tuple[str, ...],
    results: Path | None,
    scores: Path | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Measure the accuracy of the matcher or of recipes on labelled images.

    DIR is a folder, a manifest, or a list file for each capture session.
    """
    from palmcore.datasets import load_dataset
    from palmcore.evaluation import Evaluation, evaluate, exports

    outputs = [
        (save, exports.output_path(file, formats))
        for save, file, formats in [
            (Evaluation.save, results, exports.RESULT_FORMATS),
            (Evaluation.save_scores, scores, exports.SCORE_FORMATS),
            (Evaluation.save_report, report, exports.REPORT_FORMATS),
        ]
        if file is not None
    ]
    files = [file.resolve() for _, file in outputs]
    if len({*files} - {path.resolve() for path in paths}) < len(files):
        raise InputError("each output needs a file of its own, apart from the manifest")
    dataset = load_dataset(*paths, cropped=cropped, part=part)
    dataset = dataset.merge(group.split("=") for group in merge)
    message(f"Found {dataset}")
    for note in dataset.notes:
        message(f"note: {note}")
    plan = _protocol(dataset, protocol, seed, k=k, repeats=repeats, strangers=strangers)
    message(f"Protocol: {plan.description}")
    with progress_bars() as progress:
        evaluation = evaluate(
            dataset,
            [name.strip() for names in method or ["matcher"] for name in names.split(",")],
            plan,
            n_components=n_components,
            geometry=geometry,
            seed=seed,
            progress=progress,
        )
    if as_json:
        print_json(evaluation.to_dict())
    else:
        print_evaluation(evaluation)
    for save, file in outputs:
        save(evaluation, file)
        message(f"Wrote {file}")


def print_evaluation(evaluation: "Evaluation") -> None:
    """Print the table of figures, and what failed to acquire."""
    print_table(*evaluation.table())
    metrics = [metric for each in evaluation.results for metric in each.metrics.values()]
    if any(metric.interval for metric in metrics):
        result("Brackets give 95% confidence intervals from resampling palms.")
    if any("eer" not in each.metrics for each in evaluation.results):
        message("Error rates need two palms, and a palm with both a probe and a reference.")
    if any(each.failed_to_acquire for each in evaluation.results):
        result()
        title = "Above, each failure to acquire counts as a miss. Over acquired images only:"
        print_table(*evaluation.table(acquired=True), title)
    failures = list(dict.fromkeys(f for each in evaluation.results for f in each.failures))
    for failure in failures[:FAILURES_SHOWN]:
        message(f"failed: {evaluation.image_name(failure.image)}: {failure.message}")
    if len(failures) > FAILURES_SHOWN:
        message(f"and {len(failures) - FAILURES_SHOWN:,} more, which --json and --report list")


def _protocol(dataset: "Dataset", name: str | None, seed: int, **options: Any) -> "Protocol":
    from inspect import signature

    from palmcore import evaluation

    options = {option: value for option, value in options.items() if value is not None}
    if name is None:
        name = evaluation.default_protocol(dataset).name
        name = "first-k" if name == "all-pairs" and "k" in options else name
    make: Any = getattr(evaluation, "by_session" if name == "session" else name.replace("-", "_"))
    parameters = signature(make).parameters
    for option in options.keys() - parameters.keys():
        raise InputError(f"--{option} does not apply to the {name} protocol: see --protocol")
    if name in ("first-k", "random-k") and "k" not in options:
        raise InputError(f"the {name} protocol needs --k, the number of images to enrol a palm")
    made: Protocol = make(dataset, **options, **({"seed": seed} if "seed" in parameters else {}))
    return made
