import pytest
from accelerate.state import AcceleratorState


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """The cache of sampled shapes, and Accelerate's one state for a process, start afresh."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    AcceleratorState._reset_state(reset_partial_state=True)
