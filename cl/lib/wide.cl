// wide_t: a float type with digits to spare, for long chains of additions.
#pragma requires REAL        // a float type, which may be a vector
#pragma switch WIDE_IS_PAIR  // wide_t is the unevaluated sum of two of it, not one

typedef REAL real_t;

#if WIDE_IS_PAIR

typedef struct {
    real_t high, low;
} wide_t;

INLINE wide_t wide_from(real_t value) {
    wide_t wide = {value, (real_t)(0)};
    return wide;
}

INLINE wide_t wide_add(wide_t a, wide_t b) {
    real_t sum = a.high + b.high;
    real_t b_part = sum - a.high;
    real_t error = ((a.high - (sum - b_part)) + (b.high - b_part)) + (a.low + b.low);
    // The guards keep an infinity from turning into NaN.
    error = isfinite(error) ? error : (real_t)(0);
    wide_t wide;
    wide.high = sum + error;
    wide.low = isfinite(wide.high) ? error - (wide.high - sum) : (real_t)(0);
    return wide;
}

// Unlike wide_add, it never lowers the high part for a positive `b`, or changes `a` for a zero.
INLINE wide_t wide_extend(wide_t a, real_t b) {
    b += a.low;
    wide_t wide;
    wide.high = a.high + b;
    real_t b_part = wide.high - a.high;
    real_t error = (a.high - (wide.high - b_part)) + (b - b_part);
    wide.low = isfinite(error) ? error : (real_t)(0);
    return wide;
}

// `whole / count`, given `each = 1 / count`. `fma` keeps a compiler from fusing the product into
// some of its uses and not others.
INLINE wide_t wide_share(wide_t whole, real_t count, real_t each) {
    real_t high = fma(whole.high, each, (real_t)(0));
    wide_t share = {high, (fma(-high, count, whole.high) + whole.low) * each};
    return share;
}

INLINE wide_t wide_negated(wide_t wide) { return (wide_t){-wide.high, -wide.low}; }
INLINE real_t wide_high(wide_t wide) { return wide.high; }
INLINE real_t wide_low(wide_t wide) { return wide.low; }
INLINE real_t wide_difference(wide_t a, wide_t b) { return (a.high - b.high) + (a.low - b.low); }

#else

typedef real_t wide_t;

INLINE wide_t wide_from(real_t value) { return value; }
INLINE wide_t wide_add(wide_t a, wide_t b) { return a + b; }
INLINE wide_t wide_extend(wide_t a, real_t b) { return a + b; }
INLINE wide_t wide_share(wide_t whole, real_t count, real_t each) { return whole * each; }
INLINE wide_t wide_negated(wide_t wide) { return -wide; }
INLINE real_t wide_high(wide_t wide) { return wide; }
INLINE real_t wide_low(wide_t wide) { return (real_t)(0); }
INLINE real_t wide_difference(wide_t a, wide_t b) { return a - b; }

#endif
