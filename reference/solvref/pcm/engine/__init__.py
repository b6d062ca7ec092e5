"""A density-fitted self-consistent field on PySCF's integrals; docs/pcm.md gives the reasons."""
