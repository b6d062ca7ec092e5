from solvref.rism.core.lanes cimport floats


cdef Py_ssize_t compute_padded_size(int m, int n) noexcept nogil
cdef void multiply_both_sides_float32(
    const float* left, const float* x, const float* right, int m, int n, floats* out, floats* work
) noexcept nogil
