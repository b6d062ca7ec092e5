# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The solvent's RISM equation at every k. Each SIMD lane holds one k."""

from libc.math cimport fabs, log1p, sqrt
from libc.string cimport memset

from solvref.rism.core.lanes cimport (
    DOUBLE_LANES, HAS_AVX512, align_pointer, broadcast_element, cloned_void, count_lanes, doubles,
    invert_in_place, wide_doubles,
)

import numpy as np

ctypedef fused vector:
    doubles
    wide_doubles


cdef inline vector broadcast_scalar(double x, vector* type_tag) noexcept nogil:
    return broadcast_element(<vector*>&x, 0)


cdef inline double* get_lane(vector* x, Py_ssize_t entry, int lane) noexcept nogil:
    return <double*>(x + entry) + lane


cdef inline void gather_lanes(
    const double* x, Py_ssize_t size, int count, vector* out
) noexcept nogil:
    """Load `count` consecutive arrays of `size` entries, one array into each lane."""
    cdef Py_ssize_t entry
    cdef int lane
    if count < count_lanes(out):
        memset(out, 0, size * sizeof(vector))
    for lane in range(count):
        for entry in range(size):
            get_lane(out, entry, lane)[0] = x[lane * size + entry]


cdef inline vector compute_dot(vector* a, vector* b, int count) noexcept nogil:
    cdef vector even = broadcast_scalar(0, a), odd = even
    cdef int i
    for i in range(0, count - 1, 2):
        even += a[i] * b[i]
        odd += a[i + 1] * b[i + 1]
    if count % 2:
        even += a[count - 1] * b[count - 1]
    return even + odd


cdef inline void factorise_ldl(
    int n, vector* y, double factor, double shift, vector* out, vector* pivot_updates
) noexcept nogil:
    """Factorise shift + factor·y = L D Lᵀ, from y's lower triangle.

    `out` gets L below its diagonal, Lᵀ above, and 1/D on it. `pivot_updates` gets the term
    that elimination subtracts from each pivot; it needs a length of 2n.
    """
    cdef vector* row = pivot_updates + n
    cdef vector multiplier = broadcast_scalar(factor, y)
    cdef int i, j
    for i in range(n):
        for j in range(i):
            row[j] = multiplier * y[i * n + j] - compute_dot(row, out + j * n, j)
            out[i * n + j] = row[j] * out[j * n + j]
            out[j * n + i] = out[i * n + j]
        pivot_updates[i] = compute_dot(row, out + i * n, i)
        out[i * n + i] = broadcast_scalar(shift, y) + multiplier * y[i * n + i] - pivot_updates[i]
        invert_in_place(out + i * n + i)


