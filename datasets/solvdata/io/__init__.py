"""Reading and writing tables: delimited text, Excel, SDF, SMILES lists and Parquet."""
