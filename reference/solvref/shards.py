"""Run a long computation in resumable shards, on local cores or on a Dask cluster."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from solvdata.cache import Cache
from solvdata.errors import InvalidInputError, WorkerError
from solvdata.io import parquet

from .extras import require_packages

CONNECTION_TIMEOUT = 10  # s


def _call_single_threaded[Item, Result](
    function: Callable[[Item], Result], key: str, item: Item
) -> tuple[str, Result]:
    # One thread fixes the order of every sum, so results do not depend on the number of workers.
    with threadpool_limits(1):
        return key, function(item)


@dataclass(frozen=True, slots=True)
class Workers:
    """The processes that run a computation.

    Attributes
    ----------
    jobs : int
        The number of local processes. With 1, the calling process does the work.
    scheduler : str, optional
        The address of a Dask scheduler, whose cluster is used instead.
    """

    jobs: int = 1
    scheduler: str | None = None

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Mapping[str, Item]
    ) -> Iterator[tuple[str, Result]]:
        """Apply a function to each item. Local workers exit if the calling process is killed.

        Parameters
        ----------
        function : callable
            Takes one item.
        items : mapping of str to object
            The items by key, in the order in which they are started.

        Yields
        ------
        key : str
            An item's key, in order of completion.
        result : object
            What `function` returned for it.

        Raises
        ------
        WorkerError
            If a local process is killed, or an item repeatedly kills a cluster's workers.
        """
        if self.scheduler:
            yield from self._map_on_cluster(function, items)
        else:
            yield from self._map_locally(function, items)

    def _map_locally[Item, Result](
        self, function: Callable[[Item], Result], items: Mapping[str, Item]
    ) -> Iterator[tuple[str, Result]]:
        # These imports are slow, and most commands never reach them.
        from joblib import Parallel, delayed, parallel_config
        from joblib.externals.loky.process_executor import TerminatedWorkerError

        from solvbench.evaluation.processes import start_parent_watchdog

        # Between two items, joblib replaces a worker whose memory has grown, and warns about it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        with parallel_config(
            "loky",
            inner_max_num_threads=1,
            initializer=start_parent_watchdog,
            initargs=(os.getpid(),),
        ):
            parallel = Parallel(self.jobs, return_as="generator_unordered", batch_size=1)
        call = delayed(_call_single_threaded)
        try:
            yield from parallel(call(function, key, item) for key, item in items.items())
        except TerminatedWorkerError:
            raise WorkerError(
                f"One of {self.jobs} worker processes died, perhaps for lack of memory. "
                "Try fewer jobs."
            ) from None

    def _map_on_cluster[Item, Result](
        self, function: Callable[[Item], Result], items: Mapping[str, Item]
    ) -> Iterator[tuple[str, Result]]:
        require_packages("cluster", "distributed")
        from distributed import Client, KilledWorker, as_completed

        try:
            client = Client(self.scheduler, set_as_default=False, timeout=CONNECTION_TIMEOUT)
        except (OSError, ValueError) as error:
            raise InvalidInputError(
                f"No Dask scheduler answers at {self.scheduler}: {error}"
            ) from None
        with client:
            futures = as_completed(
                [
                    client.submit(
                        _call_single_threaded, function, key, item, pure=False, priority=-index
                    )
                    for index, (key, item) in enumerate(items.items())
                ],
                loop=client.loop,
            )
            try:
                # If a worker dies with a completed item, result() waits for its recomputation.
                for future in futures:
                    yield future.result()
            except KilledWorker as error:
                raise WorkerError(f"An item killed the cluster's workers: {error}") from None


class ShardCache(Cache[pd.DataFrame]):
    """A cache with one table for each item of a computation.

    Parameters
    ----------
    name : str
        The subdirectory of the cache directory.
    protocol : mapping
        Everything that determines the tables, apart from their keys. It must be JSON-serialisable.
    """

    def __init__(self, name: str, protocol: Mapping[str, Any]) -> None:
        super().__init__(name, protocol, ".parquet", parquet.read_parquet, parquet.write_parquet)

    def compute_tables[Item](
        self,
        function: Callable[[Item], pd.DataFrame],
        items: Mapping[str, Item],
        workers: Workers,
        advance: Callable[[], None] = lambda: None,
    ) -> list[pd.DataFrame]:
        """Read the cached tables, and compute and cache the others.

        Only the calling process writes, so a cluster's workers need no shared file system.

        Parameters
        ----------
        function : callable
            Computes the table of one item.
        items : mapping of str to object
            The items, by cache key.
        workers : Workers
            The processes that call `function`.
        advance : callable
            Called without arguments once for each table, to report progress.

        Returns
        -------
        list of DataFrame
            The tables, in the order of `items`.
        """
        tables = {key: table for key in items if (table := self.get(key)) is not None}
        for _ in tables:
            advance()
        missing_items = {key: item for key, item in items.items() if key not in tables}
        for key, table in workers.map(function, missing_items):
            self.put(key, table)
            tables[key] = table
            advance()
        return [tables[key] for key in items]
