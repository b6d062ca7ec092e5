"""A drawing of a molecule, coloured by each atom's contribution to its free energy."""

from collections.abc import Mapping
from io import BytesIO

import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.image import imread
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

_CANVAS_SIZE = (1500, 1000)
# The colour scale extends past the largest contribution, so that atom labels stay legible.
_COLOUR_RANGE_FACTOR = 1.4


def draw_contributions(
    mol: Chem.Mol, contributions: pd.Series, solvent: str, conditions: Mapping[str, object]
) -> Figure:
    """Draw a molecule with its heavy atoms coloured and annotated.

    Parameters
    ----------
    mol : Mol
        The solute, with explicit hydrogens.
    contributions : Series
        The contribution of each heavy atom in kcal/mol, by atom index. ``attrs["constant"]`` is the
        remainder of ΔG.
    solvent : str
        The solvent, for the title.
    conditions : mapping
        Any ``temperature`` in K and ``solvent2``, for the title.

    Returns
    -------
    Figure
        The drawing, with a colour bar.
    """
    for atom in mol.GetAtoms():
        atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)  # enantiomers share their features
        if atom.GetIdx() in contributions.index:
            atom.SetDoubleProp("contribution", contribution := contributions[atom.GetIdx()])
            atom.SetProp("atomNote", f"{contribution:+.1f}")
    mol = Chem.RemoveHs(mol)
    limit = _COLOUR_RANGE_FACTOR * max(contributions.abs().max(), 0.1)
    colour_map = ScalarMappable(Normalize(-limit, limit), "RdBu_r")
    colours = {
        atom.GetIdx(): tuple(map(float, colour_map.to_rgba(atom.GetDoubleProp("contribution"))))
        for atom in mol.GetAtoms()
        if atom.HasProp("contribution")
    }
    canvas = rdMolDraw2D.MolDraw2DCairo(*_CANVAS_SIZE)
    options = canvas.drawOptions()
    options.useBWAtomPalette()
    options.maxFontSize, options.annotationFontScale, options.scaleBondWidth = 80, 0.7, True
    rdMolDraw2D.PrepareAndDrawMolecule(
        canvas, mol, highlightAtoms=list(colours), highlightAtomColors=colours, highlightBonds=[]
    )
    canvas.FinishDrawing()

    figure = Figure((7.5, 4.8), layout="constrained")
    axes = figure.add_subplot()
    axes.imshow(imread(BytesIO(canvas.GetDrawingText())))
    axes.set_axis_off()
    figure.colorbar(
        colour_map, ax=axes, label="share of ΔG with its hydrogens (kcal/mol)", shrink=0.8
    )
    constant, temperature = contributions.attrs["constant"], conditions.get("temperature")
    heading = f"From {conditions.get('solvent2') or 'the gas'} into {solvent}"
    heading += f" at {temperature} K" if temperature else ""
    constant_note = f", of which {constant:+.2f} is a constant" if constant else ""
    axes.set_title(
        f"{heading}\nΔG = {contributions.sum() + constant:.2f} kcal/mol{constant_note}",
        parse_math=False,
    )
    return figure
