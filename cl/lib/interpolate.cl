// The point between the two elements on either side of a quantile's rank.
#pragma requires HAS_FP64

#if HAS_FP64
typedef double real_t;
#else
typedef float real_t;
#endif

// As `QuantileMethod::between`, to the bit where there is fp64.
INLINE real_t interpolate(real_t low, real_t high, real_t weight) {
#pragma OPENCL FP_CONTRACT OFF
    if (isinf(low) || isinf(high)) return low + high;
    real_t gap = high - low;
    if (isinf(gap)) return low * (1 - weight) + high * weight;
    return weight < 0.5f ? low + gap * weight : high - gap * (1 - weight);
}
