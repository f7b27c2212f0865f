// Finding a value's bin, exactly. src/primitives/histogram/bins.rs explains the fields.
//
// `find_bins` takes a constant number of items, and gives `bins.count` for one that has no bin.
#pragma requires in_t, IN, IN_BYTES, IN_IS_FLOAT
#pragma switch EVEN_BINS  // found by scaling; any others by a search
#include "lib/shape.cl"

#if IN_BYTES == 8
typedef ulong word_t;
#define POSITION(value, unit) (word_t)(long)((value) * as_double(unit))
#define HIGH_PRODUCT(a, b) mul_hi(a, b)
#else
typedef uint word_t;
#define POSITION(value, unit) (word_t)(int)((value) * as_float(unit))
#define HIGH_PRODUCT(a, b) high_product(a, b)
#endif

// Some CPU runtimes work out `mul_hi` in 16-bit parts.
INLINE uint high_product(uint a, uint b) { return ON_CPU ? (ulong)a * b >> 32 : mul_hi(a, b); }

#if IN_IS_FLOAT
typedef struct {
    word_t unit, stretch, origin, ratio, fraction_bits;
} scale_t;
#else
typedef struct {
    word_t whole, fraction[2], unused[2];
} scale_t;
#endif

typedef struct {
    uint count;
    word_t lowest_key, key_span;
    scale_t scale;
    global const word_t *edges;
} bins_t;

#define BINS_ARGS \
    uint bin_count, word_t lowest_key, word_t key_span, scale_t scale, global const word_t *edges
#define BINS ((bins_t){bin_count, lowest_key, key_span, scale, edges})

INLINE bool has_bin(word_t key, bins_t bins) { return key - bins.lowest_key <= bins.key_span; }

#if EVEN_BINS
#if IN_IS_FLOAT

// More than the error of `place_of`: 8 from cutting the value and the ends, and 4 from the products.
#define DOUBT 16

// Estimates the place among the bins in fixed point.
INLINE uint place_of(in_t item, scale_t scale) {
    // Scaling by a power of two does not round, so no compiler option changes the position.
    const word_t steps = POSITION(FROM_IN(item), scale.unit) * scale.stretch - scale.origin;
    return high_product(steps >> (sizeof(word_t) * 8 - 32), scale.ratio) + DOUBT;
}

INLINE bool is_near_edge(uint place, scale_t scale) {
    return !(place & ((1u << scale.fraction_bits) - 2 * DOUBT));
}

// One branch spares most packs the work for items that have no bin, or need an edge looked up.
INLINE void find_bins(const in_t *items, uint *found, const uint len, bins_t bins) {
    bool is_settled = true;
    UNROLL for (uint k = 0; k < len; k++) {
        const uint place = place_of(items[k], bins.scale);
        found[k] = place >> bins.scale.fraction_bits;
        is_settled &= has_bin(TO_KEY(IN, items[k]), bins) & !is_near_edge(place, bins.scale);
    }
    if (is_settled) return;
    UNROLL for (uint k = 0; k < len; k++) {
        const word_t key = TO_KEY(IN, items[k]);
        if (!has_bin(key, bins)) found[k] = bins.count;
        if (has_bin(key, bins) & is_near_edge(place_of(items[k], bins.scale), bins.scale))
            found[k] -= key < bins.edges[found[k]];
    }
}

#else

INLINE uint bin_of(in_t item, bins_t bins) {
    const scale_t scale = bins.scale;
    const word_t key = TO_KEY(IN, item), steps = key - bins.lowest_key;
    const word_t least = HIGH_PRODUCT(steps, scale.fraction[1]);
    const bool carries = steps * scale.fraction[0] + least < least;
    const uint bin = steps * scale.whole + HIGH_PRODUCT(steps, scale.fraction[0]) + carries;
    return has_bin(key, bins) ? min(bin, bins.count - 1) : bins.count;
}

INLINE void find_bins(const in_t *items, uint *found, const uint len, bins_t bins) {
    UNROLL for (uint k = 0; k < len; k++) found[k] = bin_of(items[k], bins);
}

#endif
#else

// The searches go in step, so that their loads overlap.
INLINE void find_bins(const in_t *items, uint *found, const uint len, bins_t bins) {
    UNROLL for (uint k = 0; k < len; k++) found[k] = 0;
    for (uint left = bins.count; left > 1; left -= left / 2) {
        UNROLL for (uint k = 0; k < len; k++)
            found[k] += bins.edges[found[k] + left / 2] <= TO_KEY(IN, items[k]) ? left / 2 : 0;
    }
    UNROLL for (uint k = 0; k < len; k++)
        found[k] = has_bin(TO_KEY(IN, items[k]), bins) ? found[k] : bins.count;
}

#endif
