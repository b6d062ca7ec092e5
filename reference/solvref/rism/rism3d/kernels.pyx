# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The hot loops of 3D-RISM, in single precision and without the GIL. kernels.pyi documents them.

The inner loops have no data-dependent control flow, so the compiler vectorises them.
"""

from libc.math cimport ceil, floor, sqrt, sqrtf

import numpy as np

from solvref.rism.core.lanes cimport FLOAT_LANES, broadcast_float, floats, cloned_void

cdef extern from *:
    """
    #include <string.h>
    static inline float compute_power_of_two(int exponent) {
        int bits = (exponent + 127) << 23;
        float power;
        memcpy(&power, &bits, sizeof power);
        return power;
    }
    """
    float compute_power_of_two(int exponent) noexcept nogil

cdef enum:
    PARTIAL_SUM_COUNT = 16  # sums that are accumulated independently
    BLOCK_SIZE = 256  # values for each pass of the closure
    MOMENT_COUNT = 6


cdef inline float clip_below(float value, float limit) noexcept nogil:
    return limit if value < limit else value


cdef inline float clip_above(float value, float limit) noexcept nogil:
    return limit if value > limit else value


cdef inline float compute_expm1(float x) noexcept nogil:
    """e^x − 1 for −80 < x ≤ 0, with an absolute error under 1e-7."""
    cdef int power = <int>(x * <float>1.442695041 - <float>0.5)
    cdef float scale = compute_power_of_two(power), series
    x -= power * <float>0.693147181
    series = <float>(1.0 / 720) + x * <float>(1.0 / 5040)
    series = <float>(1.0 / 24) + x * (<float>(1.0 / 120) + x * series)
    series = <float>0.5 + x * (<float>(1.0 / 6) + x * series)
    return scale * (x + x * x * series) + (scale - <float>1)


cdef inline void close_block(
    float* gamma, const float* potential, float* depletion, int count, float threshold, int order,
    double* moments,
) noexcept nogil:
    cdef float h[BLOCK_SIZE]
    cdef float c[BLOCK_SIZE]
    cdef float negative_h[BLOCK_SIZE]
    cdef float excess[BLOCK_SIZE]
    cdef float term[BLOCK_SIZE]
    cdef floats sums[MOMENT_COUNT]
    cdef floats h_lanes, c_lanes, negative_lanes
    cdef float reciprocal, one = 1
    cdef int i, power
    # Clipping has a loop of its own. Otherwise GCC specialises the code after it, with branches.
    for i in range(count):
        excess[i] = clip_below(gamma[i] - potential[i], 0)
        negative_h[i] = clip_above(clip_below(gamma[i] - potential[i], -20), 0)
    for i in range(count):
        negative_h[i] = compute_expm1(negative_h[i])
        h[i] = negative_h[i] + excess[i]
        depletion[i] = -negative_h[i]
        term[i] = excess[i]
    if order > 1:
        for i in range(count):
            term[i] = clip_above(excess[i], threshold)
        for power in range(2, order + 1):
            reciprocal = one / power
            for i in range(count):
                depletion[i] -= term[i] * (excess[i] < threshold)
                term[i] *= clip_above(excess[i], threshold) * reciprocal
                h[i] += term[i]
    for i in range(count):
        c[i] = h[i] - gamma[i]
        gamma[i] = c[i]
    for i in range(count, BLOCK_SIZE):
        h[i] = c[i] = negative_h[i] = excess[i] = term[i] = 0
    for i in range(MOMENT_COUNT):
        sums[i] = broadcast_float(0)
    for i in range(BLOCK_SIZE // FLOAT_LANES):
        h_lanes, c_lanes = (<floats*>h)[i], (<floats*>c)[i]
        negative_lanes = (<floats*>negative_h)[i]
        sums[0] += c_lanes
        sums[1] += h_lanes
        sums[2] += h_lanes * c_lanes
        sums[3] += h_lanes * h_lanes
        sums[4] += negative_lanes * negative_lanes
        sums[5] += (<floats*>term)[i] * (<floats*>excess)[i]
    for i in range(MOMENT_COUNT * FLOAT_LANES):
        moments[i] += (<float*>sums)[i]


cdef cloned_void close_plane(
    float* gamma, const float* potential, float* depletion, Py_ssize_t count, float threshold,
    int order, double* moments,
) noexcept nogil:
    cdef double partial_sums[MOMENT_COUNT * FLOAT_LANES]
    cdef Py_ssize_t i, start = 0
    for i in range(MOMENT_COUNT * FLOAT_LANES):
        partial_sums[i] = 0
    while start < count:
        close_block(
            gamma + start, potential + start, depletion + start,
            min(<Py_ssize_t>BLOCK_SIZE, count - start), threshold, order, partial_sums,
        )
        start += BLOCK_SIZE
    for i in range(MOMENT_COUNT * FLOAT_LANES):
        moments[i // FLOAT_LANES] += partial_sums[i]
    moments[MOMENT_COUNT - 1] /= order + 1


def apply_closure(
    float[:, :, ::1] gamma, const float[:, :, ::1] potential, float[:, :, ::1] depletion,
    float threshold, int order,
):
    cdef Py_ssize_t plane
    moment_array = np.zeros((gamma.shape[0], MOMENT_COUNT))
    cdef double[:, ::1] moments = moment_array
    with nogil:
        for plane in range(gamma.shape[0]):
            close_plane(
                &gamma[plane, 0, 0], &potential[plane, 0, 0], &depletion[plane, 0, 0],
                gamma.shape[1] * gamma.shape[2], threshold, order, &moments[plane, 0],
            )
    return moment_array


cdef inline int round_up(int count) noexcept nogil:
    """The next multiple of the vector width, which spares a loop its scalar remainder."""
    return (count + FLOAT_LANES - 1) & -FLOAT_LANES


cdef inline void compute_softened_powers(
    const float* squares, int count, float cutoff_squared, float* repulsion, float* attraction
) noexcept nogil:
    """(r/cutoff)⁻¹² and (r/cutoff)⁻⁶, each less its cubic Taylor polynomial in r² at the cutoff."""
    cdef float power, x, reciprocal = <float>1 / cutoff_squared, one = 1
    cdef int i
    for i in range(count):
        power, x = cutoff_squared / squares[i], one - squares[i] * reciprocal
        power = power * power * power
        repulsion[i] = power * power - (one + x * (<float>6 + x * (<float>21 + x * <float>56)))
        attraction[i] = power - (one + x * (<float>3 + x * (<float>6 + x * <float>10)))


cdef inline void compute_screened_coulomb(
    const float* squares, int count, float* values
) noexcept nogil:
    """erfc(r)/r, by formula 7.1.26 of Abramowitz and Stegun."""
    cdef float r, x, series, one = 1
    cdef int i
    for i in range(count):
        r = sqrtf(squares[i])
        x = one / (one + <float>0.3275911 * r)
        series = <float>1.421413741 + x * (<float>-1.453152027 + x * <float>1.061405429)
        series = x * (<float>0.254829592 + x * (<float>-0.284496736 + x * series))
        values[i] = series * (compute_expm1(-squares[i]) + one) / r


cdef inline int find_chord(
    double half_length_squared, double centre, double spacing, int* first
) noexcept nogil:
    """Write the index of a chord's first grid point, and return the number of its points."""
    cdef double half_length = sqrt(max(half_length_squared, 0))
    first[0] = <int>ceil((centre - half_length) / spacing)
    return <int>floor((centre + half_length) / spacing) + 1 - first[0]


