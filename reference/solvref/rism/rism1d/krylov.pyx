# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The linear solve of a Newton step, (1 + (A − 1)D) x = b, in single precision.

A function is stored as one row per grid point, and each row is zero-padded to whole SIMD vectors.
krylov.pyi documents the classes.
"""

from libc.math cimport INFINITY, fabs, hypot, sqrt
from libc.string cimport memset

from solvref.rism.core.lanes cimport (
    FLOAT_LANES, align_pointer, broadcast_float, cloned_void, floats, offset_lanes, sum_lanes
)
from .products cimport compute_padded_size, multiply_both_sides_float32
from .sine cimport Plan

import numpy as np

cdef enum:
    MAX_KRYLOV_DIMENSION = 60  # GMRES restarts after this many products


cdef float[::1] convert_to_float32(const double[:, :, ::1] matrices, bint transpose):
    """Flatten the matrices or their transposes to float32, with padding after the last."""
    cdef Py_ssize_t m = matrices.shape[1], n = matrices.shape[2], size = matrices.shape[0] * m * n
    cdef Py_ssize_t k, i, j
    cdef float[::1] out = np.zeros(size + 16, np.float32)
    cdef const double* flat = &matrices[0, 0, 0]
    if transpose:
        for k in range(matrices.shape[0]):
            for i in range(m):
                for j in range(n):
                    out[(k * n + j) * m + i] = <float>matrices[k, i, j]
    else:
        for i in range(size):
            out[i] = <float>flat[i]
    return out


cdef class Operator:
    cdef readonly int mode_count
    cdef int m, n
    cdef bint has_gains
    cdef const float[::1] left, right, left_transposed, right_transposed, gains
    cdef const unsigned char[::1] is_spectral

    def __init__(self, left, right, gains=None, is_spectral=None):
        self.mode_count, self.m, self.n = len(left), left.shape[1], right.shape[1]
        self.left = convert_to_float32(left, False)
        self.right = self.left if right is left else convert_to_float32(right, False)
        self.has_gains = gains is not None
        if self.has_gains:
            self.left_transposed = convert_to_float32(left, True)
            self.right_transposed = (
                self.left_transposed if right is left else convert_to_float32(right, True)
            )
            self.gains = convert_to_float32(gains, False)
            self.is_spectral = (
                np.ones(self.mode_count, np.uint8) if is_spectral is None else is_spectral
            )


cdef cloned_void apply_in_k(
    Operator op, floats* x, int row_size, floats* image, floats* work
) noexcept nogil:
    """x ← (M − 1)x for each mode, where `row_size` vectors hold a mode's matrix."""
    cdef Py_ssize_t m = op.m, n = op.n, k
    cdef int i
    for k in range(op.mode_count):
        multiply_both_sides_float32(
            &op.left[k * m * m], <float*>x, &op.right[k * n * n], m, n, image, work
        )
        if op.has_gains and op.is_spectral[k]:
            for i in range(row_size):
                image[i] *= (<const floats*>&op.gains[k * m * n])[i]
            multiply_both_sides_float32(
                &op.left_transposed[k * m * m], <float*>image, &op.right_transposed[k * n * n], m,
                n, image, work,
            )
        offset_lanes(image, m * n)[0] = offset_lanes(image, m * n)[1] = broadcast_float(0)
        for i in range(row_size):
            x[i] = image[i] - x[i]
        x += row_size


