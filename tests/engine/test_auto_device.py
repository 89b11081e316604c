"""The choice of device, with stand-ins for a GPU."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import aissr
from aissr.engine import auto_device, pipeline, timing, trial, worker
from aissr.engine.settings import Settings
from aissr.engine.timing import Choice, verdict

ON_CPU = {"seconds": 1.0, "fit": 0.99, "parts": 6}
QUICKER = Choice("cuda", "the GPU is quicker")
without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs CUDA to fail")


@pytest.fixture(autouse=True)
def a_gpu_is_there(monkeypatch, tmp_path):
    monkeypatch.setattr(auto_device, "choose_device", lambda: torch.device("cuda"))
    monkeypatch.setattr(auto_device, "device_name", lambda _: "Card")
    monkeypatch.setattr(auto_device, "memory_file", lambda: tmp_path / "aissr" / "devices.json")
    monkeypatch.setattr(auto_device, "_choices", {})


@pytest.fixture
def trials(monkeypatch):
    """Each finds the GPU quicker."""
    made = []
    monkeypatch.setattr(auto_device, "compare", lambda *args: made.append(args[:3]) or QUICKER)
    return made


def in_a_new_process(method="refined"):
    auto_device._choices.clear()
    return auto_device.choose(method)


@pytest.mark.parametrize(
    ("on_gpu", "device", "words"),
    [
        ({"seconds": 0.5, "fit": 0.98}, "cuda", "quicker (0.50 s against 1.00 s)"),
        ({"seconds": 2.0}, "cpu", "slower (2.00 s against 1.00 s)"),
        ({"seconds": 0.5, "fit": 0.5}, "cpu", "disagrees"),
        ({"seconds": 0.5, "fit": float("nan")}, "cpu", "disagrees"),
        ({"seconds": 0.5, "parts": 12}, "cpu", "12 parts at 99% against 6"),
    ],
)
def test_the_gpu_must_be_quicker_and_agree(on_gpu, device, words):
    choice = verdict("cuda", ON_CPU, ON_CPU | on_gpu)
    assert choice.device == device and words in choice.reason


def test_each_method_and_card_is_measured_once(trials, monkeypatch):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(auto_device.choose, ["refined"] * 4)) == {QUICKER}
    assert in_a_new_process() == QUICKER and len(trials) == 1
    in_a_new_process("cuboids")
    monkeypatch.setattr(auto_device, "device_name", lambda _: "New card")
    in_a_new_process()
    assert [method for method, *_ in trials] == ["refined", "cuboids", "refined"]


def test_a_damaged_or_unwritable_memory_does_no_harm(trials, tmp_path):
    (tmp_path / "aissr").touch()
    assert in_a_new_process() == QUICKER
    (tmp_path / "aissr").unlink()
    in_a_new_process()
    auto_device.memory_file().write_text("[1")
    assert in_a_new_process() == in_a_new_process() == QUICKER and len(trials) == 3
    file = auto_device.memory_file()
    file.write_text(file.read_text().replace('"cuda"', '"gpu"'))
    assert in_a_new_process() == QUICKER


def test_a_named_device_or_a_machine_without_a_gpu_measures_nothing(trials, monkeypatch):
    pipeline.warm_up(Settings(device="cpu"))
    monkeypatch.setattr(auto_device, "choose_device", lambda: torch.device("cpu"))
    assert in_a_new_process() == Choice("cpu") and not trials


@without_gpu
def test_a_gpu_that_fails_its_trial_is_not_used_and_the_panel_is_told_why(monkeypatch):
    assert aissr.abstract(*trial.chair(), method="network").parts
    monkeypatch.setattr(auto_device, "compare", None)
    assert "failed on a test shape" in in_a_new_process("network").reason
    description = worker.describe(Settings(method="network"))
    assert description["device"] == "CPU" and "cannot use cuda" in description["reason"]


def test_a_cancelled_or_fruitless_trial_is_not_remembered(monkeypatch):
    def cancel():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        timing.compare("network", "cuda", 1, cancel)
    monkeypatch.setattr(timing, "WARM_UP_SECONDS", 0)
    assert "could not be measured" in in_a_new_process().reason
    assert not auto_device.memory_file().exists()


def test_the_cpu_takes_over_from_a_gpu_that_fails_later(trials, monkeypatch):
    tried, run = [], pipeline._run

    def out_of_memory(*args):
        tried.append(args[-1].device)
        if tried[-1] == "cuda":
            raise RuntimeError("CUDA out of memory")
        return run(*args)

    monkeypatch.setattr(pipeline, "_run", out_of_memory)
    for _ in range(2):
        assert aissr.abstract(*trial.chair(), method="network").parts
    assert tried == ["cuda", "cpu", "cpu"]
    assert "out of memory" in auto_device.choose("network").reason
    assert in_a_new_process("network") == QUICKER
    with pytest.raises(RuntimeError):
        pipeline.run(*trial.chair(), Settings(device="cuda"))


def test_batches_are_measured_apart(monkeypatch):
    sizes = []
    monkeypatch.setattr(auto_device, "compare", lambda *a: sizes.append(a[2]) or Choice("cpu"))
    assert len(aissr.abstract_many([trial.chair()] * 2, method="network")) == 2
    assert sizes == [pipeline.TRIAL_BATCH]