cdef cloned_void add_atom_to_plane(
    float* planes, Py_ssize_t site_stride, int site_count, int ny, int nz, const double* spacing,
    const double* position, double dx, double cutoff, double coulomb_cutoff,
    const float* coefficients, float* scratch, int scratch_length,
) noexcept nogil:
    cdef float* squares = scratch
    cdef float* repulsion = scratch + scratch_length
    cdef float* attraction = scratch + 2 * scratch_length
    cdef float* coulomb = scratch + 3 * scratch_length
    cdef float* row
    cdef const float* terms
    cdef float transverse, dz, z, step = spacing[2], cutoff_squared = cutoff * cutoff
    cdef int iy, first_row, first, count, inner_first, inner_count, site, i, start, stop
    cdef int row_count = find_chord(cutoff_squared - dx * dx, position[1], spacing[1], &first_row)
    for iy in range(first_row, first_row + row_count):
        transverse = dx * dx + (iy * spacing[1] - position[1]) ** 2
        count = round_up(find_chord(cutoff_squared - transverse, position[2], spacing[2], &first))
        dz = first * spacing[2] - position[2]
        for i in range(count + FLOAT_LANES):
            z = dz + i * step
            squares[i] = clip_above(clip_below(z * z + transverse, 0.01), cutoff_squared)
            coulomb[i] = 0
        compute_softened_powers(squares, count, cutoff_squared, repulsion, attraction)
        if transverse < coulomb_cutoff * coulomb_cutoff:
            inner_count = find_chord(
                coulomb_cutoff * coulomb_cutoff - transverse, position[2], spacing[2], &inner_first
            )
            i = inner_first - first
            compute_screened_coulomb(squares + i, round_up(inner_count), coulomb + i)
        for site in range(site_count):
            terms = coefficients + 3 * site
            row = planes + site * site_stride + ((iy % ny + ny) % ny) * nz + (first % nz + nz) % nz
            start, stop = 0, nz - (first % nz + nz) % nz
            while start < count:  # The row is periodic.
                add_terms(row, start, min(stop, count), terms, repulsion, attraction, coulomb)
                row, start, stop = row - nz, stop, stop + nz


