"""Protocols, methods, metrics and reports."""

from palmcore.evaluation.acquisition import Crops, Failure, load_crops
from palmcore.evaluation.comparison import Evaluation
from palmcore.evaluation.entry_points import evaluate, evaluate_embeddings, evaluate_scores
from palmcore.evaluation.error_rates import Curve, ErrorRates
from palmcore.evaluation.method_result import Result
from palmcore.evaluation.methods.interface import Method
from palmcore.evaluation.methods.matcher import Matcher
from palmcore.evaluation.methods.own import Embedding, PairScorer, ScoreMatrix
from palmcore.evaluation.output.tables import Table, summary_table
from palmcore.evaluation.paired import PairedTest, paired_test
from palmcore.evaluation.protocols import (
    Protocol,
    Split,
    all_pairs,
    by_session,
    default_protocol,
    dev_test,
    first_k,
    open_set,
    random_k,
    unseen_palms,
)
from palmcore.evaluation.score_lists import evaluate_score_files
from palmcore.evaluation.score_matrix import Scores
from palmcore.evaluation.standard_metrics import Metric

__all__ = [
    "Crops", "Curve", "Embedding", "ErrorRates", "Evaluation", "Failure", "Matcher", "Method",
    "Metric", "PairScorer", "PairedTest", "Protocol", "Result", "ScoreMatrix", "Scores", "Split",
    "Table", "all_pairs", "by_session", "default_protocol", "dev_test", "evaluate",
    "evaluate_embeddings", "evaluate_score_files", "evaluate_scores", "first_k", "load_crops",
    "open_set", "paired_test", "random_k", "summary_table", "unseen_palms",
]  # fmt: skip
