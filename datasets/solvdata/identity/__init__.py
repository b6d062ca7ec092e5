"""Molecular identity: canonical SMILES, stereochemistry, groups and parents of salts."""
