"""The location and the manifest of the tables that ship with the package."""

import json
from pathlib import Path
from typing import Any

TABLES_DIRECTORY = Path(__file__).parent / "tables"
MANIFEST_FILENAME = "manifest.json"

# What curation counted and hashed, under the keys "rdkit", "datasets" and "tasks".
MANIFEST: dict[str, Any] = json.loads((TABLES_DIRECTORY / MANIFEST_FILENAME).read_bytes())
RDKIT_VERSION: str = MANIFEST["rdkit"]  # the version that wrote the stored SMILES
