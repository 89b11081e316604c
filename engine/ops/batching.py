"""Solve many shapes in step, so that one call of a kernel serves them all. This is for a GPU.

Each shape's search is written for that shape alone, and runs as a coroutine. It pauses at each
kernel. The like calls of all the paused searches are then joined into one batch of parts.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol, TypeVar

from greenlet import getcurrent, greenlet

Result = TypeVar("Result")


class Call(Protocol):
    """A kernel's arguments."""

    def key(self) -> Hashable:
        """Calls of one type with equal keys can be joined."""

    def run(self) -> Any: ...

    @staticmethod
    def run_all(calls: list[Any]) -> list[Any]: ...


class Search(greenlet):
    pass


def submit(call: Call) -> Any:
    """The call's result: at once, or within `run_batched` when its batch has run."""
    current = getcurrent()
    return current.parent.switch(call) if isinstance(current, Search) else call.run()


def run_batched(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    searches = [Search(job) for job in jobs]
    try:
        return _in_step(searches)
    finally:  # after an error, those that are paused would hold their tensors for good
        for search in filter(None, searches):
            search.throw()


def _in_step(searches: list[Search]) -> list[Any]:
    latest = {search: search.switch() for search in searches}  # its call, or in the end its result
    while paused := [search for search in searches if not search.dead]:
        groups = defaultdict(list)
        for search in paused:
            groups[type(latest[search]), latest[search].key()].append(search)
        # Only the largest group goes on, so that searches that have drifted apart meet again.
        (kind, _), group = max(groups.items(), key=lambda item: len(item[1]))
        calls = [latest[search] for search in group]
        results = kind.run_all(calls) if len(calls) > 1 else [calls[0].run()]
        for search, result in zip(group, results, strict=True):
            latest[search] = search.switch(result)
    return [latest[search] for search in searches]
