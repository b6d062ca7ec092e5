# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The orthonormal DST-IV of many columns at once, each in one SIMD lane.

SciPy's DST takes ten times as long on the solver's short columns. The transform of N points is a
complex FFT of N/2 points, between two multiplications by twiddle factors.
"""

from libc.string cimport memcpy, memset

from solvref.rism.core.lanes cimport (
    DOUBLE_LANES, FLOAT_LANES, HAS_AVX512, align_pointer, broadcast_element, cloned_void,
    count_lanes, doubles, floats, lanes, offset_lanes, wide_doubles, wide_floats,
)

import numpy as np

cdef enum:  # the rows of a plan's table: three sets of cosines, each followed by its sines
    PRE_TWIDDLES = 0
    POST_TWIDDLES = 2
    ROOTS = 4
    ZEROS = 6


cdef inline void apply_twiddle(
    lanes* z, lanes* re, lanes* im, lanes* table, int half, int i
) noexcept nogil:
    """z ← (re + i im)(cos − i sin)."""
    cdef lanes cos = broadcast_element(table, i), sin = broadcast_element(table, half + i)
    z[0], z[1] = re[0] * cos + im[0] * sin, im[0] * cos - re[0] * sin


cdef inline void apply_butterflies(
    int p, lanes* z, int half, int length, lanes* roots
) noexcept nogil:
    """Apply a decimation-in-frequency pass of radix p to blocks of `length` complex numbers."""
    cdef int m = length // p, block_count = half // length, j, block, q, s
    cdef lanes[7] re, im, out_re, out_im
    cdef lanes a, b, c, d, cos, sin
    cdef lanes* x
    for block in range(block_count):
        for j in range(m):
            x = z + 2 * (block * length + j)
            for q in range(p):
                re[q] = x[2 * q * m]
                im[q] = x[2 * q * m + 1]
            if p == 2:
                out_re[0], out_im[0] = re[0] + re[1], im[0] + im[1]
                out_re[1], out_im[1] = re[0] - re[1], im[0] - im[1]
            elif p == 4:
                a, b, c, d = re[0] + re[2], im[0] + im[2], re[1] + re[3], im[1] + im[3]
                out_re[0], out_im[0], out_re[2], out_im[2] = a + c, b + d, a - c, b - d
                a, b, c, d = re[0] - re[2], im[0] - im[2], re[1] - re[3], im[1] - im[3]
                out_re[1], out_im[1], out_re[3], out_im[3] = a + d, b - c, a - d, b + c
            else:  # an odd prime: terms q and p − q share a cosine and a sine
                out_re[0], out_im[0] = re[0], im[0]
                for q in range(1, p // 2 + 1):
                    re[q], re[p - q] = re[q] + re[p - q], re[q] - re[p - q]
                    im[q], im[p - q] = im[q] + im[p - q], im[q] - im[p - q]
                    out_re[0] += re[q]
                    out_im[0] += im[q]
                for s in range(1, p // 2 + 1):
                    cos = broadcast_element(roots, s * (half // p))
                    sin = broadcast_element(roots, half + s * (half // p))
                    a, b = re[0] + cos * re[1], im[0] + cos * im[1]
                    c, d = sin * re[p - 1], sin * im[p - 1]
                    for q in range(2, p // 2 + 1):
                        cos = broadcast_element(roots, q * s % p * (half // p))
                        sin = broadcast_element(roots, half + q * s % p * (half // p))
                        a, b = a + cos * re[q], b + cos * im[q]
                        c, d = c + sin * re[p - q], d + sin * im[p - q]
                    out_re[s], out_im[s], out_re[p - s], out_im[p - s] = a + d, b - c, a - d, b + c
            x[0], x[1] = out_re[0], out_im[0]
            if j == 0:
                for s in range(1, p):
                    x[2 * s * m], x[2 * s * m + 1] = out_re[s], out_im[s]
            else:
                for s in range(1, p):
                    apply_twiddle(
                        x + 2 * s * m, &out_re[s], &out_im[s], roots, half, j * s * block_count
                    )


cdef cloned_void transform_lanes(
    Plan plan,
    const lanes* table,
    const lanes* x,  # in: `input_count` rows, `stride` scalars apart; the rest are zero
    int input_count,
    lanes* out,  # out: the first `output_count` rows; may be x
    int output_count,
    Py_ssize_t stride,
    lanes* z,  # workspace for one column of lanes
) noexcept nogil:
    cdef int points = plan.points, half = points // 2, length = half, i, p, odd_row
    cdef lanes* zeros = offset_lanes(table, ZEROS * half)
    cdef lanes* re
    cdef lanes* im
    cdef lanes[2] pair
    cdef lanes* roots = offset_lanes(table, ROOTS * half)
    cdef const int* output_order = &plan.output_order[0]
    for i in range(half):
        odd_row = points - 1 - 2 * i
        re = offset_lanes(x, odd_row * stride) if odd_row < input_count else zeros
        im = offset_lanes(x, 2 * i * stride) if 2 * i < input_count else zeros
        apply_twiddle(z + 2 * i, re, im, offset_lanes(table, PRE_TWIDDLES * half), half, i)
    for i in range(plan.pass_count):
        p = plan.radices[i]
        # With a constant radix, the compiler unrolls the butterfly into registers.
        if p == 4:
            apply_butterflies(4, z, half, length, roots)
        elif p == 2:
            apply_butterflies(2, z, half, length, roots)
        elif p == 3:
            apply_butterflies(3, z, half, length, roots)
        elif p == 5:
            apply_butterflies(5, z, half, length, roots)
        else:
            apply_butterflies(7, z, half, length, roots)
        length //= p
    for i in range(half):
        apply_twiddle(
            &pair[0], z + 2 * output_order[i], z + 2 * output_order[i] + 1,
            offset_lanes(table, POST_TWIDDLES * half), half, i,
        )
        if 2 * i < output_count:
            offset_lanes(out, 2 * i * stride)[0] = pair[0]
        if points - 1 - 2 * i < output_count:
            offset_lanes(out, (points - 1 - 2 * i) * stride)[0] = pair[1]


cdef void transform_columns(
    Plan plan, const lanes* table, const lanes* x, int input_count, lanes* out, int output_count,
    Py_ssize_t column_count, lanes* work,  # workspace for two columns of lanes
) noexcept nogil:
    cdef int lane_count = count_lanes(x), row
    cdef Py_ssize_t first_column = 0, row_bytes
    cdef lanes* padded = work + plan.points
    if column_count < lane_count:
        row_bytes = column_count * sizeof(lanes) // lane_count
        memset(padded, 0, input_count * sizeof(lanes))
        for row in range(input_count):
            memcpy(padded + row, offset_lanes(x, row * column_count), row_bytes)
        transform_lanes(plan, table, padded, input_count, padded, output_count, lane_count, work)
        for row in range(output_count):
            memcpy(offset_lanes(out, row * column_count), padded + row, row_bytes)
        return
    while first_column < column_count:
        # The last block overlaps the previous one.
        first_column = min(first_column, column_count - lane_count)
        transform_lanes(
            plan, table, offset_lanes(x, first_column), input_count,
            offset_lanes(out, first_column), output_count, column_count, work,
        )
        first_column += lane_count


cdef class Plan:
    def __init__(self, radices):
        half = int(np.prod(radices))
        self.points, self.pass_count = 2 * half, len(radices)
        for i, radix in enumerate(radices):
            self.radices[i] = radix
        # The passes leave the coefficients in digit-reversed order.
        self.output_order = np.arange(half, dtype=np.intc).reshape(radices).T.flatten()
        n = np.arange(half)
        angles = np.pi / half * np.array([(4 * n + 1) / 8, n / 2, 2 * n])
        table = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        table[0] /= np.sqrt(half)
        table = np.append(table, np.zeros(16))
        self.table_float32, self.table_float64 = table.astype(np.float32), table

    cdef void transform_vectors(
        self, const floats* x, int input_count, floats* out, int output_count,
        Py_ssize_t column_count, floats* work,
    ) noexcept nogil:
        cdef const float* table = &self.table_float32[0]
        if HAS_AVX512 and column_count >= 2 * FLOAT_LANES:
            transform_columns(
                self, <const wide_floats*>table, <const wide_floats*>x, input_count,
                <wide_floats*>out, output_count, column_count, <wide_floats*>work,
            )
        else:
            transform_columns(
                self, <const floats*>table, x, input_count, out, output_count, column_count, work
            )

    def transform_float32(self, const float[:, ::1] x, float[:, ::1] out):
        cdef bytearray storage = bytearray(2 * self.points * sizeof(floats) + 64)
        cdef floats* work = <floats*>align_pointer(storage)
        with nogil:
            self.transform_vectors(
                <floats*>&x[0, 0], x.shape[0], <floats*>&out[0, 0], out.shape[0], x.shape[1], work
            )

    def transform_float64(self, const double[:, ::1] x, double[:, ::1] out):
        cdef bytearray storage = bytearray(2 * self.points * sizeof(doubles) + 64)
        cdef void* work = align_pointer(storage)
        cdef const double* table = &self.table_float64[0]
        with nogil:
            if HAS_AVX512 and x.shape[1] >= 2 * DOUBLE_LANES:
                transform_columns(
                    self, <const wide_doubles*>table, <const wide_doubles*>&x[0, 0], x.shape[0],
                    <wide_doubles*>&out[0, 0], out.shape[0], x.shape[1], <wide_doubles*>work,
                )
            else:
                transform_columns(
                    self, <const doubles*>table, <const doubles*>&x[0, 0], x.shape[0],
                    <doubles*>&out[0, 0], out.shape[0], x.shape[1], <doubles*>work,
                )
