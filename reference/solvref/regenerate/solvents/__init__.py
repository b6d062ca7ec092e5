"""Building the tables that `solvdata.solvents` reads. Requires the ``qm`` extra."""
