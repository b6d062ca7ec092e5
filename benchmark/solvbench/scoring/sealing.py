"""Encryption of a restricted task's predictions with the key of that task."""

import base64
from functools import lru_cache

import numpy as np

from solvbench.entries.encryption import decrypt_bytes, derive_key, encrypt_bytes
from solvbench.entries.entry import Sealed
from solvbench.errors import EntryError
from solvbench.tasks.task import Task

_STORED_DTYPE = np.dtype("<f8")


def seal_bytes(task: Task, plaintext: bytes) -> bytes:
    """Encrypt `plaintext`, so that only a holder of the labels of `task` can read it."""
    return encrypt_bytes(_derive_task_key(task), plaintext)


def unseal_bytes(task: Task, ciphertext: bytes) -> bytes:
    """Decrypt `ciphertext` with the key of `task`; raise `EntryError` if it was modified."""
    return decrypt_bytes(_derive_task_key(task), ciphertext)


def seal_values(task: Task, predicted: np.ndarray, sigma: np.ndarray | None) -> Sealed:
    """Encrypt predictions. The ciphertext's length does not depend on the abstentions.

    Parameters
    ----------
    task : Task
        The task whose labels give the key.
    predicted : ndarray of shape (run_count, test_row_count)
        The predictions in the task's order, with NaN for an abstention.
    sigma : ndarray of shape (run_count, test_row_count), or None
        Their standard deviations.

    Returns
    -------
    Sealed
    """
    values = predicted if sigma is None else np.concatenate([predicted, sigma])
    # NaN has many bit patterns, and equal values must give equal ciphertext.
    plaintext = np.where(np.isnan(values), np.nan, values).astype(_STORED_DTYPE).tobytes()
    encoded = base64.b64encode(seal_bytes(task, plaintext)).decode()
    return Sealed(cipher="AES-256-SIV", base64=encoded)


def unseal_values(
    task: Task, sealed: Sealed, run_count: int = 1
) -> tuple[np.ndarray, np.ndarray | None]:
    """Decrypt the result of `seal_values`.

    Parameters
    ----------
    task : Task
        The task whose labels give the key.
    sealed : Sealed
        The encrypted predictions.
    run_count : int
        The number of runs that they hold.

    Returns
    -------
    predicted : ndarray of shape (run_count * test_row_count,)
    sigma : ndarray of shape (run_count * test_row_count,), or None
    """
    plaintext = unseal_bytes(task, base64.b64decode(sealed.base64))
    row_count = run_count * len(task.scoring_arrays.observed)
    if len(plaintext) / _STORED_DTYPE.itemsize not in (row_count, 2 * row_count):
        raise EntryError(
            f"missing or extra rows: the sealed values do not match the {row_count} test rows"
        )
    columns = np.frombuffer(plaintext, _STORED_DTYPE).reshape(-1, row_count)
    return columns[0], columns[1] if len(columns) == 2 else None


@lru_cache(maxsize=16)
def _derive_task_key(task: Task) -> bytes:
    return derive_key(task.ref.hash, task.get_labels().to_numpy())
