"""Wrong arguments, and a driver that puts each in place of each argument of a good call.

    CALLS = [call(pc.compare, first, second), call(Gallery, path)]

    @pytest.mark.parametrize("good", CALLS, ids=str)
    def test_wrong_arguments(good, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)  # Text may be taken for a path to write to.
        check_wrong_arguments(good)

Optional parameters are found from the signature. A call may accept a value, or raise a
PalmcoreError whose message is short; anything else fails the test, which lists every such case.
"""

import inspect
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from palmcore import PalmcoreError
from palmcore.checks import shown

LONGEST_MESSAGE = 600


class _NoArray:
    """Like a tensor on a graphics card."""

    def __array__(self, *args, **kwargs):
        raise RuntimeError("cannot be converted")


def wrong_values():
    """Return values that are wrong for most parameters. They are new each time, as some run out."""
    closed = io.BytesIO()
    closed.close()
    return [
        *(None, True, object(), int, len, ..., slice("a"), slice(0, 1, 0), _NoArray(), closed),
        *(0, -1, 2**31, 2**63, 10**5000, -(10**400), Fraction(10**400), 1j),
        *(0.5, -0.5, 1e300, 1e-320, float("nan"), float("inf")),
        *("", "text", "a\0b", "\ud800", "~nobody-here", "long " * 2000, "line\n" * 2000),
        *(b"", b"bytes", b"\xff" * 5000, memoryview(b"abcd")[::2], Path("gone"), io.StringIO("a")),
        *([], [[]], [None], [None, None], ["a", "b"], [[1, 2], [3]], [[[], {}]], [0.5] * 5000),
        *((1, 2), (1e300, float("nan")), {}, {"a": 1}, {1, 2}, iter([1, 2]), range(3)),
        *(np.array(1.5), np.array(["a", "b"]), np.array([None, 1]), np.zeros(2, "M8[s]")),
        *(np.zeros(0), np.zeros((0, 3)), np.zeros((3, 0)), np.zeros((2, 0, 0)), np.ones(3)),
        *(np.ones((3, 3)), np.ones((2, 3, 3)), np.ones((2,) * 5), np.zeros(2, "i4,i4")),
    ]


def spoiled(good):
    """Return near misses of a good array, list or text."""
    if isinstance(good, str | bytes):
        return [good[:-1], good + good, [good]]
    if isinstance(good, list | tuple):
        return [good[:1], good[1:], [good], *([*good[:-1], wrong] for wrong in wrong_values())]
    if not isinstance(good, np.ndarray) or good.ndim == 0:
        return []
    near = [good[:0], good[:1], good[1:], good[..., 1:], good.T, good[None], good.ravel()]
    near += [good.astype(kind) for kind in (object, str)]
    if good.dtype.kind in "buif":
        near += [good + 1j, good * np.nan, good + np.inf, good * 1e300, np.zeros_like(good)]
    return near


# Numbers stay small or absurd, because one in between may be a valid request for hours of work.
_SCALARS = st.none() | st.booleans() | st.integers(-3, 9) | st.text(max_size=4) | st.binary()
_SCALARS |= st.floats(-9, 9) | st.sampled_from([np.nan, -np.inf, 1e308, 2**64])
_ARRAYS = hnp.arrays(hnp.scalar_dtypes(), hnp.array_shapes(min_dims=0, min_side=0, max_side=3))
WRONG = st.recursive(
    _SCALARS | _ARRAYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


@dataclass
class Call:
    function: Callable
    args: tuple
    kwargs: dict

    def __str__(self):
        return getattr(self.function, "__qualname__", type(self.function).__name__)

    def places(self):
        """Return each argument's position or keyword, with its good value."""
        signature = inspect.signature(self.function)
        given = signature.bind(*self.args, **self.kwargs).arguments
        optional = {
            name: parameter.default
            for name, parameter in signature.parameters.items()
            if name not in given and parameter.default is not parameter.empty
        }
        return dict(enumerate(self.args)) | optional | self.kwargs

    def run(self, changes):
        args = [changes.get(at, value) for at, value in enumerate(self.args)]
        named = {name: value for name, value in changes.items() if isinstance(name, str)}
        result = self.function(*args, **self.kwargs | named)
        if isinstance(result, Iterator):
            list(result)

    def fault(self, changes):
        """Return what is wrong with the outcome of the changed call, if anything is."""
        try:
            self.run(changes)
            return None
        except PalmcoreError as error:
            if len(str(error)) <= LONGEST_MESSAGE:
                return None
            outcome = f"a message of {len(str(error))} characters"
        except Exception as error:
            outcome = f"{type(error).__name__}: {str(error)[:100]}"
        return f"{self} with { ({at: shown(value) for at, value in changes.items()}) }: {outcome}"


def call(function, /, *args, **kwargs):
    """Describe a call that succeeds, and may be repeated."""
    return Call(function, args, kwargs)


def check_wrong_arguments(good, *, skip=(), examples=15):
    """Try every listed wrong value in each place not in `skip`, then seeded random ones."""
    good.run({})
    places = {place: value for place, value in good.places().items() if place not in skip}

    @settings(max_examples=examples, derandomize=True, database=None, deadline=None)
    @given(st.dictionaries(st.sampled_from(list(places)), WRONG, min_size=1, max_size=2))
    def check_random(changes):
        assert not (fault := good.fault(changes)), fault

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        faults = [
            fault
            for place, value in places.items()
            for wrong in (*wrong_values(), *spoiled(value))
            if (fault := good.fault({place: wrong}))
        ]
        assert not faults, "\n".join(faults)
        check_random()
