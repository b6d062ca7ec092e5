"""Fitting each liquid's density curve with the Chebyshev series that `solvdata` evaluates.

Only a curve's shape is stored. The table's density at 298 K sets its scale.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import chemicals
import numpy as np
import pandas as pd
from chemicals import critical, dippr, iapws
from numpy.polynomial import Chebyshev
from rdkit import Chem
from thermo import VolumeLiquid

from solvdata.constants import ROOM_TEMPERATURE

from .compounds import Compound
from .estimators import estimate_critical_temperature
from .measured import DENSITY_FITS

_SUPERCOOLING = 30.0  # K below the melting point
_DEFAULT_REDUCED_MELTING_POINT = 0.35  # Tm/Tc
# T/Tc at which thermo's fits to equations of state end. Estimated curves end there too.
_FIT_LIMIT = 0.9
_RACKETT_Z = 0.265  # reproduces the measured curves without bias
_MAX_CRITICAL_TEMPERATURE = 1000.0  # K; higher values, such as triolein's 1640, are artefacts
_SERIES_TOLERANCE = 1e-4  # in ln ρ
_TEST_TEMPERATURE = 373.15  # K


class _Correlation(NamedTuple):
    density: Callable[[float], float]  # of the temperature in K, in any unit
    min_temperature: float  # K
    critical_temperature: float  # K
    source: str
    max_reduced_temperature: float = 0.99

    def compute_log_density(self, temperatures: np.ndarray) -> np.ndarray:
        """Compute ln ρ, extrapolated linearly below `min_temperature`."""
        start = self.min_temperature
        log_density = np.log([self.density(kelvin) for kelvin in np.maximum(temperatures, start)])
        slope = np.log(self.density(start + 1) / self.density(start))
        return np.asarray(log_density + slope * np.minimum(temperatures - start, 0))


def build_density_curves(
    compounds: Sequence[Compound], melting_points: pd.Series
) -> tuple[pd.DataFrame, dict[str, object]]:
    """Fit each solvent's measured density curve, or else Rackett's equation.

    Parameters
    ----------
    compounds : sequence of Compound
        The solvents.
    melting_points : Series
        Their melting points in K, with NaN where unknown.

    Returns
    -------
    columns : DataFrame
        The solvent table's columns for the curve, with the index of `melting_points`.
    errors : dict
        The errors of Rackett's equation in percent, on the solvents with a measured curve, for
        tabulated and for estimated critical temperatures.
    """
    measured = [_find_correlation(compound) for compound in compounds]
    tabulated_tc = np.array([_look_up_critical_temperature(compound) for compound in compounds])
    molecules = [Chem.MolFromSmiles(compound.smiles) for compound in compounds]
    training_tc = np.where([compound.is_training for compound in compounds], tabulated_tc, np.nan)
    estimated_tc = estimate_critical_temperature(molecules, training_tc).values
    fallbacks = [
        _build_rackett(estimate, ", with an estimated critical temperature")
        if np.isnan(tabulated)
        else _build_rackett(tabulated)
        for tabulated, estimate in zip(tabulated_tc, estimated_tc, strict=True)
    ]
    rows = [
        _fit_series(correlation or fallback, melting_point)
        for correlation, fallback, melting_point in zip(
            measured, fallbacks, melting_points, strict=True
        )
    ]
    errors: dict[str, object] = {
        "tabulated_tc": _compute_rackett_errors(measured, tabulated_tc),
        "estimated_tc": _compute_rackett_errors(measured, estimated_tc),
    }
    return pd.DataFrame(rows, melting_points.index), errors


@cache
def _load_chemsep() -> dict[str, _Correlation]:
    """Load the ChemSep databank's equations of DIPPR's form 105, by CAS number."""
    path = next((Path(chemicals.__file__).parent / "Misc").glob("ChemSep*.xml"))
    correlations = {}
    for compound in ElementTree.parse(path).iter("compound"):
        terms = {
            element.tag: float(element.attrib["value"])
            for element in compound.iterfind("LiquidDensity/*")
        }
        if terms.get("eqno") != 105:
            continue
        equation = partial(dippr.EQ105, **{name: terms[name] for name in "ABCD"})
        for cas in compound.iterfind("CAS"):
            correlations[cas.attrib["value"]] = _Correlation(
                equation, terms["Tmin"], terms["C"], "ChemSep equation"
            )
    return correlations


def _compute_molar_density(volume: VolumeLiquid, method: str, temperature: float) -> float:
    return float(1 / volume.calculate(temperature, method))


def _find_correlation(compound: Compound) -> _Correlation | None:
    """Find a correlation of measured densities; for a mixture of isomers, the first isomer's."""
    if compound.smiles == "O":
        return _Correlation(iapws.iapws95_rhol_sat, 235.0, iapws.iapws95_Tc, "IAPWS-95")
    for cas in compound.isomer_cas_numbers[0]:
        volume = VolumeLiquid(CASRN=cas, MW=1.0)
        if method := next((name for name in DENSITY_FITS if name in volume.all_methods), None):
            start, end = volume.T_limits[method]
            density = partial(_compute_molar_density, volume, method)
            if "HEOS" in method:
                return _Correlation(
                    density, start, end / _FIT_LIMIT, DENSITY_FITS[method], _FIT_LIMIT
                )
            return _Correlation(density, start, end, DENSITY_FITS[method])
        if cas in _load_chemsep():
            return _load_chemsep()[cas]
    return None


