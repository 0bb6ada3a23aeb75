"""`palmcore evaluate`."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from palmcore.cli.options import PATH, finder_option, json_flag
from palmcore.cli.output import message, print_json, print_table, progress_bars, result
from palmcore.errors import InputError

if TYPE_CHECKING:
    from palmcore.datasets import Dataset
    from palmcore.evaluation import Evaluation, Protocol, Table

FAILURES_SHOWN = 5
PROTOCOLS = ("session", "first-k", "random-k", "all-pairs", "open-set", "unseen-palms", "dev-test")
PROTOCOL_OPTIONS = ("k", "repeats", "strangers", "training", "development")
RUN_OPTIONS = ("n_components", "geometry", "finder", "normalize", "resamples", "seed")
OUTPUTS = ("results", "scores", "report", "roc", "det", "cmc")


@click.command("evaluate")
@click.argument("paths", metavar="DIR...", nargs=-1, type=PATH)
@click.option(
    "--method",
    multiple=True,
    help="matcher (the default), a recipe such as dwt-kpca-wed, a code such as compcode, all, "
    "or package.module:name. Repeatable.",
)
@click.option("--n-components", type=int, help="Each recipe's feature length.")
@click.option("--calibration", type=PATH, help="The matcher's calibration file.")
@click.option(
    "--geometry",
    help="The crop: palm or scanner. By default scanner on PolyU, except for the matcher.",
)
@finder_option
@click.option(
    "--normalize/--raw-scores",
    default=None,
    help="Standardise each probe's scores. By default a recipe's are.",
)
@click.option(
    "--protocol",
    type=click.Choice(PROTOCOLS),
    help="By default session where sessions are known, and else all-pairs.",
)
@click.option("--k", "-k", type=int, help="Images enrolled per palm.")
@click.option("--repeats", type=int, help="Random draws: 10 for random-k, and else 1.")
@click.option("--strangers", type=float, help="The share of palms that open-set leaves out (0.5).")
@click.option("--training", type=float, help="The share that unseen-palms learns from (0.5).")
@click.option("--development", type=float, help="The share that dev-test tunes on (0.5).")
@click.option("--train", metavar="DIR", type=PATH, help="Fit the methods on this other database.")
@click.option("--seed", default=0, help="Seeds the draws and the intervals.")
@click.option("--resamples", default=500, help="Draws behind each interval; 0 gives none.")
@click.option("--paired", is_flag=True, help="Test the first method against each of the others.")
@click.option("--cropped/--whole-hands", default=None, help="What the images are, if misjudged.")
@click.option("--part", help="A band or version, such as NIR.")
@click.option("--label-column", help="A manifest's column of labels, if several could be.")
@click.option("--merge", metavar="A=B", multiple=True, help="Labels that are one palm. Repeatable.")
@click.option(
    "--compnet", type=PATH, multiple=True, help="In place of DIR: lines of a distance and 1 or -1."
)
@click.option(
    "--pyeer",
    type=(PATH, PATH),
    multiple=True,
    metavar="GENUINE IMPOSTOR",
    help="In place of DIR: two files with a score on each line.",
)
@click.option("--distances/--similarities", default=None, help="What those files hold.")
@click.option("--results", type=PATH, help="Save the figures: .json, .csv, .md or .tex.")
@click.option("--scores", type=PATH, help="Save the scores: .csv, .json, .npz or .txt.")
@click.option("--report", type=PATH, help="Save a self-contained .html page.")
@click.option("--roc", type=PATH, help="Save the ROC curves: .pdf, .svg or .png.")
@click.option("--det", type=PATH, help="Save the DET curves.")
@click.option("--cmc", type=PATH, help="Save the CMC curves.")
@json_flag
def evaluate_command(paths: tuple[Path, ...], **options: Any) -> None:
    """Measure the accuracy of the matcher, published methods or your own on labelled images.

    DIR is a folder, a manifest, or a list file for each capture session. Several folders are
    several databases, which share one table.
    """
    score_files = [*((file,) for file in options["compnet"]), *options["pyeer"]]
    if bool(paths) == bool(score_files):
        raise click.UsageError("give either DIR, or score files with --compnet or --pyeer")
    if paths and options["distances"] is not None:
        raise InputError("--distances and --similarities apply to --compnet and --pyeer")
    outputs = {name: options[name] for name in OUTPUTS if options[name] is not None}
    inputs = [*paths, *sum(score_files, ()), options["train"], options["calibration"]]
    files = [file.resolve() for file in outputs.values()]
    if len({*files} - {path.resolve() for path in inputs if path}) < len(files):
        raise InputError("each output needs a file of its own, apart from the inputs")
    with warnings.catch_warnings():
        warnings.showwarning = lambda text, *_, **__: message(f"warning: {text}")
        if len(paths) > 1 and all(path.is_dir() for path in paths):
            _several_databases(paths, outputs, options)
            return
        savers = {file: _saver(name, file) for name, file in outputs.items()}
        if paths:
            evaluation = _run(_datasets([paths], options)[0], options)
        else:
            evaluation = _read(score_files, options["distances"])
        _print(evaluation, options)
        for file, save in savers.items():
            save(evaluation)
            message(f"Wrote {file}")


def _several_databases(
    folders: tuple[Path, ...], outputs: dict[str, Path], options: dict[str, Any]
) -> None:
    from palmcore.evaluation import summary_table
    from palmcore.evaluation.output.paths import TABLE_FORMATS, output_path

    if outputs.keys() - {"results"} or options["paired"]:
        raise InputError("several databases give one table: save it with --results, or run each")
    file = output_path(outputs["results"], TABLE_FORMATS) if outputs else None
    names = [folder.resolve().name for folder in folders]
    names = names if len({*names}) == len(names) else list(map(str, folders))
    datasets = _datasets([(folder,) for folder in folders], options)
    runs = {name: _run(dataset, options) for name, dataset in zip(names, datasets, strict=True)}
    table = summary_table(runs)
    if options["as_json"]:
        print_json({name: run.to_dict() for name, run in runs.items()})
    else:
        _print_tables([table])
    if file:
        table.save(file)
        message(f"Wrote {file}")


def _datasets(sources: list[tuple[Path, ...]], options: dict[str, Any]) -> "list[Dataset]":
    from palmcore.datasets import load_dataset

    reading = {name: options[name] for name in ("cropped", "part", "label_column")}
    datasets = [load_dataset(*paths, **reading) for paths in sources]
    for group in (text.split("=") for text in options["merge"]):
        # Labels belong to the databases that have them. If none does, the first one says so.
        owners = [i for i, dataset in enumerate(datasets) if {*group} <= {*dataset.palms}] or [0]
        for index in owners:
            datasets[index] = datasets[index].merge([group])
    return datasets


def _run(dataset: "Dataset", options: dict[str, Any]) -> "Evaluation":
    from palmcore.datasets import load_dataset
    from palmcore.evaluation import evaluate
    from palmcore.matching import Calibration

    message(f"Found {dataset}")
    for note in dataset.notes:
        message(f"note: {note}")
    plan = _protocol(dataset, options)
    message(f"Protocol: {plan.description}")
    methods = [name.strip() for names in options["method"] for name in names.split(",")]
    if any(":" in name for name in methods) and "" not in sys.path:
        sys.path.append("")  # A researcher's module usually lies in the working folder.
    train, calibration = options["train"], options["calibration"]
    with progress_bars() as progress:
        return evaluate(
            dataset,
            methods or "matcher",
            plan,
            train=train and load_dataset(train, label_column=options["label_column"]),
            calibration=calibration and Calibration.from_bytes(calibration.read_bytes()),
            progress=progress,
            **{name: options[name] for name in RUN_OPTIONS},
        )


def _read(score_files: list[tuple[Path, ...]], distances: bool | None) -> "Evaluation":
    from palmcore.evaluation import Evaluation, evaluate_score_files

    read = partial(evaluate_score_files, distances=distances)
    return Evaluation([read(*files, name=str(files[0])) for files in score_files])


def _protocol(dataset: "Dataset", options: dict[str, Any]) -> "Protocol":
    from inspect import signature

    from palmcore import evaluation

    given = {name: options[name] for name in PROTOCOL_OPTIONS if options[name] is not None}
    if (name := options["protocol"]) is None:
        name = evaluation.default_protocol(dataset).name
        name = "first-k" if name == "all-pairs" and "k" in given else name
    make: Any = getattr(evaluation, "by_session" if name == "session" else name.replace("-", "_"))
    parameters = signature(make).parameters
    for option in given.keys() - parameters.keys():
        raise InputError(f"--{option} does not apply to the {name} protocol: see --protocol")
    if name in ("first-k", "random-k") and "k" not in given:
        raise InputError(f"the {name} protocol needs --k, the number of images to enrol per palm")
    if "seed" in parameters:
        given["seed"] = options["seed"]
    made: Protocol = make(dataset, **given)
    return made


def _saver(output: str, file: Path) -> "Callable[[Evaluation], None]":
    """Check the file now, which is worth doing before a long run."""
    from palmcore.evaluation import Evaluation
    from palmcore.evaluation.output import paths

    savers: dict[str, tuple[Callable[..., None], tuple[str, ...]]] = {
        "results": (Evaluation.save, paths.RESULT_FORMATS),
        "scores": (Evaluation.save_scores, paths.SCORE_FORMATS),
        "report": (Evaluation.save_report, paths.REPORT_FORMATS),
    }
    plot = partial(Evaluation.save_plot, kind=output), paths.PLOT_FORMATS
    save, formats = savers.get(output, plot)
    return partial(save, path=paths.output_path(file, formats))


def _print(evaluation: "Evaluation", options: dict[str, Any]) -> None:
    from palmcore.evaluation.output.tables import all_tables, paired_table
    from palmcore.evaluation.paired import against_first

    tests = against_first(evaluation.results, options["seed"]) if options["paired"] else []
    if options["as_json"]:
        print_json(evaluation.to_dict() | {"paired_tests": [test._asdict() for test in tests]})
        return
    _print_tables(all_tables(evaluation) + ([paired_table(tests)] if tests else []))
    results = evaluation.results
    if any(metric.interval for each in results for metric in each.metrics.values()):
        result("Brackets give 95% confidence intervals from resampling palms.")
    if any(not {"eer", "identity_eer"} & each.metrics.keys() for each in results):
        message("Error rates need two palms, and a palm with both a probe and a reference.")
    if any(each.failed_to_acquire for each in results):
        result("A failure to acquire counts as a miss, except over acquired images only.")
    failures = list(dict.fromkeys(failure for each in results for failure in each.failures))
    for failure in failures[:FAILURES_SHOWN]:
        message(f"failed: {evaluation.image_name(failure.image)}: {failure.message}")
    if len(failures) > FAILURES_SHOWN:
        message(f"and {len(failures) - FAILURES_SHOWN:,} more, which --json and --report list")


def _print_tables(tables: "list[Table]") -> None:
    for table in tables:
        print_table(table.header, table.rows, table.title)
        result()
    for note in dict.fromkeys(note for table in tables for note in table.notes):
        result(note)
