"""`aissr train`, as a user runs it."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
import trimesh
from filelock import FileLock
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import aissr
from aissr.cli import main
from aissr.engine.methods.network.model import Config
from aissr.engine.methods.weights import SHIPPED, load_network
from aissr.training import options
from aissr.training.journal import Journal

TINY = "--points=64 --parts=5 --semantics=2 --features=8 --width=4 --group=4".split()  # noqa: SIM905
SHORT = ["--batch=4", "--samples=8", "--device=cpu"]


def command(out, *flags, data="procedural", steps=8):
    return ["train", str(data), f"--out={out}", f"--steps={steps}", *TINY, *SHORT, *flags]


def log(folder):
    return np.genfromtxt(folder / "log.csv", delimiter=",", names=True, ndmin=1)


def same_weights(a, b):
    a, b = load_file(a / "aissr.safetensors"), load_file(b / "aissr.safetensors")
    return all(torch.equal(a[name], b[name]) for name in a)


def board(folder):
    return EventAccumulator(str(folder / "tensorboard")).Reload()


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Exactness needs the same number of threads here and in a child."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def unbroken(tmp_path):
    assert main(command(tmp_path / "unbroken")) == 0
    return tmp_path / "unbroken"


def child(script, args, launcher=()):
    code = f"import os, sys, aissr.cli\n{script}\nsys.exit(aissr.cli.main())"
    line = [*launcher, sys.executable, "-c", code, *args]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    return subprocess.run(line, env=environment, capture_output=True, text=True, timeout=600)


def test_a_killed_run_resumes_exactly(tmp_path, unbroken):
    die_at_step_5 = """
from aissr.training.journal import Journal
record = Journal.record
def fatal(self, step, figures):
    record(self, step, figures)
    if step == 5:
        self.board.flush()
        os._exit(9)
Journal.record = fatal"""
    out = tmp_path / "killed"
    assert child(die_at_step_5, command(out, "--save-every=3", "--workers=1")).returncode == 9
    assert len(log(out)) == 5 and not same_weights(out, unbroken)
    time.sleep(1)  # TensorBoard orders its files by the second in which they were opened
    assert main(command(out)) == 0
    assert same_weights(out, unbroken)
    assert (out / "log.csv").read_text() == (unbroken / "log.csv").read_text()
    assert [event.step for event in board(out).Scalars("train/loss")] == [*range(1, 9)]


def test_the_time_limit_saves_and_stops_and_the_run_goes_on_exactly(tmp_path, unbroken, capsys):
    assert main(command(tmp_path, "--minutes=0")) == 0
    assert "at step 1 of 8" in capsys.readouterr().out
    assert main(command(tmp_path)) == 0
    assert same_weights(tmp_path, unbroken)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_before_it_stops(tmp_path, monkeypatch, capsys, number):
    def signal_at_step_1(journal, step, figures):
        if step == 1:
            signal.raise_signal(number)

    monkeypatch.setattr(Journal, "record", signal_at_step_1)
    assert main(command(tmp_path)) == 130
    assert "at step 2 of 8" in capsys.readouterr().out
    assert load_network(tmp_path / "aissr.safetensors").config.parts == 5


def test_another_seed_gives_other_weights(tmp_path, unbroken):
    main(command(tmp_path, "--seed=1"))
    assert not same_weights(tmp_path, unbroken)


def test_torchrun_keeps_two_processes_in_step_on_different_shapes(tmp_path):
    """Both stop when only one of them is out of time, and then resume."""
    script = f"""
import torch
from aissr.training.trainer import Trainer
from aissr.training.run import Run
backward, carry_out, rank = Trainer._backward, Run.carry_out, os.environ["RANK"]
def spy(self, examples):
    torch.save(examples["points"], {str(tmp_path)!r} + f"/points{{rank}}")
    return backward(self, examples)
def twice(self, trainer):
    carry_out(Run(self.folder, 0 if rank == "1" else 99, 200, 0, []), trainer)
    assert trainer.step == 1
    trainer.accelerator.wait_for_everyone()
    carry_out(self, trainer)
    torch.save(list(trainer.network.parameters()), {str(tmp_path)!r} + f"/weights{{rank}}")