cdef cloned_void factorise_omega(
    XrismKernel kernel, const double* omega, const double* coulomb_factors, vector* work
) noexcept nogil:
    cdef vector* cholesky = <vector*>kernel.cholesky
    cdef vector* projected_charges = <vector*>kernel.projected_charges
    cdef int points = kernel.points, n = kernel.n, lane_count = count_lanes(work)
    cdef int block, first_mode, count, i, j, lane
    cdef vector* pivot_updates = work + n * n
    cdef vector root
    for block in range((points + lane_count - 1) // lane_count):
        first_mode = block * lane_count
        count = min(lane_count, points - first_mode)
        gather_lanes(omega + <Py_ssize_t>first_mode * n * n, n * n, count, work)
        # At small k, ω̂ is singular to within its rounding error, so it gets a ridge.
        factorise_ldl(n, work, 1, 1e-13 * n, cholesky, pivot_updates)
        gather_lanes(coulomb_factors + first_mode * n, n, count, work)
        for j in range(n):
            for lane in range(lane_count):
                get_lane(&root, 0, lane)[0] = 1 / sqrt(get_lane(cholesky, j * n + j, lane)[0])
            cholesky[j * n + j] = root
            for i in range(j + 1, n):
                cholesky[i * n + j] *= root
                cholesky[j * n + i] = cholesky[i * n + j]
            projected_charges[j] = compute_dot(cholesky + j * n + j, work + j, n - j)
        cholesky += n * n
        projected_charges += n


cdef class XrismKernel:
    cdef int points, n, lane_count
    cdef double rho
    cdef object storage
    cdef double* cholesky  # W in the lower triangle, and Wᵀ in the upper
    cdef double* projected_charges
    cdef double* work

    def __init__(
        self, const double[:, :, ::1] omega, const double[:, ::1] coulomb_factors, double rho
    ):
        self.points, self.n, self.rho = omega.shape[0], omega.shape[1], rho
        self.lane_count = 2 * DOUBLE_LANES if HAS_AVX512 else DOUBLE_LANES
        cdef Py_ssize_t n = self.n, lane_count = self.lane_count
        cdef Py_ssize_t padded_count = (self.points + lane_count - 1) // lane_count * lane_count
        self.storage = bytearray(
            (padded_count + 4 * lane_count) * (n * n + n) * sizeof(double) + 64
        )
        self.cholesky = <double*>align_pointer(self.storage)
        self.projected_charges = self.cholesky + padded_count * n * n
        self.work = self.projected_charges + padded_count * n
        with nogil:
            if HAS_AVX512:
                factorise_omega(
                    self, &omega[0, 0, 0], &coulomb_factors[0, 0], <wide_doubles*>self.work
                )
            else:
                factorise_omega(self, &omega[0, 0, 0], &coulomb_factors[0, 0], <doubles*>self.work)

    def get_cholesky_factors(self, const Py_ssize_t[::1] modes):
        result = np.zeros((modes.shape[0], self.n, self.n))
        cdef double[:, :, ::1] out = result
        cdef Py_ssize_t n = self.n, lane_count = self.lane_count, k, i, j
        for k in range(modes.shape[0]):
            for i in range(n):
                for j in range(i + 1):
                    out[k, i, j] = self.cholesky[
                        ((modes[k] // lane_count * n + i) * n + j) * lane_count
                        + modes[k] % lane_count
                    ]
        return result

    def solve(
        self,
        double[:, :, ::1] x,  # in and out
        const double[::1] scale,  # in
        double eigenvalue_limit,
        unsigned char[::1] exceeds_limit,  # out
    ):
        cdef double objective = 0
        with nogil:
            if HAS_AVX512:
                solve_modes(
                    self, &x[0, 0, 0], &scale[0], eigenvalue_limit, &exceeds_limit[0], &objective,
                    <wide_doubles*>self.work,
                )
            else:
                solve_modes(
                    self, &x[0, 0, 0], &scale[0], eigenvalue_limit, &exceeds_limit[0], &objective,
                    <doubles*>self.work,
                )
        return objective


cdef inline double compute_log_remainder(double x) noexcept nogil:
    """Compute −ln(1 − x) − x. A series avoids the cancellation at small x, as in a dilute gas."""
    if fabs(x) < 1e-2:
        return x * x * (
            1 / 2.0 + x * (1 / 3.0 + x * (1 / 4.0 + x * (1 / 5.0 + x * (1 / 6.0 + x / 7))))
        )
    return -log1p(-x) - x


cdef cloned_void solve_modes(
    XrismKernel kernel, double* x, const double* scales, double eigenvalue_limit,
    unsigned char* exceeds_limit, double* objective,
    vector* y,  # the workspace, which starts with y
) noexcept nogil:
    cdef int n = kernel.n, lane_count = count_lanes(y), block, first_mode, count, i, j, lane
    cdef double rho = kernel.rho, term, pivot_update
    cdef vector* w = <vector*>kernel.cholesky
    cdef vector* projected_charges = <vector*>kernel.projected_charges
    cdef vector* a = y + n * n
    cdef vector* lower = a + n * n
    cdef vector* pivot_updates = lower + n * n
    cdef vector* row
    cdef vector scale, inverse
    for block in range((kernel.points + lane_count - 1) // lane_count):
        first_mode = block * lane_count
        count = min(lane_count, kernel.points - first_mode)
        gather_lanes(x, n * n, count, y)
        gather_lanes(scales + first_mode, 1, count, &scale)
        # y = WᵀĉW, less the outer product of Wᵀq, which is the long-ranged part of c.
        for j in range(n):
            for i in range(j, n):
                a[j * n + i] = compute_dot(w + j * n + j, y + i * n + j, n - j)
        for i in range(n):
            for j in range(i + 1):
                y[i * n + j] = (
                    scale * compute_dot(w + i * n + i, a + j * n + i, n - i)
                    - projected_charges[i] * projected_charges[j]
                )
                y[j * n + i] = y[i * n + j]

        factorise_ldl(n, y, -rho, eigenvalue_limit, lower, pivot_updates)
        for lane in range(count):
            exceeds_limit[first_mode + lane] = False
            for i in range(n):
                if not get_lane(lower, i * n + i, lane)[0] > 0:
                    exceeds_limit[first_mode + lane] = True
        factorise_ldl(n, y, -rho, 1, lower, pivot_updates)
        for lane in range(count):
            if not exceeds_limit[first_mode + lane]:
                term = 0
                for i in range(n):
                    pivot_update = get_lane(pivot_updates, i, lane)[0]
                    term += pivot_update + compute_log_remainder(
                        rho * get_lane(y, i * n + i, lane)[0] + pivot_update
                    )
                objective[0] += term / (rho * scales[first_mode + lane]) ** 2

        # Each row of W y (1 − ρy)⁻¹, by substitution, and then its product with Wᵀ.
        for i in range(n):
            row = a + i * n
            for j in range(n):
                row[j] = (
                    compute_dot(w + i * n, y + j * n, i + 1) - compute_dot(row, lower + j * n, j)
                )
            for j in reversed(range(n)):
                row[j] = row[j] * lower[j * n + j] - compute_dot(
                    row + j + 1, lower + j * n + j + 1, n - j - 1
                )
        inverse = scale
        invert_in_place(&inverse)
        for i in range(n):
            for j in range(i + 1):
                lower[i * n + j] = inverse * compute_dot(a + i * n, w + j * n, j + 1)
                lower[j * n + i] = lower[i * n + j]
        for lane in range(count):
            row = y if exceeds_limit[first_mode + lane] else lower
            for i in range(n * n):
                x[i] = get_lane(row, i, lane)[0]
            x += n * n
        w += n * n
        projected_charges += n
