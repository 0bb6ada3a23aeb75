"""Hypothesis strategies for arrays in every type and memory layout that the dense ops read."""

import numpy as np
from hypothesis import strategies as st

FLOATS = [np.float32, np.float64]

LAYOUTS = [
    np.ascontiguousarray,
    np.asfortranarray,
    lambda array: np.flip(np.flip(array).copy()),
    lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    lambda array: np.repeat(array, 3, axis=0)[1::3],
]

# Around the vector widths, the panel widths and the few-rows path.
sizes = st.sampled_from([1, 2, 3, 4, 5, 7, 15, 16, 17, 33, 63, 64, 65, 131])
dtypes = st.sampled_from([np.uint8, *FLOATS])


@st.composite
def arrays(draw, shape, dtype, offset=0.0, spread=1.0):
    """A read-only random array. uint8 arrays ignore `offset` and `spread`."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    if dtype == np.uint8:
        values = random.integers(0, 256, shape)
    else:
        values = (random.normal(size=shape) + offset) * spread
    array = draw(st.sampled_from(LAYOUTS))(values.astype(dtype))
    array.flags.writeable = False
    return array


def assert_close(actual, expected, units, size=None):
    """Allow `units` roundings, in the actual type, of `size` or of the largest expected value."""
    assert actual.shape == expected.shape
    size = abs(expected).max(initial=0) if size is None else size
    limit = units * float(np.finfo(actual.dtype).eps) * size
    assert (abs(actual - expected) <= limit).all(), abs(actual - expected).max() / np.max(limit)
