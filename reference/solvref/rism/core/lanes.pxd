# SIMD arithmetic for the compiled loops.
#
# `floats` and `doubles` are vectors of 32 bytes under GCC and Clang, and scalars under other
# compilers; the same source serves both. A function that returns `cloned_void` is compiled for
# three generations of x86-64 and dispatched when the module loads, so one wheel runs on any CPU.
# `wide_floats` and `wide_doubles` have 64 bytes, and may be used only if `HAS_AVX512`.

cdef extern from *:
    """
    #include <limits.h>
    #if defined(__GNUC__)
      #pragma GCC diagnostic ignored "-Wpsabi"
      typedef float floats __attribute__((vector_size(32), aligned(4), may_alias));
      typedef double doubles __attribute__((vector_size(32), aligned(8), may_alias));
      typedef float wide_floats __attribute__((vector_size(64), aligned(4), may_alias));
      typedef double wide_doubles __attribute__((vector_size(64), aligned(8), may_alias));
    #else
      typedef float floats;
      typedef double doubles;
      typedef float wide_floats;
      typedef double wide_doubles;
    #endif
    /* Without inlining, a clone and its helpers would pass vectors in different registers. */
    #if __GNUC__ >= 12 && !defined(__clang__) && !defined(__NO_INLINE__) && defined(__x86_64__) && defined(__GLIBC__)
      #pragma GCC optimize("no-trapping-math")  /* lets a loop with branches be vectorised */
      #define CLONED_VOID __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten)) void
      /* In a clone, GCC builds any other form of a broadcast on the stack, ten times slower. */
      #define BROADCAST(type, index, x) __builtin_shuffle((type){x}, (index __attribute__((vector_size(sizeof(type))))){0})
      #define HAS_AVX512 __builtin_cpu_supports("x86-64-v4")
    #else
      #define CLONED_VOID void
      #define BROADCAST(type, index, x) ((x) - (type){0})
      #define HAS_AVX512 0
    #endif
    #define BROADCAST_FLOAT(x) BROADCAST(floats, int, (float)(x))
    #define BROADCAST_DOUBLE(x) BROADCAST(doubles, long long, (double)(x))
    #define BROADCAST_WIDE_DOUBLE(x) BROADCAST(wide_doubles, long long, (double)(x))
    #define RECIPROCAL(x) (*(x) = 1 / *(x))
    #define BROADCAST_WIDE_FLOAT(x) BROADCAST(wide_floats, int, (float)(x))
    enum { FLOAT_LANES = sizeof(floats) / sizeof(float), DOUBLE_LANES = sizeof(doubles) / sizeof(double) };
    """
    ctypedef float floats
    ctypedef double doubles
    # These two types only let Cython tell the vectors apart. It must not divide or convert them.
    ctypedef long double wide_floats
    ctypedef long long wide_doubles
    const bint HAS_AVX512
    ctypedef void cloned_void "CLONED_VOID"
    enum: FLOAT_LANES, DOUBLE_LANES  # the lane counts of `floats` and `doubles`
    floats broadcast_float "BROADCAST_FLOAT"(float x) noexcept nogil
    doubles broadcast_double "BROADCAST_DOUBLE"(double x) noexcept nogil
    wide_floats broadcast_wide_float "BROADCAST_WIDE_FLOAT"(float x) noexcept nogil
    wide_doubles broadcast_wide_double "BROADCAST_WIDE_DOUBLE"(double x) noexcept nogil
    void invert_in_place "RECIPROCAL"(...) noexcept nogil  # takes a pointer to any vector type

ctypedef fused lanes:
    floats
    doubles
    wide_floats
    wide_doubles


cdef inline int count_lanes(const lanes* type_tag) noexcept nogil:
    if lanes is doubles or lanes is wide_doubles:
        return sizeof(lanes) // sizeof(double)
    else:
        return sizeof(lanes) // sizeof(float)


cdef inline lanes* offset_lanes(const lanes* data, Py_ssize_t i) noexcept nogil:
    """Return the vector that starts at scalar index i."""
    return <lanes*>(<char*>data + i * (sizeof(lanes) // count_lanes(data)))


cdef inline lanes broadcast_element(const lanes* data, Py_ssize_t i) noexcept nogil:
    """Return a vector with the scalar at index i in every lane."""
    if lanes is floats:
        return broadcast_float((<const float*>data)[i])
    elif lanes is wide_floats:
        return broadcast_wide_float((<const float*>data)[i])
    elif lanes is wide_doubles:
        return broadcast_wide_double((<const double*>data)[i])
    else:
        return broadcast_double((<const double*>data)[i])


cdef inline double sum_lanes(const lanes* x) noexcept nogil:
    """Sum the lanes of a vector."""
    cdef double result = 0
    cdef int i
    for i in range(count_lanes(x)):
        if lanes is doubles or lanes is wide_doubles:
            result += (<const double*>x)[i]
        else:
            result += (<const float*>x)[i]
    return result


cdef inline void* align_pointer(char* buffer) noexcept nogil:
    """Round a pointer up to a cache line. The buffer needs 64 extra bytes."""
    return buffer + (-<size_t>buffer & 63)
