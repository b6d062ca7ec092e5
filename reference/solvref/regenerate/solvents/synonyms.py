"""Generating functional class names, such as "butyl chloride", and shorthand, such as "BuCl"."""

from collections.abc import Iterator
from itertools import permutations

from rdkit import Chem

# Each group's SMILES starts at its point of attachment. The values are (SMILES, symbols).
_GROUPS: dict[str, tuple[str, tuple[str, ...]]] = {
    "methyl": ("C", ("Me",)),
    "ethyl": ("CC", ("Et",)),
    "propyl": ("CCC", ("Pr", "n-Pr")),
    "isopropyl": ("C(C)C", ("i-Pr",)),
    "butyl": ("CCCC", ("Bu", "n-Bu")),
    "isobutyl": ("CC(C)C", ("i-Bu",)),
    "sec-butyl": ("C(C)CC", ("s-Bu",)),
    "tert-butyl": ("C(C)(C)C", ("t-Bu",)),
    "pentyl": ("CCCCC", ()),
    "isopentyl": ("CCC(C)C", ()),
    "hexyl": ("C" * 6, ()),
    "heptyl": ("C" * 7, ()),
    "octyl": ("C" * 8, ()),
    "nonyl": ("C" * 9, ()),
    "decyl": ("C" * 10, ()),
    "dodecyl": ("C" * 12, ()),
    "hexadecyl": ("C" * 16, ()),
    "cyclohexyl": ("C1CCCCC1", ("Cy",)),
    "phenyl": ("c1ccccc1", ("Ph",)),
    "benzyl": ("Cc1ccccc1", ("Bn",)),
}
# (SMILES, name, shorthand), as templates for one group. Cyanides have no shorthand, because BuCN
# usually denotes butyronitrile, not butyl cyanide.
_SINGLE_GROUP_TEMPLATES = [
    ("O{0}", "{} alcohol", "{}OH"),
    ("F{0}", "{} fluoride", "{}F"),
    ("Cl{0}", "{} chloride", "{}Cl"),
    ("Br{0}", "{} bromide", "{}Br"),
    ("I{0}", "{} iodide", "{}I"),
    ("N#C{0}", "{} cyanide", None),
    ("S{0}", "{} mercaptan", "{}SH"),
    ("N{0}", "{}amine", "{}NH2"),
    ("N({0}){0}", "di{}amine", "{}2NH"),
    ("N({0})({0}){0}", "tri{}amine", "{}3N"),
    ("CC(=O)O{0}", "{} acetate", "{}OAc"),
    ("O({0}){0}", "di{} ether", "{}2O"),
    ("S({0}){0}", "di{} sulfide", "{}2S"),
    ("O=C({0}){0}", "di{} ketone", "{}2CO"),
]
# (SMILES, name), as templates for two different groups.
_TWO_GROUP_TEMPLATES = [("O({}){}", "{} {} ether"), ("O=C({}){}", "{} {} ketone")]


def generate_class_names() -> Iterator[tuple[str, str]]:
    """Combine the common hydrocarbon groups with the common functional classes.

    Yields
    ------
    smiles : str
        RDKit's canonical SMILES.
    name : str
        A name or shorthand for it.
    """
    for group_name, (fragment, symbols) in _GROUPS.items():
        for smiles_template, name_template, shorthand_template in _SINGLE_GROUP_TEMPLATES:
            smiles = Chem.CanonSmiles(smiles_template.format(fragment))
            yield smiles, name_template.format(group_name)
            if shorthand_template:
                yield from ((smiles, shorthand_template.format(symbol)) for symbol in symbols)
    for group_names in permutations(_GROUPS, 2):
        fragments = [_GROUPS[name][0] for name in group_names]
        for smiles_template, name_template in _TWO_GROUP_TEMPLATES:
            smiles = Chem.CanonSmiles(smiles_template.format(*fragments))
            yield smiles, name_template.format(*group_names)
