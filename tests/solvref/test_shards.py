import os
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

from solvdata import WorkerError
from solvref.shards import ShardCache, Workers

BLOCKING_SCRIPT = """
import os, time
from solvref.shards import Workers

def print_pid_and_block(item):
    os.write(1, f"{os.getpid()}\\n".encode())
    time.sleep(600)

list(Workers(2).map(print_pid_and_block, {"first": 1, "second": 2}))
"""


def test_only_uncached_tables_are_computed():
    computed_items = []

    def compute_table(item):
        computed_items.append(item)
        return pd.DataFrame({"square": [item**2]})

    cache = ShardCache("squares", {})
    cache.compute_tables(compute_table, {"b": 2}, Workers())
    tables = cache.compute_tables(compute_table, {"a": 1, "b": 2, "c": 3}, Workers())
    assert pd.concat(tables)["square"].tolist() == [1, 4, 9]
    assert computed_items == [2, 1, 3]


@pytest.mark.slow
def test_a_worker_that_exits_raises_a_worker_error():
    with pytest.raises(WorkerError):
        list(Workers(2).map(os._exit, {"only": 1}))


@pytest.mark.slow
def test_workers_exit_when_their_parent_is_killed():
    def is_running(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    command = [sys.executable, "-c", BLOCKING_SCRIPT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
    deadline = time.monotonic() + 20
    while (survivors := list(filter(is_running, workers))) and time.monotonic() < deadline:
        time.sleep(0.1)
    for worker in survivors:
        worker.kill()
    assert survivors == []


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_returns_every_result():
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    items = {str(number): number for number in range(8)}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        workers = Workers(scheduler=cluster.scheduler_address)
        results = workers.map(lambda number: time.sleep(0.2) or -number, items)
        first_result = next(results)
        psutil.Process(cluster.workers[0].pid).kill()
        assert dict([first_result, *results]) == {key: -number for key, number in items.items()}
