"""The protocol, with a real child process."""

import sys

import pytest

from aissr.engine.ipc.child import Child, Crash, Fault, Refusal, python_command

SERVICE = """
import os, sys, time
from aissr.engine.errors import AissrError
from aissr.engine.ipc import server

def add(a, b): return a + b
def refuse(): raise AissrError("not this one")
def fail(): print("机"); import no_such_module
def crash(): print("last words"); os._exit(3)
def hang(): time.sleep(600)
def work():
    while True:
        server.report(0.5, "half")
        time.sleep(0.01)

sys.modules["aissr.service"] = sys.modules["__main__"]
server.main(sys.argv[2:])
"""


@pytest.fixture
def child(tmp_path):
    (tmp_path / "scratch").mkdir()
    child = Child([sys.executable, "-c", SERVICE], "service", tmp_path / "scratch")
    yield child
    child.kill()


def call(child, function, **arguments):
    child.send(function, **arguments)
    return child.wait(60)


def test_the_launcher_reaches_the_packages_modules():
    child = Child(python_command(), "engine.errors")
    assert call(child, "last_line", text="table\n机") == "机"
    child.kill()
    assert not child.alive and not child.folder.exists()


def test_the_child_outlasts_a_refusal_and_a_cancel(child):
    with pytest.raises(Refusal, match="not this one"):
        call(child, "refuse")
    child.send("work")
    while not child.progress:
        assert not child.poll()
    assert (child.progress, child.text) == (0.5, "half")
    child.cancel()
    assert child.wait(60) is None
    assert call(child, "add", a=1, b=2) == 3


def test_a_fault_stops_the_child_and_keeps_its_log(child):
    with pytest.raises(Fault) as fault:
        call(child, "fail")
    assert fault.value.missing == "no_such_module" and not child.alive
    assert "机" in child.log and "Traceback" in child.log


def test_a_crash_gives_its_code_and_last_line(child):
    with pytest.raises(Crash) as crash:
        call(child, "crash")
    assert (crash.value.code, crash.value.last_line) == (3, "last words")


def test_a_call_that_hangs_is_killed_at_the_timeout(child):
    child.send("hang")
    with pytest.raises(TimeoutError):
        child.wait(0.05)
    assert not child.alive


def test_a_child_whose_stdin_closes_clears_up_and_ends_even_in_a_hang(child, tmp_path):
    child.send("hang")
    child.release()
    assert child.process.wait(60) == 0
    assert not child.folder.exists() and not (tmp_path / "scratch").exists()