Trainer._backward, Run.carry_out = spy, twice"""
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--no-python"]
    torchrun += ["--local-addr=127.0.0.1", "--nproc-per-node=2"]
    result = child(script, command(tmp_path), torchrun)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("at step 8 of 8") == 1
    assert log(tmp_path)["step"].tolist() == [*range(1, 9)]
    points, weights = (
        [torch.load(tmp_path / f"{name}{rank}") for rank in "01"] for name in ("points", "weights")
    )
    assert len(points[0]) == len(points[1]) == 2 and not torch.equal(*points)
    assert all(map(torch.equal, *weights))


def test_a_user_trains_on_a_folder_sees_curves_and_pictures_and_uses_the_file(tmp_path):
    (meshes := tmp_path / "meshes").mkdir()
    for i in range(1, 4):
        (box := trimesh.creation.box((i, 1, 2))).export(meshes / f"{i}.obj")
    flags = [f"--out={tmp_path}", "--epochs=4", f"--validate={meshes}", *TINY, *SHORT]
    assert main(["train", str(meshes), *flags]) == 0
    assert len(log(tmp_path)) == 3
    events = board(tmp_path)
    curve = [event.value for event in events.Scalars("train/reconstruction")]
    assert curve == pytest.approx(log(tmp_path)["reconstruction"], rel=1e-4)
    assert 0 < events.Scalars("validation/chamfer")[0].value < 1
    picture = events.Images("outputs")[0]
    assert picture.width / picture.height == 5 / 4
    weights = str(tmp_path / "aissr.safetensors")
    result = aissr.abstract(box.vertices, box.faces, method="network", weights=weights)
    assert len(result.parts) <= 5 and len(result.kinds) <= 2


def test_fine_tuning_starts_from_the_shipped_weights(tmp_path):
    flags = [f"--out={tmp_path}", "--init=shipped", "--steps=1", *SHORT]
    assert main(["train", "procedural", *flags]) == 0
    tuned, shipped = load_network(tmp_path / "aissr.safetensors"), load_network(SHIPPED)
    assert tuned.config == shipped.config
    change = (tuned.heads.parts - shipped.heads.parts).abs().median().item()
    assert change == pytest.approx(log(tmp_path)["learning_rate"][0], rel=0.1)  # Adam's first step


def test_a_collapse_is_reported_while_the_run_goes_on(tmp_path, caplog):
    flags = ["--recipe=paper", "--set=compactness=100", "--set=learning_rate=0.3"]
    assert main(command(tmp_path, *flags, steps=25)) == 0
    assert "Collapse at step" in caplog.text
    assert len(log(tmp_path)) == 25


def parsed(*flags):
    return options.parser().parse_args(["procedural", "--out=unused", *flags])


def test_the_defaults_are_the_papers_sizes():
    args = parsed()
    assert options.first_network(args).config == Config(2048, 16, 6, 192, encoder="pointnet++")
    assert (args.batch, args.samples) == (112, 256)


@pytest.mark.parametrize("name", options.LOSSES + options.MECHANISMS)
def test_each_ablation_switches_off_one_thing(name):
    def settings(*flags):
        args = parsed(*TINY, *flags)
        return vars(options.first_network(args).config) | vars(options.recipe(args, Config()))

    assert settings(f"--without={name}") == settings() | {name.replace("-", "_"): 0} != settings()


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--set=speed=1", "--set takes one of hausdorff"),
        ("--set=clip=much", "needs a number"),
        ("--set=clip=-1", "clip must be a number from 0 up"),
        ("--set=augment=3", "augment must be true or false"),
        ("--parts=0", "parts must be a whole number from 1 to 128"),
        ("--init=shipped", "--init fixes the network: points cannot be set"),
        ("--validate=nowhere", "nowhere does not exist"),
    ],
)
def test_a_wrong_call_names_its_cause_and_writes_nothing(tmp_path, capsys, flag, cause):
    assert main(command(tmp_path / "out", flag)) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_run_that_is_there_is_never_overwritten(unbroken, capsys):
    weights = (unbroken / "aissr.safetensors").read_bytes()

    def refused(*flags, **changes):
        assert main(command(unbroken, *flags, **changes)) == 2
        assert (unbroken / "aissr.safetensors").read_bytes() == weights
        assert len(log(unbroken)) == 8
        return capsys.readouterr().err

    assert "steps was 8 and is now 9" in refused(steps=9)
    assert "data was" in refused(data="procedural:5")
    with FileLock(unbroken / ".lock"):
        assert "another run is writing" in refused()
    (unbroken / "checkpoint.safetensors").write_bytes(b"damaged")
    assert "cannot resume from" in refused()
    (unbroken / "checkpoint.safetensors").unlink()
    assert "exists: choose another --out" in refused()
