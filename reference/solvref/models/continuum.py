"""The untrained continuum models, at B3LYP/6-31G*, from the stored table."""

from solvref.featurisers import PcmComponents

from .base import UntrainedModel


class _ContinuumModel(UntrainedModel):
    feature_name = "free_energy"


class Cpcm(_ContinuumModel):
    """The electrostatic free energy of C-PCM."""

    description = "C-PCM at B3LYP/6-31G*: electrostatics alone, untrained."
    featuriser = PcmComponents("cpcm")


class CpcmHalf(_ContinuumModel):
    """The electrostatic free energy of C-PCM, with the dielectric factor (ε − 1)/(ε + 0.5)."""

    description = "C-PCM with x = 0.5 at B3LYP/6-31G*: electrostatics alone, untrained."
    featuriser = PcmComponents("cpcm-0.5")


class IefPcm(_ContinuumModel):
    """The electrostatic free energy of IEF-PCM."""

    description = "IEF-PCM at B3LYP/6-31G*: electrostatics alone, untrained."
    featuriser = PcmComponents("iefpcm")


class Smd(_ContinuumModel):
    """The free energy of SMD: electrostatics and a fitted non-electrostatic term."""

    description = "SMD at B3LYP/6-31G*, with its published parameters."
    outside_data = ("SMD's authors fitted its parameters to MNSol, so its test rows too",)
    featuriser = PcmComponents("smd")
