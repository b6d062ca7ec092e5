from .array_types import Array, Float32Array, IndexArray

def apply_closure(
    gamma: Array,
    potential: Array,
    weights: Array,
    threshold: float,
    order: float,
    h: Array,
    weighted_c: Array,
    depletion: Float32Array,
) -> float:
    """Apply a closure to flat arrays of one length.

    Parameters
    ----------
    gamma, potential, weights : ndarray
        γ, βu and the weights.
    threshold, order : float
        As in `ClosureRule`.
    h, weighted_c, depletion : ndarray
        Outputs: h, weights·(h − γ) and 1 − ∂h/∂γ.

    Returns
    -------
    float
        Σ weights² (h − γ − ½h²Θ(−h)).
    """

def compute_h_difference(
    h: Array, weighted_h: Array, weights: Array, out: Float32Array
) -> tuple[float, float]:
    """Subtract the closure's h from the RISM equation's, on flat arrays of one length.

    Parameters
    ----------
    h, weighted_h, weights : ndarray
        The closure's h, the equation's weighted h, and the weights.
    out : ndarray of float32
        Output: weighted_h − weights·h.

    Returns
    -------
    tuple of float
        The sums of squares of out/weights and of out.
    """

def add_weighted_step(
    gamma: Array, step: Float32Array, weights: Array, step_length: float, out: Array
) -> None:
    """Add a multiple of a Newton step to γ, on flat arrays of one length.

    Parameters
    ----------
    gamma, step, weights : ndarray
        γ, the weighted step and the weights.
    step_length : float
        The multiple.
    out : ndarray
        Output: γ + step_length·step/weights.
    """

def accumulate_cell_means(source: Float32Array, target: Float32Array) -> None:
    """Average each column over the cells of another grid with the same radius.

    Parameters
    ----------
    source : ndarray of shape (source_point_count, column_count)
        The values.
    target : ndarray of shape (target_point_count, column_count)
        Zeros on input, and the means on output.
    """

def accumulate_omega(
    distances: Array,
    coefficients: Array,
    flat_indices: IndexArray,
    dk: float,
    first_mode: float,
    omega: Array,
) -> None:
    """Compute ω̂: the identity, plus coefficient·sin(kl)/(kl) for each site pair.

    Parameters
    ----------
    distances, coefficients, flat_indices : ndarray of shape (pair_count,)
        Each pair's distance l in Å, its coefficient, and its index in the lower triangle of ω̂.
    dk : float
        The spacing of the wavenumbers in 1/Å.
    first_mode : float
        The first wavenumber is (first_mode + ½)dk.
    omega : ndarray of shape (mode_count, class_count, class_count)
        Zeros on input, and the symmetric ω̂ on output.
    """

def multiply_bridge_factors(
    distances: Array, core_radii: Array, table: Array, table_step: float, r: Array, out: Array
) -> None:
    """Multiply out[v] by the spherical mean of exp(−(core_radii[w]/s)¹²) for each site w ≠ v.

    Parameters
    ----------
    distances : ndarray of shape (class_count, site_count)
        The intramolecular distances in Å; a pair with 0 is skipped.
    core_radii : ndarray of shape (site_count,)
        The distances in Å at which the repulsion with the solute's site is kT.
    table : ndarray
        table[i] is ∫ s (1 − exp(−s⁻¹²)) ds from i × table_step to infinity.
    table_step : float
        The spacing of the table.
    r : ndarray of shape (point_count,)
        Ascending distances in Å.
    out : ndarray of shape (class_count, point_count)
        Ones on input, and the products on output.
    """