def _build_rackett(critical_temperature: float, source_suffix: str = "") -> _Correlation:
    def compute_density(temperature: float) -> float:
        return float(_RACKETT_Z ** -((1 - temperature / critical_temperature) ** (2 / 7)))

    source = f"estimated: Rackett's equation{source_suffix}"
    return _Correlation(compute_density, 0.0, critical_temperature, source, _FIT_LIMIT)


def _look_up_critical_temperature(compound: Compound) -> float:
    """Return the tabulated value in K, or NaN. Group contribution methods are excluded."""
    values = (
        critical.Tc(cas, method=method)
        for cas in compound.isomer_cas_numbers[0]
        for method in critical.Tc_methods(cas)
        if method not in ("JOBACK", "WILSON_JASPERSON")
    )
    return next((value for value in values if value < _MAX_CRITICAL_TEMPERATURE), np.nan)


def _fit_series(correlation: _Correlation, melting_point: float) -> dict[str, object]:
    """Fit the shortest series within `_SERIES_TOLERANCE`, and return the table's cells."""
    tc = round(correlation.critical_temperature, 1)
    if np.isnan(melting_point):
        melting_point = _DEFAULT_REDUCED_MELTING_POINT * tc
    # The table describes the supercooled liquid of a solid, so the range always includes 298 K.
    min_temperature = round(min(melting_point - _SUPERCOOLING, ROOM_TEMPERATURE - 10))
    max_temperature = int(correlation.max_reduced_temperature * tc)
    x = np.linspace(np.cbrt(1 - max_temperature / tc), np.cbrt(1 - min_temperature / tc), 200)
    log_reference = correlation.compute_log_density(np.array([ROOM_TEMPERATURE]))
    target = correlation.compute_log_density(tc * (1 - x**3)) - log_reference
    fits = (Chebyshev.fit(x, target, degree) for degree in count(1))
    series = next(fit for fit in fits if np.abs(fit(x) - target).max() < _SERIES_TOLERANCE)
    return {
        "critical_temperature": tc,
        "lowest_temperature": float(min_temperature),
        "highest_temperature": float(max_temperature),
        "density_curve": series.coef.round(8),
        "density_curve_source": correlation.source,
    }


def _compute_rackett_errors(
    correlations: Sequence[_Correlation | None], critical_temperatures: np.ndarray
) -> dict[str, object]:
    """Summarise the errors of Rackett's equation against the measured curves, in percent."""
    temperatures = np.array([ROOM_TEMPERATURE, ROOM_TEMPERATURE + 1, _TEST_TEMPERATURE])
    errors = []
    for correlation, tc in zip(correlations, critical_temperatures, strict=True):
        if (
            correlation
            and min(correlation.critical_temperature, tc) * _FIT_LIMIT > _TEST_TEMPERATURE
        ):
            expected = correlation.compute_log_density(temperatures)
            predicted = _build_rackett(tc).compute_log_density(temperatures)
            _, slope_error, log_error = (predicted - predicted[0]) - (expected - expected[0])
            errors.append((np.expm1(log_error), slope_error / (expected[1] - expected[0])))
    median, p90 = np.quantile(100 * np.abs(errors), [0.5, 0.9], axis=0).round(2).tolist()
    return {
        "tested_on": len(errors),
        "density_at_373": {"median_percent": median[0], "p90_percent": p90[0]},
        "expansivity_at_298": {"median_percent": median[1], "p90_percent": p90[1]},
    }
