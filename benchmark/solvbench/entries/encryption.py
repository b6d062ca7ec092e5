"""Encryption with a key that can be derived only from a task's labels.

Stored entries depend on every byte of the derivation, so it must never change. It uses only what
the task's hash covers: no flag or SMILES, which curation can change within a version.
"""

from collections.abc import Iterable

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from solvbench.errors import EntryError


def derive_key(task_hash: str, labels: Iterable[tuple[str, float]]) -> bytes:
    """Derive a task's key with HKDF-SHA256.

    Parameters
    ----------
    task_hash : str
        The task's public hash, which is the salt.
    labels : iterable of (str, float)
        Every ``pair_id`` of the task with its label, in sorted order.

    Returns
    -------
    bytes
        A key of 64 bytes, for AES-256-SIV.
    """
    # The key material is the labels themselves, because their SHA-256 is public.
    key_material = "".join(f"{pair_id}={label:z.6f};" for pair_id, label in labels)
    derivation = HKDF(SHA256(), 64, salt=task_hash.encode(), info=b"solvbench sealed rows")
    return derivation.derive(key_material.encode())


def encrypt_bytes(key: bytes, plaintext: bytes) -> bytes:
    """Encrypt with AES-SIV (RFC 5297), which is deterministic and needs no nonce.

    Parameters
    ----------
    key : bytes
        The result of `derive_key`.
    plaintext : bytes
        The content.

    Returns
    -------
    bytes
        The ciphertext, with its authentication tag.
    """
    return AESSIV(key).encrypt(plaintext, None)


def decrypt_bytes(key: bytes, ciphertext: bytes) -> bytes:
    """Authenticate and decrypt the result of `encrypt_bytes`.

    Parameters
    ----------
    key : bytes
        The result of `derive_key`.
    ciphertext : bytes
        The encrypted content.

    Returns
    -------
    bytes
        The plaintext.

    Raises
    ------
    EntryError
        If `ciphertext` was modified, or was encrypted with another key.
    """
    try:
        return AESSIV(key).decrypt(ciphertext, None)
    except InvalidTag, ValueError:
        raise EntryError(
            "the sealed rows were changed, or were not sealed for this version of the task"
        ) from None