cdef inline void add_terms(
    float* row, int start, int stop, const float* terms, const float* repulsion,
    const float* attraction, const float* coulomb,
) noexcept nogil:
    cdef floats a = broadcast_float(terms[0]), b = broadcast_float(terms[1]), q = broadcast_float(terms[2])
    cdef int i
    while start + FLOAT_LANES <= stop:
        (<floats*>(row + start))[0] += (
            a * (<floats*>(repulsion + start))[0]
            - b * (<floats*>(attraction + start))[0]
            + q * (<floats*>(coulomb + start))[0]
        )
        start += FLOAT_LANES
    for i in range(start, stop):
        row[i] += terms[0] * repulsion[i] - terms[1] * attraction[i] + terms[2] * coulomb[i]


def add_short_range_potential(
    float[:, :, :, ::1] potential, int start, int stop, const double[::1] spacing,
    const double[:, ::1] positions, const float[:, :, ::1] coefficients, double cutoff,
    double coulomb_cutoff,
):
    cdef int nx = potential.shape[1], ny = potential.shape[2], nz = potential.shape[3]
    cdef int plane, atom, image, scratch_length = round_up(<int>(2 * cutoff / spacing[2]) + 32)
    cdef double dx, length = nx * spacing[0]
    cdef float[::1] scratch = np.empty(4 * scratch_length, np.float32)
    with nogil:
        for plane in range(start, stop):
            for atom in range(positions.shape[0]):
                dx = plane * spacing[0] - positions[atom, 0]
                for image in range(
                    <int>ceil((dx - cutoff) / length), <int>floor((dx + cutoff) / length) + 1
                ):
                    add_atom_to_plane(
                        &potential[0, plane, 0, 0], <Py_ssize_t>nx * ny * nz, potential.shape[0],
                        ny, nz, &spacing[0], &positions[atom, 0], dx - image * length, cutoff,
                        coulomb_cutoff, &coefficients[atom, 0, 0], &scratch[0], scratch_length,
                    )


cdef inline int interpolate_row(
    const float* table, int entry_count, double transverse, double step_z, double limit,
    int row_length, float* matrices,
) noexcept nogil:
    """Interpolate the table cubically along k_z, in units of its step. Return the point count."""
    cdef double k
    cdef float x, w0, w1, w2, w3, value, one = 1, two = 2
    cdef const float* nodes
    cdef int iz, entry, index
    for iz in range(row_length):
        k = sqrt(transverse + (iz * step_z) ** 2)
        if k >= limit:
            return iz
        index = <int>k
        x, nodes = k - index, table + index * entry_count
        w0 = x * (x - one) * (x - two) * <float>(-1.0 / 6)
        w2 = (x + one) * x * (x - two) * <float>-0.5
        w3 = (x + one) * x * (x - one) * <float>(1.0 / 6)
        for entry in range(entry_count):
            # Differences from the nearest node keep the rounding error of the weights small.
            w1 = nodes[entry_count + entry]
            value = w1 + (
                w0 * (nodes[entry] - w1)
                + w2 * (nodes[2 * entry_count + entry] - w1)
                + w3 * (nodes[3 * entry_count + entry] - w1)
            )
            matrices[2 * (entry * row_length + iz)] = value
            matrices[2 * (entry * row_length + iz) + 1] = value
    return row_length


