"""Physical constants (CODATA 2018), in the project's units: Å, kcal/mol, e and K."""

import math

AVOGADRO = 6.02214076e23  # per mole
KJ_PER_KCAL = 4.184
GAS_CONSTANT = 8.31446261815324 / (1000 * KJ_PER_KCAL)  # kcal/mol/K
BOHR = 0.529177210903  # Å
HARTREE = 627.5094740631  # kcal/mol
COULOMB = HARTREE * BOHR  # kcal Å/mol/e²; the Coulomb constant

ZERO_CELSIUS = 273.15  # K
ROOM_TEMPERATURE = 298.15  # K; the default temperature of a row
# RT ln 10 at room temperature, rounded to the five decimals used to convert the stored labels.
KCAL_PER_LOG_UNIT = round(GAS_CONSTANT * ROOM_TEMPERATURE * math.log(10), 5)

LEVEL_90, Z_90 = 0.9, 1.645  # 90% of a normal distribution lies within 1.645 sigma.

WATER, OCTANOL = "O", "CCCCCCCCO"  # as SMILES
