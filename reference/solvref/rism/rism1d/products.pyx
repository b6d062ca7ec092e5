# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""Products of small matrices, for which a call of BLAS costs more than the arithmetic.

Rows are read and written in whole vectors, and four at a time, so every matrix is padded to
`compute_padded_size`.
"""

from libc.string cimport memcpy

from solvref.rism.core.lanes cimport (
    FLOAT_LANES, HAS_AVX512, align_pointer, broadcast_element, cloned_void, count_lanes, doubles,
    floats, lanes, offset_lanes, wide_floats,
)


cdef Py_ssize_t compute_padded_size(int m, int n) noexcept nogil:
    """Bound the elements accessed for an (m, n) matrix or its transpose, in whole cache lines."""
    return ((m + 4) * (n + 4)) // 16 * 16 + 32


cdef inline void multiply_tile(
    int vector_count, const lanes* a, const lanes* b, int p, int m, int n, lanes* out
) noexcept nogil:
    """Compute four rows of aᵀb, one or two vectors wide. The sums stay in registers."""
    cdef lanes[4][2] sums
    cdef int i, j, v
    for i in range(4):
        for v in range(vector_count):
            sums[i][v] = broadcast_element(a, i) * b[v]
    for j in range(1, p):
        a, b = offset_lanes(a, m), offset_lanes(b, n)
        for i in range(4):
            for v in range(vector_count):
                sums[i][v] += broadcast_element(a, i) * b[v]
    for i in range(4):
        for v in range(vector_count):
            offset_lanes(out, i * n)[v] = sums[i][v]


cdef inline void multiply_transposed(
    const lanes* a, const lanes* b, int p, int m, int n, lanes* out
) noexcept nogil:
    """out (m, n) ← aᵀb, for a (p, m) and b (p, n).

    A row's last vector overruns into the next row. The last columns are computed first, so the
    overrun is overwritten.
    """
    cdef int lane_count = count_lanes(a), i
    cdef int first_column = (n - 1) // (2 * lane_count) * 2 * lane_count
    if n - first_column <= lane_count:
        for i in range(0, m, 4):
            multiply_tile(
                1, <const lanes*>offset_lanes(a, i), <const lanes*>offset_lanes(b, first_column), p,
                m, n, offset_lanes(out, i * n + first_column),
            )
        first_column -= 2 * lane_count
    while first_column >= 0:
        for i in range(0, m, 4):
            multiply_tile(
                2, <const lanes*>offset_lanes(a, i), <const lanes*>offset_lanes(b, first_column), p,
                m, n, offset_lanes(out, i * n + first_column),
            )
        first_column -= 2 * lane_count


cdef cloned_void multiply_left_right(
    const lanes* left, const lanes* x, const lanes* right, int m, int n, lanes* out, lanes* work
) noexcept nogil:
    """out ← leftᵀ x right, for x (m, n); out may be x."""
    multiply_transposed(x, left, m, n, m, work)
    multiply_transposed(<const lanes*>work, right, n, m, n, out)


cdef void multiply_both_sides_float32(
    const float* left, const float* x, const float* right, int m, int n, floats* out, floats* work
) noexcept nogil:
    if HAS_AVX512 and max(m, n) > FLOAT_LANES:
        multiply_left_right(
            <const wide_floats*>left, <const wide_floats*>x, <const wide_floats*>right, m, n,
            <wide_floats*>out, <wide_floats*>work,
        )
    else:
        multiply_left_right(
            <const floats*>left, <const floats*>x, <const floats*>right, m, n, out, work
        )


cdef inline const doubles* get_padded_matrix(
    const double[:, :, ::1] matrices, Py_ssize_t k, doubles* buffer
) noexcept nogil:
    """Return matrix k, or a copy in `buffer` if a vector load would overrun the array."""
    cdef Py_ssize_t size = matrices.shape[1] * matrices.shape[2]
    if (matrices.shape[0] - k - 1) * size >= 16:
        return <const doubles*>&matrices[k, 0, 0]
    return <const doubles*>memcpy(buffer, &matrices[k, 0, 0], size * sizeof(double))


def multiply_both_sides(
    const double[:, :, ::1] left,  # in
    const double[:, :, ::1] right,  # in
    double[:, :, ::1] x,  # in and out
):
    cdef int m = x.shape[1], n = x.shape[2]
    cdef Py_ssize_t size = compute_padded_size(m, n), k
    cdef bytearray storage = bytearray(
        8 * (2 * size + compute_padded_size(m, m) + compute_padded_size(n, n)) + 64
    )
    cdef doubles* out = <doubles*>align_pointer(storage)
    cdef doubles* work = offset_lanes(out, size)
    cdef doubles* left_buffer = offset_lanes(work, size)
    cdef doubles* right_buffer = offset_lanes(left_buffer, compute_padded_size(m, m))
    with nogil:
        for k in range(x.shape[0]):
            multiply_left_right(
                get_padded_matrix(left, k, left_buffer), get_padded_matrix(x, k, out),
                get_padded_matrix(right, k, right_buffer), m, n, out, work,
            )
            memcpy(&x[k, 0, 0], out, m * n * sizeof(double))
