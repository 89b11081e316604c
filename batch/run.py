"""A batch: decide what each file needs, have it converted, and keep what comes back."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from queue import Empty, SimpleQueue
from typing import Any

from ..engine.errors import AissrError, describe
from .converting.converter import Outcome
from .converting.schedulers import Submit
from .errors import SetupError
from .formats import INPUTS, PAGE, REPORT
from .options import Options
from .plan import Input, choose_names, fold
from .records import report
from .records.folder import OutputFolder
from .records.recipe import recipe
from .records.report import Entry
from .records.stamps import unchanged

REPORT_SECONDS = 10  # between rewrites of the report during a batch


@dataclass(frozen=True)
class Job:
    source: Input
    name: str  # of its outputs, without a suffix and relative to the folder


class Batch:
    def __init__(self, inputs: list[Input], folder: OutputFolder, options: Options) -> None:
        self._inputs, self._folder, self._options = inputs, folder, options
        self._recipe = recipe(options)
        self._entries: dict[Input, Entry] = {}
        self._reported = time.monotonic()
        folder.check_free([REPORT, PAGE] if options.preview else [REPORT])
        reserved = {PurePosixPath(REPORT).stem: None} if "json" in options.formats else {}
        readable = [source for source in inputs if source.path.suffix.lower() in INPUTS]
        self._names = choose_names(readable, {**self._owners(readable), **reserved})

    @property
    def entries(self) -> list[Entry]:
        """The files that have been dealt with, in the inputs' order."""
        return [self._entries[source] for source in self._inputs if source in self._entries]

    def plan(self) -> list[Job]:
        """The jobs that are left after what is up to date or cannot be written."""
        jobs = []
        for source in self._inputs:
            job = Job(source, self._names.get(source, ""))
            try:
                if entry := self._up_to_date(job):
                    self._entries[source] = entry
                    continue
                if job.name:
                    self._folder.check_free(self._outputs(job))
                jobs.append(job)
            except (AissrError, OSError) as error:
                self._entries[source] = Entry(str(source.given), "failed", describe(error))
        return jobs

    def run(self, jobs: list[Job], submit: Submit) -> Iterator[Entry]:
        finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
        waiting = {}
        for job in jobs:
            future = submit(job.source.path, PurePosixPath(job.name).name)
            waiting[future] = job
            future.add_done_callback(finished.put)
        while waiting:
            try:
                future = finished.get(timeout=0.2)  # on Windows, Ctrl-C cannot end a wait
            except Empty:
                continue
            job = waiting.pop(future)
            self._entries[job.source] = entry = self._keep(job, _outcome(future))
            if time.monotonic() > self._reported + REPORT_SECONDS:
                with suppress(AissrError, OSError):  # only the last one matters
                    self.write_report()
            yield entry

    def write_report(self) -> None:
        files = {REPORT: report.report(self.entries)}
        if self._options.preview:
            files[PAGE] = report.page(self.entries)
        self._folder.write(files)
        self._reported = time.monotonic()

    def _owners(self, inputs: list[Input]) -> dict[str, Path | None]:
        """Who holds each folded name of an earlier run. None is an input that has gone.

        Its name passes to a file with its content, and is free once its outputs are deleted.
        """
        heirs = defaultdict(list)
        for source in inputs:
            for name in source.names():
                heirs[name].append(source.path)
        owners: dict[str, Path | None] = {}
        for name, path in self._folder.owners().items():
            if path.exists():
                owners[fold(name)] = path
                continue
            record = self._folder.recall(name)
            suffixes = self._options.suffixes + (record["suffixes"] if record else [])
            if any(self._folder.has(name + suffix) for suffix in suffixes):
                moved = (heir for heir in heirs[name] if record and _made_from(heir, record))
                owners[fold(name)] = next(moved, None)
        return owners

    def _outputs(self, job: Job, written: Iterable[str] = ()) -> list[str]:
        """Of the suffixes that were `written`, those count that go with a file that is wanted."""
        wanted = self._options.suffixes
        beside = [suffix for suffix in written if suffix.startswith(tuple(f"{s}." for s in wanted))]
        return [job.name + suffix for suffix in wanted + beside]

    def _up_to_date(self, job: Job) -> Entry | None:
        record, path = self._folder.recall(job.name), job.source.path
        if not (
            record
            and record["recipe"] == self._recipe
            and set(self._options.suffixes) <= set(record["suffixes"])
            and all(map(self._folder.has, self._outputs(job, record["suffixes"])))
            and _made_from(path, record)
            and _unchanged(path.parent, record.get("looks", {}))
        ):
            return None
        given, outputs = str(job.source.given), self._outputs(job, record["suffixes"])
        edited = [f"kept the edited {file}" for file in outputs if not self._folder.is_ours(file)]
        if edited and self._folder.overwrite:
            return None
        self._folder.claim(job.name, path)
        message = "; ".join(filter(None, [record["message"], *edited]))
        return Entry(given, "skipped", message, **record["figures"], outputs=outputs)

    def _keep(self, job: Job, outcome: Outcome) -> Entry:
        given, seconds = str(job.source.given), round(outcome.seconds, 3)
        if not outcome.files:
            return Entry(given, "failed", outcome.message, seconds=seconds)
        record = {
            "recipe": self._recipe,
            "suffixes": list(outcome.files),
            "source": outcome.source,
            "needs": outcome.needs,
            "looks": outcome.looks,
            "figures": outcome.figures,
            "message": outcome.message,
        }
        files = {job.name + suffix: content for suffix, content in outcome.files.items()}
        try:
            self._folder.remember(job.name, job.source.path, None)
            self._folder.write(files)
            self._folder.remember(job.name, job.source.path, record)
        except (AissrError, OSError) as error:
            return Entry(given, "failed", describe(error), seconds=seconds)
        figures = outcome.figures
        return Entry(given, "done", outcome.message, **figures, seconds=seconds, outputs=[*files])


def _made_from(path: Path, record: dict[str, Any]) -> bool:
    """Whether the file and those that it needs are as they were for that result."""
    return _unchanged(path.parent, {path.name: record["source"], **record["needs"]})


def _unchanged(folder: Path, stamps: dict[str, Any]) -> bool:
    try:
        return all(unchanged(folder / name, old) for name, old in stamps.items())
    except OSError:  # which converting it will report
        return False


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except SetupError:
        raise
    except CancelledError as error:
        raise SetupError(
            "the cluster was lost, or dropped the work: run again to carry on"
        ) from error
    except Exception as error:  # such as a worker that has died
        return Outcome(describe(error))
