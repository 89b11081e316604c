from pathlib import Path

import pytest
import torch

SAMPLES = Path(__file__).resolve().parents[3] / "shared" / "released" / "0.1"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """With such small shapes and networks, further threads mostly wait for each other."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(name, "1")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def samples():
    """Further files of the release, which are not in the repository."""
    if not SAMPLES.is_dir():
        pytest.skip("needs ../shared/released/0.1")
    return SAMPLES
