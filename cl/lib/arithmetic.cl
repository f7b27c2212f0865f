// The division and square root of floats, rounded to nearest as the host's are. OpenCL C promises
// that only for doubles.
#pragma requires PTX, ON_CPU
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

#if HAS_FP64
INLINE double double_quotient(double a, double b) { return a / b; }
INLINE double double_root(double a) { return sqrt(a); }
#endif
