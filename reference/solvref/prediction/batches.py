"""Prediction of a table in batches, in threads or in worker processes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
from threadpoolctl import threadpool_limits

from solvdata.schema import TEMPERATURE

from .input_table import InputTable, ParsedRows
from .predictor import Predictor
from .pretrained import load_pretrained_predictor
from .properties import compute_properties

MAX_SOLUTES_PER_BATCH = 500
MAX_ROWS_PER_BATCH = 50_000
MAX_BATCHES_IN_THREADS = 6  # For so few, starting processes takes longer than it saves.
_MAX_THREAD_COUNT = 2  # Further threads would wait for the GIL.
_DEFAULT_MAX_PROCESS_COUNT = 8  # Each needs 0.5 GB.


def predict_batches(
    table: InputTable, predictor: Predictor | None, unit_factor: float, jobs: int | None
) -> Iterator[pd.DataFrame]:
    """Parse and predict a table batch by batch.

    Parameters
    ----------
    table : InputTable
        The user's rows.
    predictor : Predictor or None
        The model. None is the pretrained one, which each worker loads instead of receiving a copy.
    unit_factor : float
        The number of output energy units in 1 kcal/mol.
    jobs : int or None
        The maximum number of processes or threads.

    Returns
    -------
    iterator of DataFrame
        The output columns of each batch, indexed by row number, in any order.
    """
    batches = list(table.split_batches(MAX_SOLUTES_PER_BATCH, MAX_ROWS_PER_BATCH))
    if len(batches) > MAX_BATCHES_IN_THREADS:
        return _predict_in_processes(batches, predictor, unit_factor, jobs)
    return _predict_in_threads(batches, predictor or load_pretrained_predictor(), unit_factor, jobs)


def _predict_in_threads(
    batches: list[InputTable], predictor: Predictor, unit_factor: float, jobs: int | None
) -> Iterator[pd.DataFrame]:
    """Parse one batch in this thread while the networks run on others."""
    thread_count = min(jobs or _MAX_THREAD_COUNT, _MAX_THREAD_COUNT)
    predict_rows = partial(_predict_parsed_rows, predictor=predictor, unit_factor=unit_factor)
    with threadpool_limits(1), ThreadPoolExecutor(thread_count) as pool:
        yield from pool.map(predict_rows, (batch.parse(predictor.domain) for batch in batches))


def _predict_in_processes(
    batches: list[InputTable], predictor: Predictor | None, unit_factor: float, jobs: int | None
) -> Iterator[pd.DataFrame]:
    from joblib import cpu_count  # These imports are slow.

    from solvref.shards import Workers

    workers = Workers(min(len(batches) // 2, jobs or min(cpu_count(), _DEFAULT_MAX_PROCESS_COUNT)))
    predict_batch = partial(_predict_batch, predictor=predictor, unit_factor=unit_factor)
    batches_by_key = {str(index): batch for index, batch in enumerate(batches)}
    for _, output in workers.map(predict_batch, batches_by_key):
        yield output


def _predict_batch(
    batch: InputTable, predictor: Predictor | None, unit_factor: float
) -> pd.DataFrame:
    predictor = predictor or load_pretrained_predictor()
    return _predict_parsed_rows(batch.parse(predictor.domain), predictor, unit_factor)


def _predict_parsed_rows(
    parsed_rows: ParsedRows, predictor: Predictor, unit_factor: float
) -> pd.DataFrame:
    rows, errors = parsed_rows
    properties = compute_properties(rows[errors.isna()], predictor, unit_factor)
    return rows[[TEMPERATURE.name]].join(properties).assign(error=errors)
