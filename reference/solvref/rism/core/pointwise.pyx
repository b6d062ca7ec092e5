# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The loops over grid points. pointwise.pyi documents the functions that Python calls."""

from libc.math cimport INFINITY, cos, expm1, fabs, sin

from .lanes cimport DOUBLE_LANES, broadcast_double, cloned_void, doubles, sum_lanes

import numpy as np

cdef enum:
    CHUNK_SIZE = 256  # elements per pass, so that they stay in the L1 cache between loops


cdef inline double evaluate_kh_closure(double x) noexcept nogil:
    """Compute h from the exponent x = Ξ = γ − βu: e^Ξ − 1 up to Ξ = 0, and Ξ above."""
    # The C library's expm1 is not vectorised. This is the Taylor series at Ξ/256,
    # doubled eight times by e²ˣ − 1 = (eˣ − 1)(eˣ + 1).
    cdef double y = min(max(x, -40.0), 0.0) / 256
    cdef double e = 1 / 5040.0 + y * (1 / 40320.0 + y * (1 / 362880.0 + y * (1 / 3628800.0)))
    cdef int _
    e = 1 / 24.0 + y * (1 / 120.0 + y * (1 / 720.0 + y * e))
    e = y * (1 + y * (1 / 2.0 + y * (1 / 6.0 + y * e)))
    for _ in range(8):
        e = e * (e + 2)
    return x if x > 0 else -1.0 if x <= -40 else e


cdef inline double sum_exponential_series(double x, double order) noexcept nogil:
    """Compute Σ xⁱ/i! over i = 1…order: h at Ξ = x > 0 under PSE-n, or HNC if order is infinite."""
    if order == INFINITY:
        return expm1(x)
    cdef double result = 0
    cdef int i
    for i in range(<int>order, 0, -1):
        result = (1 + result) * x / i
    return result


