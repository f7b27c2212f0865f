// The functions of floats that formulas call. Division and the square root are rounded to nearest,
// as the host's are, which OpenCL C promises only for doubles.
#pragma requires PTX, ON_CPU
#pragma requires FOLDS_CASTS, BOTCHES_FMA_OF_ZERO  // see src/driver/quirks.rs
#include "lib/number.cl"

#if PTX

INLINE float float_quotient(float a, float b) {
    __asm__("div.rn.f32 %0, %1, %2;" : "=f"(a) : "f"(a), "f"(b));
    return a;
}

INLINE float float_root(float a) {
    __asm__("sqrt.rn.f32 %0, %1;" : "=f"(a) : "f"(a));
    return a;
}

#elif HAS_FP64 && !ON_CPU

// A double has over twice a float's digits, so the second rounding does no harm. Without the
// factors, which are exact, NVIDIA's compiler goes back to its inexact operations on floats.
INLINE float float_quotient(float a, float b) { return 2 * (double)a / b * 0.5f; }
INLINE float float_root(float a) { return sqrt(4 * (double)a) * 0.5f; }

#else

INLINE float float_quotient(float a, float b) { return a / b; }
INLINE float float_root(float a) { return sqrt(a); }

#endif

#if ON_CPU

// Some CPU runtimes call their `exp` for each element, which takes five times as long as this.
INLINE float float_exp(float a) {
    a = a < -104 ? -104 : a;
    a = a > 89 ? 89 : a;
    // Floats near the shift are whole numbers, so the addition rounds a / ln 2.
    const float shift = 0x1.8p23f;
    const int twos = as_int(as_uint(a * M_LOG2E_F + shift) - as_uint(shift));
    // The first part of ln 2 is so short that its product is exact.
    const float r = a - twos * 0x1.62e4p-1f - twos * 0x1.7f7d1cp-20f;
    const float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    const float near_one = 1 + (r + r * r * (0.5f + r * (1.0f / 6 + r * tail)));
    // In two steps, since the whole power may not be a float.
    const uint first = twos >> 1, second = twos - first;
    return near_one * as_float((first + 127) << 23) * as_float((second + 127) << 23);
}

#else

INLINE float float_exp(float a) { return exp(a); }

#endif

// A `value` below `limit`, on its way to an integer.
#if FOLDS_CASTS
#define CLPRIMS_BELOW(value, limit) fmin(value, limit)
#else
#define CLPRIMS_BELOW(value, limit) value
#endif

INLINE float float_fma(float a, float b, float c) {
#if BOTCHES_FMA_OF_ZERO
    if (a == 0 || b == 0) return a * b + c;
#endif
    return fma(a, b, c);
}

#if HAS_FP64
INLINE double double_fma(double a, double b, double c) { return fma(a, b, c); }
INLINE double double_exp(double a) { return exp(a); }
INLINE double double_quotient(double a, double b) { return a / b; }
INLINE double double_root(double a) { return sqrt(a); }
#endif
