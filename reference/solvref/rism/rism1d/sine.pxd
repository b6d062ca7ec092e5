from solvref.rism.core.lanes cimport floats


cdef class Plan:
    cdef readonly int points
    cdef int pass_count
    cdef int[32] radices
    cdef const int[::1] output_order
    cdef const float[::1] table_float32
    cdef const double[::1] table_float64

    cdef void transform_vectors(
        self, const floats* x, int input_count, floats* out, int output_count,
        Py_ssize_t column_count, floats* work,
    ) noexcept nogil
