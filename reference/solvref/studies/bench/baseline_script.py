"""Times the solver of whichever version of solvref it imports. `baseline` runs it as a script.

It reads the molecules as JSON from stdin and writes JSON to stdout. It must also run under older
releases, so it uses only the interface that the manual documents.
"""

import json
import sys
import time
from dataclasses import replace
from typing import Any

from solvref import rism


def _build_molecule(sites: list[list[Any]]) -> rism.Molecule:
    return rism.Molecule([rism.Site(*site) for site in sites])


def _solve_solvent(solvent: rism.Solvent) -> rism.SolvedSolvent:
    try:
        return rism.stabilise(solvent)
    except (
        rism.SpinodalError
    ):  # as in the stored tables, the largest solvents use the lowest factor
        return rism.solve_solvent(replace(solvent, attraction=-1))


def main() -> None:
    """Write the CPU seconds of the solvents and of the solutes, and each KH free energy."""
    seconds = {"solvents": 0.0, "solutes": 0.0}
    free_energies = []
    for system in json.load(sys.stdin):
        solvent = rism.Solvent(_build_molecule(system["solvent"]), **system["state"])
        solutes = list(map(_build_molecule, system["solutes"]))
        solvent_start = time.process_time()
        solved_solvent = _solve_solvent(solvent)
        solute_start = time.process_time()
        free_energies += [rism.solve(solute, solved_solvent).free_energy.kh for solute in solutes]
        seconds["solvents"] += solute_start - solvent_start
        seconds["solutes"] += time.process_time() - solute_start
    json.dump({"seconds": seconds, "kh": free_energies}, sys.stdout)


if __name__ == "__main__":
    main()
