"""Trains the proof's network."""

from collections.abc import Sequence

import numpy as np
import torch
from network import Network, Symmetry
from numpy.typing import NDArray
from pairs import Pair
from torch.nn.functional import binary_cross_entropy_with_logits

from palmcore.ops.matching import evidence

STEPS, BATCH, RATE, DECAY = 125_000, 64, 3e-3, 0.1
# At these shares of the way the pairs are weighed anew, since most soon have nothing left to teach.
REWEIGHINGS = 0.1, 0.5


def train(pairs: list[Pair], share: float) -> Network:
    """Minimise the log loss with AdamW for `share` of the steps, at a rate that falls to zero."""
    rng, steps = np.random.default_rng(0), int(share * STEPS)
    torch.manual_seed(0)
    network = Network(*inputs([pairs[i] for i in rng.integers(len(pairs), size=2000)]))
    optimiser = torch.optim.AdamW(network.parameters(), RATE, (0.9, 0.99), weight_decay=DECAY)
    same, weights = np.float32([(pair.same, pair.weight) for pair in pairs]).T
    chances, step = weights, 0
    for end in (*REWEIGHINGS, 1):
        network.train()
        for batch in rng.choice(
            len(pairs), (int(end * steps) - step, BATCH), p=chances / chances.sum()
        ):
            optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / 100, 1) * (1 - step / steps)
            symmetry = Symmetry(*rng.integers((4, 2, 2)).tolist())
            odds = network(*inputs([pairs[i] for i in batch]), symmetry)
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(odds, torch.from_numpy(same[batch])).backward()
            optimiser.step()
            step += 1
        if end < 1:
            margins = np.maximum(log_odds(network, pairs) * (2 * same - 1), 4)
            chances = weights * np.maximum(np.exp((4 - margins) / 3), 0.08)
    return network.eval()


def inputs(pairs: Sequence[Pair]) -> tuple[torch.Tensor, torch.Tensor]:
    """Gather the evidence afresh. The charts of all pairs would not fit in memory."""
    measures, charts, _ = zip(*(evidence(pair.first, pair.second) for pair in pairs), strict=True)
    return torch.from_numpy(np.float32(measures)), torch.from_numpy(np.float32(charts))


@torch.no_grad()
def log_odds(network: Network, pairs: Sequence[Pair]) -> NDArray[np.float32]:
    network.eval()
    return np.concatenate(
        [network(*inputs(pairs[i : i + BATCH])) for i in range(0, len(pairs), BATCH)]
    )
