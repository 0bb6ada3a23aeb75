"""Protocols, metrics and reports."""

from palmcore.evaluation.acquisition import Crops, Failure, load_crops
from palmcore.evaluation.metrics import Metric
from palmcore.evaluation.protocols import (
    Protocol,
    Split,
    all_pairs,
    by_session,
    default_protocol,
    first_k,
    open_set,
    random_k,
)
from palmcore.evaluation.rates import Curve, ErrorRates
from palmcore.evaluation.results import Evaluation, Result
from palmcore.evaluation.running import evaluate, evaluate_embeddings, evaluate_scores
from palmcore.evaluation.scores import Scores

__all__ = [
    "Crops",
    "Curve",
    "ErrorRates",
    "Evaluation",
    "Failure",
    "Metric",
    "Protocol",
    "Result",
    "Scores",
    "Split",
    "all_pairs",
    "by_session",
    "default_protocol",
    "evaluate",
    "evaluate_embeddings",
    "evaluate_scores",
    "first_k",
    "load_crops",
    "open_set",
    "random_k",
]
