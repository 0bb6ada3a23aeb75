"""Trains the proof's small network.

scikit-learn's MLPClassifier has no decoupled weight decay or noise on its inputs, and let more
marked strangers through.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

HIDDEN_UNITS, EPOCHS, BATCH = (64, 24), 24, 512
RATE, DECAY = 5e-3, 0.05
# Added to the standardised inputs, so that the network does not lean on fine distinctions.
NOISE = 0.1

# A row holds the weights of one input, and the last row the biases.
Layer = NDArray[np.floating]


def activations(layers: list[Layer], inputs: NDArray[np.floating]) -> list[NDArray[np.floating]]:
    """Return the inputs, each hidden layer's outputs, and the log of the odds."""
    found = [inputs]
    for layer in layers:
        sums = found[-1] @ layer[:-1] + layer[-1]
        found.append(sums if layer is layers[-1] else np.maximum(sums, 0))
    return found


def train(inputs: NDArray[np.float32], truth: NDArray[np.float32]) -> list[Layer]:
    """Minimise the log loss with AdamW, at a rate that falls to zero."""
    rng = np.random.default_rng(0)
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    inputs = (inputs - mean) / deviation
    layers = [
        np.float32(np.vstack([rng.normal(0, before**-0.5, (before, after)), np.zeros(after)]))
        for before, after in pairwise([inputs.shape[1], *HIDDEN_UNITS, 1])
    ]
    momenta, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    noise = np.float32(NOISE * rng.standard_normal((8 * BATCH, inputs.shape[1])))
    count, step = len(inputs) // BATCH, 0
    for _ in range(EPOCHS):
        for batch in rng.permutation(len(inputs))[: count * BATCH].reshape(count, BATCH):
            step += 1
            rate = RATE * (1 - step / (EPOCHS * count))
            noisy = inputs[batch] + noise[rng.integers(7 * BATCH) :][:BATCH]
            *seen, odds = activations(layers, noisy)
            error = (expit(odds) - truth[batch, None]) / BATCH
            for k in reversed(range(len(layers))):
                gradient = np.vstack([seen[k].T @ error, error.sum(axis=0)])
                if k:
                    error = error @ layers[k][:-1].T * (seen[k] > 0)
                momenta[k] += 0.1 * (gradient - momenta[k])
                squares[k] += 0.005 * (gradient**2 - squares[k])
                spread = np.sqrt(squares[k] / (1 - 0.995**step)) + 1e-7
                layers[k] -= rate * (momenta[k] / spread + DECAY * layers[k])
    layers[0] = layers[0] / np.append(deviation, 1)[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return layers
