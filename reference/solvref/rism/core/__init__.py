"""Sites, fluids, closures and the susceptibility, shared by the RISM solvers."""