cdef cloned_void multiply_plane(
    const float* table, int output_count, int input_count, const double* steps, double limit,
    const float* source, float* target, int ix, int nx, int ny, int nz, float* matrices,
) noexcept nogil:
    cdef Py_ssize_t stride = 2 * <Py_ssize_t>nx * ny * nz, offset
    cdef int iy, count, mirror, x, y, output, column, i
    cdef const float* matrix
    cdef const float* source_row
    cdef float* target_row
    for iy in range(ny // 2 + 1):
        count = 2 * interpolate_row(
            table, output_count * input_count, (ix * steps[0]) ** 2 + (iy * steps[1]) ** 2,
            steps[2], limit, nz, matrices,
        )
        for mirror in range(4):  # ±k_x and ±k_y share |k|.
            x, y = nx - ix if mirror & 1 else ix, ny - iy if mirror & 2 else iy
            if (mirror & 1 and (x == nx or x == ix)) or (mirror & 2 and (y == ny or y == iy)):
                continue
            offset = 2 * (<Py_ssize_t>x * ny + y) * nz
            for output in range(output_count):
                target_row = target + output * stride + offset
                for i in range(2 * nz):
                    target_row[i] = 0
                for column in range(input_count):
                    matrix = matrices + 2 * (output * input_count + column) * nz
                    source_row = source + column * stride + offset
                    for i in range(count):
                        target_row[i] += matrix[i] * source_row[i]


def multiply_spectrum(
    const float[:, :, ::1] table, const double[::1] steps, double limit,
    const float complex[:, :, :, ::1] spectrum,
):
    cdef int nx = spectrum.shape[1], ny = spectrum.shape[2], nz = spectrum.shape[3], ix
    product_array = np.empty((table.shape[1], nx, ny, nz), np.complex64)
    cdef float complex[:, :, :, ::1] product = product_array
    cdef float[::1] matrices = np.empty(2 * table.shape[1] * table.shape[2] * nz, np.float32)
    limit = min(limit, table.shape[0] - 3)
    with nogil:
        for ix in range(nx // 2 + 1):
            multiply_plane(
                &table[0, 0, 0], table.shape[1], table.shape[2], &steps[0], limit,
                <const float*>&spectrum[0, 0, 0, 0], <float*>&product[0, 0, 0, 0], ix, nx, ny, nz,
                &matrices[0],
            )
    return product_array


cdef cloned_void sum_spectrum_products(
    const float* left, const float* right, Py_ssize_t row_count, Py_ssize_t row_length,
    bint has_nyquist, double* total,
) noexcept nogil:
    cdef double sums[PARTIAL_SUM_COUNT]
    cdef double unpaired = 0
    cdef Py_ssize_t i, lane, row, count = row_count * row_length
    for lane in range(PARTIAL_SUM_COUNT):
        sums[lane] = 0
    for row in range(count // PARTIAL_SUM_COUNT):
        for lane in range(PARTIAL_SUM_COUNT):
            i = row * PARTIAL_SUM_COUNT + lane
            sums[lane] += <double>left[i] * right[i]
    for i in range(count - count % PARTIAL_SUM_COUNT, count):
        sums[0] += <double>left[i] * right[i]
    # Every coefficient stands for its conjugate too, except at k_z = 0 and the Nyquist frequency.
    for row in range(row_count):
        i = row * row_length
        unpaired += <double>left[i] * right[i] + <double>left[i + 1] * right[i + 1]
        if has_nyquist:
            i += row_length - 2
            unpaired += <double>left[i] * right[i] + <double>left[i + 1] * right[i + 1]
    total[0] = -unpaired
    for lane in range(PARTIAL_SUM_COUNT):
        total[0] += 2 * sums[lane]


def compute_mean_products(
    const float complex[:, :, :, ::1] left, const float complex[:, :, :, ::1] right,
    bint has_nyquist,
):
    mean_array = np.empty(left.shape[0])
    cdef double[::1] means = mean_array
    cdef Py_ssize_t site
    with nogil:
        for site in range(left.shape[0]):
            sum_spectrum_products(
                <const float*>&left[site, 0, 0, 0], <const float*>&right[site, 0, 0, 0],
                left.shape[1] * left.shape[2], 2 * left.shape[3], has_nyquist, &means[site],
            )
    return mean_array
