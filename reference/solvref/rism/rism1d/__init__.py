"""The 1D-RISM solver for solvents and solutes."""
