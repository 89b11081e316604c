import pytest

from aissr.engine.device import one_thread


@pytest.fixture(autouse=True)
def _one_thread():
    """As in the refiner. Its operations are too small to gain from more."""
    with one_thread():
        yield