cdef inline double compute_dot(const double* a, const double* b, int count) noexcept nogil:
    cdef doubles sums = broadcast_double(0)
    cdef double remainder = 0
    cdef int i
    for i in range(count // DOUBLE_LANES):
        sums += (<const doubles*>a)[i] * (<const doubles*>b)[i]
    for i in range(count // DOUBLE_LANES * DOUBLE_LANES, count):
        remainder += a[i] * b[i]
    return sum_lanes(&sums) + remainder


cdef cloned_void apply_closure_to_chunk(
    int count, const double* gamma, const double* potential, const double* weights,
    double threshold, double order, double* h, double* weighted_c, float* depletion,
    double* objective,
) noexcept nogil:
    cdef double[CHUNK_SIZE] weighted_negative_h
    cdef double x
    cdef int i
    for i in range(count):
        h[i] = evaluate_kh_closure(gamma[i] - potential[i])
        depletion[i] = <float>max(-h[i], 0.0)
    if threshold > 0:  # other closures differ from KH only where Ξ > 0, and there KH's h equals Ξ
        for i in range(count):
            x = h[i]
            if x > threshold:
                h[i] = sum_exponential_series(threshold, order) + x - threshold
            elif x > 0:
                h[i] = sum_exponential_series(x, order)
                depletion[i] = <float>-sum_exponential_series(x, order - 1)
    for i in range(count):
        weighted_c[i] = weights[i] * (h[i] - gamma[i])
        weighted_negative_h[i] = weights[i] * min(h[i], 0.0)
    objective[0] += (
        compute_dot(weights, weighted_c, count)
        - compute_dot(weighted_negative_h, weighted_negative_h, count) / 2
    )


def apply_closure(
    const double[::1] gamma,  # in
    const double[::1] potential,  # in
    const double[::1] weights,  # in
    double threshold,
    double order,
    double[::1] h,  # out
    double[::1] weighted_c,  # out
    float[::1] depletion,  # out
):
    cdef double objective = 0
    cdef Py_ssize_t i = 0
    with nogil:
        while i < gamma.shape[0]:
            apply_closure_to_chunk(
                min(CHUNK_SIZE, gamma.shape[0] - i), &gamma[i], &potential[i], &weights[i],
                threshold, order, &h[i], &weighted_c[i], &depletion[i], &objective,
            )
            i += CHUNK_SIZE
    return objective


cdef cloned_void compute_chunk_difference(
    int count, const double* h, const double* weighted_h, const double* weights, float* out,
    double* sums,
) noexcept nogil:
    cdef double[CHUNK_SIZE] difference, weighted_difference
    cdef int i
    for i in range(count):
        weighted_difference[i] = weighted_h[i] - weights[i] * h[i]
        difference[i] = weighted_difference[i] / weights[i]
        out[i] = <float>weighted_difference[i]
    sums[0] += compute_dot(difference, difference, count)
    sums[1] += compute_dot(weighted_difference, weighted_difference, count)


def compute_h_difference(
    const double[::1] h,  # in
    const double[::1] weighted_h,  # in
    const double[::1] weights,  # in
    float[::1] out,  # out
):
    cdef double[2] sums = [0, 0]
    cdef Py_ssize_t i = 0
    with nogil:
        while i < h.shape[0]:
            compute_chunk_difference(
                min(CHUNK_SIZE, h.shape[0] - i), &h[i], &weighted_h[i], &weights[i], &out[i], sums
            )
            i += CHUNK_SIZE
    return sums[0], sums[1]


cdef cloned_void add_step_elements(
    Py_ssize_t size, const double* gamma, const float* step, const double* weights,
    double step_length, double* out,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        out[i] = gamma[i] + step_length * step[i] / weights[i]


def add_weighted_step(
    const double[::1] gamma,  # in
    const float[::1] step,  # in
    const double[::1] weights,  # in
    double step_length,
    double[::1] out,  # out
):
    with nogil:
        add_step_elements(gamma.shape[0], &gamma[0], &step[0], &weights[0], step_length, &out[0])


def accumulate_cell_means(
    const float[:, ::1] source,  # in
    float[:, ::1] target,  # in (zeros) and out
):
    # In units of radius/(source_count × target_count), every cell edge is an integer.
    cdef long long source_count = source.shape[0], target_count = target.shape[0]
    cdef long long edge = 0, next_edge
    cdef Py_ssize_t j
    cdef const float* source_row
    cdef float* target_row
    cdef float overlap
    with nogil:
        while edge < source_count * target_count:
            source_row = &source[edge // target_count, 0]
            target_row = &target[edge // source_count, 0]
            next_edge = min(
                (edge // target_count + 1) * target_count,
                (edge // source_count + 1) * source_count,
            )
            overlap, edge = <float>(next_edge - edge) / source_count, next_edge
            for j in range(source.shape[1]):
                target_row[j] += overlap * source_row[j]


cdef cloned_void advance_sines(
    Py_ssize_t count, double* sines, double* increments, const double* chord_squares
) noexcept nogil:
    """Advance sin(kl) to the next k by Reinsch's recurrence, which is stable at small l Δk."""
    cdef Py_ssize_t i
    for i in range(count):
        increments[i] -= chord_squares[i] * sines[i]
        sines[i] += increments[i]


def accumulate_omega(
    const double[::1] distances,  # in
    const double[::1] coefficients,  # in
    const Py_ssize_t[::1] flat_indices,  # in
    double dk,
    double first_mode,
    double[:, :, ::1] omega,  # in (zeros) and out
):
    cdef Py_ssize_t pair_count = distances.shape[0], n = omega.shape[1], i, j, k
    cdef double[:, ::1] work = np.empty((3, pair_count + 1))
    cdef double* sines = &work[0, 0]
    cdef double* increments = &work[1, 0]
    cdef double* chord_squares = &work[2, 0]
    cdef double* out
    cdef double angle, inverse_k, chord
    with nogil:
        for i in range(pair_count):
            angle = distances[i] * dk
            chord = 2 * sin(angle / 2)
            sines[i] = coefficients[i] / angle * sin((first_mode + 0.5) * angle)
            increments[i] = coefficients[i] / angle * chord * cos(first_mode * angle)
            chord_squares[i] = chord * chord
        for k in range(omega.shape[0]):
            out, inverse_k = &omega[k, 0, 0], 1 / (first_mode + k + 0.5)
            for i in range(pair_count):
                out[flat_indices[i]] += sines[i]
            advance_sines(pair_count, sines, increments, chord_squares)
            for i in range(n):
                for j in range(i):
                    out[j * n + i] = out[i * n + j] = out[i * n + j] * inverse_k
                out[i * n + i] = 1 + 2 * out[i * n + i] * inverse_k


cdef inline double interpolate_table(const double[::1] table, double position) noexcept nogil:
    if position >= table.shape[0] - 1:
        return 0
    cdef Py_ssize_t i = <Py_ssize_t>position
    return table[i] + (position - i) * (table[i + 1] - table[i])


def multiply_bridge_factors(
    const double[:, ::1] distances,  # in
    const double[::1] core_radii,  # in
    const double[::1] table,  # in
    double table_step,
    const double[::1] r,  # in
    double[:, ::1] out,  # in (ones) and out
):
    cdef Py_ssize_t v, w, i
    cdef double distance, index_scale, factor, near_integral, far_integral
    with nogil:
        for v in range(distances.shape[0]):
            for w in range(distances.shape[1]):
                distance = distances[v, w]
                if distance == 0 or core_radii[w] == 0:
                    continue
                index_scale = 1 / (core_radii[w] * table_step)
                factor = core_radii[w] * core_radii[w] / (2 * distance)
                for i in range(r.shape[0]):
                    if (r[i] - distance) * index_scale >= table.shape[0]:
                        break
                    near_integral = interpolate_table(table, fabs(r[i] - distance) * index_scale)
                    far_integral = interpolate_table(table, (r[i] + distance) * index_scale)
                    out[v, i] *= 1 - factor * (near_integral - far_integral) / r[i]
