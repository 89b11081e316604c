"""`aissr convert`"""

import argparse
import signal
import sys
import time
from contextlib import AbstractContextManager, closing
from types import FrameType

from tqdm import tqdm

from ..engine.errors import AissrError, describe
from .converting import schedulers
from .formats import REPORT
from .options import Options, Tools, parser, read_options
from .plan import find_inputs
from .records import report
from .records.folder import OutputFolder
from .records.report import Entry
from .run import Batch, Job

LOG_SECONDS = 30  # between progress lines where they go to a file


def main(argv: list[str]) -> int:
    return convert(parser().parse_args(argv))


def convert(args: argparse.Namespace) -> int:
    started = time.monotonic()
    options = read_options(args)
    inputs = find_inputs(args.inputs, args.out)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _interrupt)
    with closing(OutputFolder(args.out, [i.path for i in inputs], args.overwrite)) as folder:
        batch = Batch(inputs, folder, options)
        try:
            jobs = batch.plan()
            for entry in batch.entries:
                _say(entry)
            if args.jobs != 1:  # so that no job is left with a slow file while the others idle
                jobs.sort(key=_size, reverse=True)
            if jobs:
                _run(batch, jobs, _scheduler(args, options, len(jobs)))
        finally:
            if entries := batch.entries:
                reported = _write_report(batch)
                left = len(inputs) - len(entries)
                rest = f", {left} left for the next run" if left else ""
                seconds = time.monotonic() - started
                where = f": {args.out / REPORT}" if reported else ""
                _print(f"{report.summary(entries)}{rest} in {seconds:.1f} s{where}")
    return int(any(entry.status == "failed" for entry in entries) or not reported)


def _write_report(batch: Batch) -> bool:
    try:
        batch.write_report()
    except (AissrError, OSError) as error:
        line = f"The results are kept, but the report is out of date: {describe(error)}"
        print(_printable(line), file=sys.stderr)
        return False
    return True


def _size(job: Job) -> int:
    try:
        return job.source.path.stat().st_size
    except OSError:  # which converting it will report
        return 0


def _scheduler(
    args: argparse.Namespace, options: Options, files: int
) -> AbstractContextManager[schedulers.Submit]:
    if args.scheduler:
        tools = Tools(args.python, args.blender, 1, args.timeout)
        return schedulers.cluster(options, tools, args.scheduler)
    cores = schedulers.cores()
    jobs = min(files, args.jobs or min(cores, schedulers.MOST_DEFAULT_JOBS))
    tools = Tools(args.python, args.blender, max(1, cores // jobs), args.timeout)
    return schedulers.local(options, tools, jobs)


def _run(
    batch: Batch, jobs: list[Job], scheduler: AbstractContextManager[schedulers.Submit]
) -> None:
    pause = 0.1 if sys.stderr.isatty() else LOG_SECONDS
    with (
        scheduler as submit,
        tqdm(total=len(jobs), unit="file", mininterval=pause, miniters=1, smoothing=0) as bar,
    ):
        for entry in batch.run(jobs, submit):
            _say(entry)
            bar.update()


def _say(entry: Entry) -> None:
    if entry.status == "failed":
        tqdm.write(_printable(f"{entry.input}: failed: {entry.message}"), sys.stderr)


def _print(line: str) -> None:
    print(_printable(line), flush=True)


def _printable(text: str) -> str:
    """A file's name may hold a terminal's control codes, or what the terminal cannot show."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """The first signal stops the batch. Later ones must not stop the writing of its report."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt
