import pytest

from palmcore._core import dense


@pytest.fixture(params=[False, True], ids=["plain", "folded"])
def folding(request):
    """Run the test with and without Winograd's product, which only some processors choose."""
    dense.force_folding(request.param)
    yield
    dense.force_folding(None)
