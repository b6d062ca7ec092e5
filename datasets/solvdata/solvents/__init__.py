"""The table of solvents: their properties, their densities at any temperature, and their names."""
