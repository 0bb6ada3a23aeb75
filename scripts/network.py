"""The proof's network in PyTorch, and its weights as cpp/matching/proof.cpp takes them."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

CHANNELS, HIDDEN_UNITS = 32, (64, 24)
# Added to the standardised measures, so that the network does not lean on fine distinctions.
NOISE = 0.15
# The first of each two channels that hold an angle doubled, or doubled twice; see chart.hpp.
DOUBLED, QUADRUPLED = np.array([2, 10, 17, 20, 26]), np.array([4, 12, 28])
SWAPPED = np.r_[8:16, 0:8, 19:22, 16:19, 22:32]
# The core's activations are whole numbers of this step, and its sums lose these many bits.
STEP, CELL_SHIFT, REGION_SHIFT, MOST_ACTIVATION = 1 / 64, 8, 14, 2047


class Symmetry(NamedTuple):
    """A pair is the same pair when it is turned, mirrored or taken in the other order."""

    quarter_turns: int = 0
    mirrored: bool = False
    swapped: bool = False

    def of_channels(self, weights: Tensor) -> Tensor:
        signs = np.ones(CHANNELS, np.float32)
        signs[np.r_[DOUBLED, DOUBLED + 1]] *= (-1) ** self.quarter_turns
        signs[np.r_[DOUBLED, QUADRUPLED] + 1] *= (-1) ** self.mirrored
        weights = weights * torch.from_numpy(signs)
        return weights[:, SWAPPED] if self.swapped else weights

    def of_window(self, weights: Tensor) -> Tensor:
        return torch.rot90(
            weights.flip(3) if self.mirrored else weights, self.quarter_turns, (2, 3)
        )


UPRIGHT = Symmetry()


class Network(nn.Module):
    """Reads the chart by cells and then by regions, and weighs that with the measures."""

    def __init__(self, measures: Tensor, charts: Tensor) -> None:
        """Take a sample of the inputs, to standardise them."""
        super().__init__()
        self.mean, self.deviation = measures.mean(0), measures.std(0) + 1e-6
        cells = charts.flatten(0, 2)
        cells = torch.cat(
            [
                Symmetry(turns, mirrored, swapped).of_channels(cells[::16])
                for turns, mirrored, swapped in np.ndindex(2, 2, 2)
            ]
        )
        self.chart_mean, self.chart_deviation = cells.mean(0), cells.std(0)
        self.cells, self.regions = nn.Linear(CHANNELS, CHANNELS), nn.Conv2d(CHANNELS, CHANNELS, 4)
        for layer in self.cells, self.regions:
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        self.norm = nn.BatchNorm1d(2 * CHANNELS, momentum=0.02)
        self.head = nn.Sequential(
            nn.Linear(2 * CHANNELS + measures.shape[1], HIDDEN_UNITS[0]),
            nn.ReLU(),
            nn.Linear(*HIDDEN_UNITS),
            nn.ReLU(),
            nn.Linear(HIDDEN_UNITS[1], 1),
        )

    def forward(self, measures: Tensor, charts: Tensor, symmetry: Symmetry = UPRIGHT) -> Tensor:
        """Return the log of the odds. Changing the weights costs less than changing the charts."""
        cells = functional.linear(charts, *self._cell_layer(symmetry)).relu()
        pooled = functional.avg_pool2d(cells.permute(0, 3, 1, 2), 2)
        window = symmetry.of_window(self.regions.weight)
        regions = functional.conv2d(pooled, window, self.regions.bias, 2, 1).relu().flatten(2)
        found = self.norm(torch.cat([regions.mean(2), regions.amax(2)], 1))
        measures = (measures - self.mean) / self.deviation
        if self.training:
            measures = measures + NOISE * torch.randn_like(measures)
        return self.head(torch.cat([found, measures], 1))[:, 0]

    def _cell_layer(self, symmetry: Symmetry) -> tuple[Tensor, Tensor]:
        weights = symmetry.of_channels(self.cells.weight) / self.chart_deviation
        return weights, self.cells.bias - weights @ self.chart_mean

    @torch.no_grad()
    def constants(self) -> dict[str, NDArray[np.number]]:
        """Fold the standardising into the weights, and make the convolutions whole numbers."""
        weights, biases = (part / STEP * 2**CELL_SHIFT for part in self._cell_layer(UPRIGHT))
        window = self.regions.weight.permute(0, 2, 3, 1).flatten(1) / 4 * 2**REGION_SHIFT
        found = _convolution("Cell", weights, biases, CELL_SHIFT) | _convolution(
            "Region", window, self.regions.bias / STEP * 2**REGION_SHIFT, REGION_SHIFT
        )
        gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        units = torch.tensor([STEP / 64, STEP]).repeat_interleave(CHANNELS)  # of 64 regions
        gains = torch.cat([gain * units, 1 / self.deviation])
        offsets = torch.cat(
            [self.norm.bias - gain * self.norm.running_mean, -self.mean / self.deviation]
        )
        first, second, last = self.head[::2]
        for name, weights, biases in (
            ("kFirstLayer", first.weight * gains, first.bias + first.weight @ offsets),
            ("kSecondLayer", second.weight, second.bias),
            ("kLastLayer", last.weight, last.bias),
        ):
            found[name] = torch.vstack([weights.T, biases]).numpy()
        return found


def _convolution(
    name: str, weights: Tensor, biases: Tensor, shift: int
) -> dict[str, NDArray[np.number]]:
    weights, biases = weights.round(), (biases + 2**shift / 2).round()
    most_sum = weights.abs().sum(1) * 4 * MOST_ACTIVATION + biases.abs()
    if weights.abs().max() >= 2**15 or most_sum.max() >= 2**31:
        raise OverflowError(f"the {name.lower()} layer's weights are too large for the core")
    pairs = weights.reshape(CHANNELS, -1, 2).transpose(0, 1).flatten(1)
    return {f"k{name}Weights": pairs.int().numpy(), f"k{name}Biases": biases.int().numpy()}