cdef class LinearSystem:
    cdef Plan plan
    cdef int column_count, row_size
    cdef Py_ssize_t size
    cdef object storage
    cdef floats* vectors
    cdef floats* image
    cdef floats* work
    cdef floats* transform_work
    cdef Operator response, preconditioner
    cdef double forcing
    cdef int max_products
    cdef readonly int products

    def __init__(self, Plan plan, int m, int n):
        self.plan = plan
        self.column_count = m * n
        self.row_size = (m * n + FLOAT_LANES - 1) // FLOAT_LANES
        if self.row_size > 1:
            self.row_size += self.row_size % 2  # a whole number of wide vectors as well
        self.size = <Py_ssize_t>self.row_size * plan.points
        cdef Py_ssize_t vector_bytes = (6 * self.size + 2 * plan.points) * sizeof(floats)
        self.storage = bytearray(vector_bytes + 8 * compute_padded_size(m, n) + 64)
        self.vectors = <floats*>align_pointer(self.storage)
        self.transform_work = self.vectors + 6 * self.size
        self.image = self.transform_work + 2 * plan.points
        self.work = offset_lanes(self.image, compute_padded_size(m, n))

    cdef void apply_operator(self, Operator op, const floats* x, floats* out) noexcept nogil:
        """out ← (M − 1)x, in r; out may be x."""
        cdef int points = self.plan.points, column_count = self.row_size * FLOAT_LANES
        self.plan.transform_vectors(
            x, points, out, op.mode_count, column_count, self.transform_work
        )
        apply_in_k(op, out, self.row_size, self.image, self.work)
        self.plan.transform_vectors(
            out, op.mode_count, out, points, column_count, self.transform_work
        )

    cdef void load_vector(
        self, const float[:, ::1] x, float factor, int vector_index
    ) noexcept nogil:
        cdef float* out = <float*>(self.vectors + vector_index * self.size)
        cdef Py_ssize_t i, j
        for i in range(x.shape[0]):
            for j in range(x.shape[1]):
                out[i * self.row_size * FLOAT_LANES + j] = factor * x[i, j]

    def solve(
        self,
        Operator response,
        Operator preconditioner,
        const float[:, ::1] depletion,  # in
        float[:, ::1] x,  # in (b) and out
        double rhs_norm,
        double forcing,
        int max_products,
        const float[::1] column_scales=None,  # in
    ):
        cdef float* step = <float*>self.vectors
        cdef float[:, ::1] scales
        cdef unsigned char[::1] storage
        cdef Py_ssize_t i, j
        cdef int max_dimension = min(MAX_KRYLOV_DIMENSION, max(10, 2**22 // self.size))
        self.response = response
        self.preconditioner = preconditioner
        self.forcing = forcing
        self.max_products = max_products
        self.products = 0
        memset(step, 0, self.size * sizeof(floats))
        self.load_vector(x, 1 / rhs_norm, 1)
        self.load_vector(depletion, 1, 2)
        if column_scales is None:
            with nogil:
                solve_by_conjugate_gradients(self)
        else:
            scales = np.ones((2, self.row_size * FLOAT_LANES), np.float32)
            for j in range(self.column_count):
                scales[0, j], scales[1, j] = column_scales[j], 1 / column_scales[j]
            storage = np.empty((max_dimension + 1) * self.size * sizeof(floats) + 64, np.uint8)
            with nogil:
                solve_by_gmres(
                    self, <floats*>&scales[0, 0], <floats*>align_pointer(<char*>&storage[0]),
                    max_dimension,
                )
        for i in range(x.shape[0]):
            for j in range(x.shape[1]):
                x[i, j] = <float>rhs_norm * step[i * self.row_size * FLOAT_LANES + j]


cdef inline double compute_dot(const floats* a, const floats* b, Py_ssize_t size) noexcept nogil:
    cdef floats even = broadcast_float(0), odd = broadcast_float(0)
    cdef Py_ssize_t i
    for i in range(0, size, 2):  # a plan's length is even
        even += a[i] * b[i]
        odd += a[i + 1] * b[i + 1]
    even += odd
    return sum_lanes(&even)


cdef cloned_void solve_by_conjugate_gradients(LinearSystem system) noexcept nogil:
    """Solve for D ≥ 0, in the D-weighted inner product, preconditioned by 1 + (P − 1)D."""
    cdef Py_ssize_t size = system.size, i
    cdef floats* step = system.vectors
    cdef floats* residual = step + size
    cdef floats* d = residual + size
    cdef floats* direction = d + size
    cdef floats* image = direction + size
    cdef floats sums, factor
    cdef double squared_norm, target_squared_norm, rho, previous_rho = INFINITY, curvature
    for i in range(size):
        direction[i] = broadcast_float(0)
        image[i] = d[i] * residual[i]
    squared_norm = compute_dot(image, residual, size)
    target_squared_norm = system.forcing * system.forcing * squared_norm
    while squared_norm > target_squared_norm and system.products < system.max_products:
        system.products += 1
        system.apply_operator(system.preconditioner, image, image)
        sums = broadcast_float(0)
        for i in range(size):
            sums += (image[i] + residual[i]) * d[i] * residual[i]
        rho = sum_lanes(&sums)
        factor, previous_rho = broadcast_float(rho / previous_rho), rho
        for i in range(size):
            direction[i] = image[i] + residual[i] + factor * direction[i]
            image[i] = d[i] * direction[i]
        system.apply_operator(system.response, image, image)
        sums = broadcast_float(0)
        for i in range(size):
            sums += (image[i] + direction[i]) * d[i] * direction[i]
        curvature = sum_lanes(&sums)
        if not curvature > 0:
            break
        factor, sums = broadcast_float(rho / curvature), broadcast_float(0)
        for i in range(size):
            step[i] += factor * direction[i]
            residual[i] -= factor * (image[i] + direction[i])
            image[i] = d[i] * residual[i]
            sums += image[i] * residual[i]
        squared_norm = sum_lanes(&sums)
    # The inner product is degenerate where D = 0, but there the Jacobian's diagonal block is 1.
    for i in range(size * FLOAT_LANES):
        (<float*>step)[i] += (<float*>residual)[i] if (<float*>d)[i] < <float>1e-4 else <float>0


cdef inline void scale_columns(
    LinearSystem system, const floats* scales, const floats* x, floats* out
) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(system.plan.points):
        for j in range(system.row_size):
            out[i * system.row_size + j] = scales[j] * x[i * system.row_size + j]


cdef cloned_void solve_by_gmres(
    LinearSystem system, const floats* scales, floats* basis, int max_dimension
) noexcept nogil:
    """Solve for any D, right-preconditioned. `scales` has the column scales and their inverses."""
    cdef Py_ssize_t size = system.size, i
    cdef floats* step = system.vectors
    cdef floats* residual = step + size
    cdef floats* d = residual + size
    cdef floats* positive_d = d + size
    cdef floats* x = positive_d + size
    cdef floats* image = x + size
    cdef floats* basis_vector
    cdef floats factor
    cdef double[MAX_KRYLOV_DIMENSION + 1][MAX_KRYLOV_DIMENSION + 1] upper  # by columns
    cdef double[MAX_KRYLOV_DIMENSION + 1] cos, sin, projected_rhs
    cdef double norm, target_norm = 0
    cdef int dimension, j, l
    for i in range(size * FLOAT_LANES):
        (<float*>positive_d)[i] = max((<float*>d)[i], <float>0)
    while True:
        scale_columns(system, scales, residual, basis)
        projected_rhs[0] = norm = sqrt(compute_dot(basis, basis, size))
        target_norm, dimension = target_norm or system.forcing * norm, 0
        if not norm > target_norm:
            return
        while (
            fabs(projected_rhs[dimension]) > target_norm
            and dimension < max_dimension
            and system.products < system.max_products
        ):
            basis_vector = basis + dimension * size
            factor = broadcast_float(1 / norm)
            for i in range(size):
                basis_vector[i] *= factor
            scale_columns(system, scales + system.row_size, basis_vector, x)
            apply_preconditioner(system, positive_d, x, image)
            apply_jacobian(system, d, x, image)
            basis_vector += size
            scale_columns(system, scales, image, basis_vector)
            for j in range(dimension + 1):
                upper[dimension][j] = compute_dot(basis_vector, basis + j * size, size)
                factor = broadcast_float(upper[dimension][j])
                for i in range(size):
                    basis_vector[i] -= factor * basis[j * size + i]
            norm = sqrt(compute_dot(basis_vector, basis_vector, size))
            # Givens rotations keep the least-squares problem triangular.
            for j in range(dimension):
                upper[dimension][j], upper[dimension][j + 1] = (
                    cos[j] * upper[dimension][j] + sin[j] * upper[dimension][j + 1],
                    cos[j] * upper[dimension][j + 1] - sin[j] * upper[dimension][j],
                )
            cos[dimension] = upper[dimension][dimension]
            upper[dimension][dimension] = hypot(cos[dimension], norm)
            cos[dimension] = cos[dimension] / upper[dimension][dimension]
            sin[dimension] = norm / upper[dimension][dimension]
            projected_rhs[dimension + 1] = -sin[dimension] * projected_rhs[dimension]
            projected_rhs[dimension] *= cos[dimension]
            dimension += 1
        memset(x, 0, size * sizeof(floats))
        for j in reversed(range(dimension)):
            projected_rhs[j] /= upper[j][j]
            for l in range(j):
                projected_rhs[l] -= upper[j][l] * projected_rhs[j]
            factor = broadcast_float(projected_rhs[j])
            for i in range(size):
                x[i] += factor * basis[j * size + i]
        scale_columns(system, scales + system.row_size, x, x)
        apply_preconditioner(system, positive_d, x, image)
        for i in range(size):
            step[i] += x[i]
        if not fabs(projected_rhs[dimension]) > target_norm:
            return
        if system.products >= system.max_products:
            return
        apply_jacobian(system, d, x, image)
        for i in range(size):
            residual[i] -= image[i]


cdef inline void apply_preconditioner(
    LinearSystem system, const floats* positive_d, floats* x, floats* work
) noexcept nogil:
    """x ← (1 + (P − 1) max(D, 0)) x."""
    cdef Py_ssize_t i
    for i in range(system.size):
        work[i] = positive_d[i] * x[i]
    system.apply_operator(system.preconditioner, work, work)
    for i in range(system.size):
        x[i] += work[i]


cdef inline void apply_jacobian(
    LinearSystem system, const floats* d, const floats* x, floats* out
) noexcept nogil:
    """out ← (1 + (A − 1)D) x."""
    cdef Py_ssize_t i
    system.products += 1
    for i in range(system.size):
        out[i] = d[i] * x[i]
    system.apply_operator(system.response, out, out)
    for i in range(system.size):
        out[i] += x[i]
