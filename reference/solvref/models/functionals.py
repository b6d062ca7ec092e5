"""The untrained free energy functionals of 1D-RISM."""

from solvref.featurisers import RismFreeEnergy

from .base import UntrainedModel


class RismHnc(UntrainedModel):
    """The hypernetted-chain functional."""

    description = "1D-RISM's hypernetted-chain functional on the KH solution, untrained."
    featuriser, feature_name = RismFreeEnergy("hnc"), "rism_hnc"


class RismKh(UntrainedModel):
    """The Kovalenko–Hirata functional."""

    description = "1D-RISM's Kovalenko–Hirata functional, untrained."
    featuriser, feature_name = RismFreeEnergy("kh"), "rism_kh"


class RismGf(UntrainedModel):
    """The Gaussian-fluctuation functional."""

    description = "1D-RISM's Gaussian-fluctuation functional on the KH solution, untrained."
    featuriser, feature_name = RismFreeEnergy("gf"), "rism_gf"


class RismHncb(UntrainedModel):
    """The hypernetted-chain functional with the repulsive bridge correction."""

    description = "1D-RISM's HNC functional with the repulsive bridge correction, untrained."
    featuriser, feature_name = RismFreeEnergy("hncb"), "rism_hncb"
