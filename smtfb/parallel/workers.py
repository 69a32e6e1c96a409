"""Where a map runs, and how the objects that it uses get there.

The same functions run on threads and on a cluster. On a cluster a function and its items are pickled, so a function
must not refer to more than it needs, and what it changes is lost unless it returns that. Two kinds of object are
sent by reference instead: a `Resident` is copied to each worker once, and an `AtHome` is never copied.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

from smtfb.extras import require
from smtfb.parallel.threads import ordered_map

Item = TypeVar("Item")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

ClusterAddress: TypeAlias = Any
"""A Dask scheduler's address or scheduler file, or a Dask client or cluster object."""


class Resident:
    """Each worker keeps its copy until the run ends, with whatever that copy caches.

    One that changes raises its `version`, and the copies catch up when a function or an item next refers to it. A
    reference from inside another resident does not count, since that is sent only once.
    """

    version = 0

    def changes_since(self, version: int) -> Any:
        raise NotImplementedError

    def catch_up(self, changes: Any) -> None:
        """Apply what the original's `changes_since` returned, up to and including its version."""
        raise NotImplementedError


class AtHome(Generic[Arguments, Result]):
    """A function that runs in the process that started the run, wherever it is called from."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self._function = function

    def __call__(self, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        return self._function(*arguments, **keywords)


class Workers:
    """The threads of this process. `Cluster` has the same methods, and overrides what it does otherwise."""

    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = jobs
        """Threads for the work that is not shared out."""
        self.homes: dict[Hashable, str] = {}
        """For each home that `map` has been given, the worker that holds its data."""

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        home: Callable[[Item], Hashable] | None = None,
        large: bool = False,
    ) -> Iterator[Result]:
        """As `ordered_map`. Items with the same `home` go to the same worker for as long as that lives.

        A `large` item is a map of its own: threads share one at a time, and a cluster's workers take one each.
        """
        return ordered_map(function, items, 1 if large else self.jobs)

    def on_each(self, function: Callable[[], Result]) -> dict[str, Result]:
        """Call it once on each worker, and give the results by worker."""
        return {"this process": function()}

    def own_copies(self, folder: Path) -> AbstractContextManager[None]:
        """Within the block, paths under `folder` mean a folder on each worker's own disk.

        Those folders are removed unless the block fails. `folder` itself is the caller's to remove.
        """
        return nullcontext()

    def __reduce__(self) -> tuple[Any, ...]:
        # A task has one of its worker's threads.
        return Workers, (1,)


def workers_of(jobs: int | None, cluster: ClusterAddress) -> AbstractContextManager[Workers]:
    """The workers that the options `--jobs` and `--cluster` ask for."""
    if cluster is None:
        return nullcontext(Workers(jobs))
    require("cluster", "--cluster")
    return import_module("smtfb.parallel.cluster").connected(cluster, jobs)  # type: ignore[no-any-return]
