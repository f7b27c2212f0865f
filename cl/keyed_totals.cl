// From the bins of lib/planes.cl to counts, sums and means. Integers do all of it, so a result is
// rounded once, and is the same on every device.
#pragma requires UNIT_EXPONENT  // the lowest digit counts in 2 to this power
#pragma constant TOTAL_COUNT 0
#pragma constant TOTAL_SUM 1
#pragma constant TOTAL_MEAN 2
#pragma constant TOTALS_ALONE 64  // that a work-group of one takes
#include "lib/planes.cl"
#include "lib/shape.cl"

#define FOR_EACH_OWN(index, end)                                   \
    for (ulong each = GROUP > 1 ? 1 : TOTALS_ALONE, index = get_global_id(0) * each, \
               stop = min(index + each, end); index < stop; index++)
#define ROLLED _Pragma("nounroll")

// Writes each code that a key has, and UINT_MAX for the others; for all, if some key had none.
KERNEL void keyed_mark(global const ulong *bins, ulong codes, global uint *marks PARAM_ARGS) {
    const bool has_missed = bins[PLANES * codes] != 0;
    FOR_EACH_OWN(code, codes) {
        ulong any = 0;
        for (uint plane = 0; plane < PLANES; plane++) any |= bins[plane * codes + code];
        marks[code] = any && !has_missed ? code : UINT_MAX;
    }
}

// A long integer. The limbs below its units give a mean 64 bits or more.
#define FRACTION_LIMBS 3
#define LIMBS (FRACTION_LIMBS + DIGITS * DIGIT_BITS / 32 + 2)
#define LIMB_EXPONENT (UNIT_EXPONENT - 32 * FRACTION_LIMBS)
#define FOR_EACH_LIMB(limb) ROLLED for (int limb = 0; limb < LIMBS; limb++)

// In two's complement.
INLINE void add_up(uint limbs[LIMBS], global const ulong *digits, ulong step) {
    long carry = 0;
    FOR_EACH_LIMB(limb) {
        uint bits = 0;
        for (int shift = 0; shift < 32; shift += DIGIT_BITS) {
            const int digit = (32 * (limb - FRACTION_LIMBS) + shift) / DIGIT_BITS;
            if (digit >= 0 && digit < DIGITS)
                carry += as_long(digits[digit * step] - digits[(DIGITS + digit) * step]);
            bits |= (uint)(carry & ((1l << DIGIT_BITS) - 1)) << shift;
            carry >>= DIGIT_BITS;
        }
        limbs[limb] = bits;
    }
}

INLINE void negate(uint limbs[LIMBS]) {
    uint carry = 1;
    FOR_EACH_LIMB(limb) {
        limbs[limb] = ~limbs[limb] + carry;
        carry &= limbs[limb] == 0;
    }
}

// Returns the remainder.
INLINE uint divide(uint limbs[LIMBS], uint divisor) {
    ulong rest = 0;
    ROLLED for (int limb = LIMBS - 1; limb >= 0; limb--) {
        rest = rest << 32 | limbs[limb];
        limbs[limb] = rest ? rest / divisor : 0;
        rest -= (ulong)limbs[limb] * divisor;
    }
    return rest;
}

// The bits of the nearest float. With `has_more`, the number is a little above the limbs.
INLINE ulong round_to_float(const uint limbs[LIMBS], bool has_more, ulong infinity) {
    const int fraction_bits = 63 - clz(infinity & -infinity), bias = infinity >> fraction_bits >> 1;
    int top = -1;
    FOR_EACH_LIMB(limb) if (limbs[limb]) top = 32 * limb + 31 - clz(limbs[limb]);
    if (top < 0) return 0;
    const int biased = max(top + LIMB_EXPONENT + bias, 1);
    const int below_last = biased - bias - fraction_bits - 1 - LIMB_EXPONENT;
    ulong halves = 0;
    FOR_EACH_LIMB(limb) {
        const int place = 32 * limb - below_last;
        const ulong bits = limbs[limb];
        if (place > -32 && place < 64) halves |= place < 0 ? bits >> -place : bits << place;
        if (place < 0) has_more |= (place > -32 ? bits << (64 + place) : bits) != 0;
    }
    const ulong kept = (halves >> 1) + (halves & 1 && (has_more || halves & 2));
    // The leading one of `kept` adds the last 1 of the exponent.
    return min(((ulong)(biased - 1) << fraction_bits) + kept, infinity);
}

INLINE ulong total_of(global const ulong *bins, ulong codes, uint total, bool skips_nan,
                      ulong sign, ulong infinity) {
    const ulong nans = bins[NAN_COUNTS * codes], count = bins[ROW_COUNTS] - (skips_nan ? nans : 0);
    if (total == TOTAL_COUNT) return count;
    const bool is_above = bins[INFINITIES_ABOVE * codes], is_below = bins[INFINITIES_BELOW * codes];
    if ((nans && !skips_nan) || (is_above && is_below) || (total == TOTAL_MEAN && count == 0))
        return infinity | infinity >> 1;
    if (is_above || is_below) return infinity | (is_below ? sign : 0);
    uint limbs[LIMBS];
    add_up(limbs, bins + FIRST_DIGIT * codes, codes);
    if (!infinity) return upsample(limbs[FRACTION_LIMBS + 1], limbs[FRACTION_LIMBS]);
    const bool is_negative = limbs[LIMBS - 1] >> 31;
    if (is_negative) negate(limbs);
    const bool has_more = total == TOTAL_MEAN && divide(limbs, count);
    return round_to_float(limbs, has_more, infinity) | (is_negative ? sign : 0);
}

// Of each code that is `listed`. The results' type has `bytes`, and an `infinity` if it is a float.
KERNEL void keyed_totals(global const ulong *bins, ulong codes, global const uint *listed,
                         uint total, uint skips_nan, uint bytes, ulong infinity, global uchar *out,
                         ulong len PARAM_ARGS) {
    const ulong sign = 1ul << (8 * bytes - 1);
    FOR_EACH_OWN(group, len) {
        const ulong bits = total_of(bins + listed[group], codes, total, skips_nan, sign, infinity);
        if (bytes == 2) ((global ushort *)out)[group] = bits;
        else if (bytes == 4) ((global uint *)out)[group] = bits;
        else ((global ulong *)out)[group] = bits;
    }
}
