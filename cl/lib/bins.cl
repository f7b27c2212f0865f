// Finding a value's bin, exactly. src/primitives/histogram/bins.rs explains the fields.
//
// The host defines IN_BYTES, IN_IS_FLOAT, and SCALED for even bins or SEARCHED for any.

#if IN_BYTES == 8
typedef ulong word_t;
#define POSITION(value, unit) (word_t)(long)((value) * as_double(unit))
#else
typedef uint word_t;
#define POSITION(value, unit) (word_t)(int)((value) * as_float(unit))
#endif

typedef struct {
    uint count;
    word_t lowest_key, key_span, unit, origin, ratio[3], doubt;
    global const word_t *edges;
} bins_t;

#define BINS_ARGS                                                                   \
    uint bin_count, word_t lowest_key, word_t key_span, word_t unit, word_t origin, \
        word_t ratio_0, word_t ratio_1, word_t ratio_2, word_t doubt, global const word_t *edges
#define BINS                                                                              \
    ((bins_t){bin_count, lowest_key, key_span, unit, origin, {ratio_0, ratio_1, ratio_2}, \
              doubt, edges})

INLINE bool has_bin(in_t item, bins_t bins) {
    return (word_t)TO_KEY(IN, item) - bins.lowest_key <= bins.key_span;
}

#if SCALED

typedef struct {
    word_t whole, fraction;
} place_t;

// `steps` times the ratio, plus the doubt.
INLINE place_t place_of(word_t steps, bins_t bins) {
#if IN_BYTES == 8
    const word_t least = mul_hi(steps, bins.ratio[2]), middle = steps * bins.ratio[1] + least;
    place_t place = {mul_hi(steps, bins.ratio[1]) + (middle < least), middle};
    if (IN_IS_FLOAT) {
        place.fraction += bins.doubt;
        place.whole += place.fraction < middle;
    }
#else
    const ulong least = (ulong)mul_hi(steps, bins.ratio[2]) + (IN_IS_FLOAT ? bins.doubt : 0);
    const ulong middle = (ulong)steps * bins.ratio[1] + least;
    place_t place = {middle >> 32, middle};
#endif
    place.whole += steps * bins.ratio[0];
    return place;
}

// The item must have a bin.
INLINE uint bin_of(in_t item, bins_t bins) {
    const word_t key = TO_KEY(IN, item);
#if IN_IS_FLOAT
    // Scaling by a power of two does not round, so no compiler option changes the position.
    place_t place = place_of(POSITION(FROM_IN(item), bins.unit) - bins.origin, bins);
    if (place.fraction < 2 * bins.doubt) place.whole -= key < bins.edges[place.whole];
#else
    const place_t place = place_of(key - bins.lowest_key, bins);
#endif
    return min((uint)place.whole, bins.count - 1);
}

#else

INLINE uint bin_of(in_t item, bins_t bins) {
    const word_t key = TO_KEY(IN, item);
    uint bin = 0;
    for (uint left = bins.count; left > 1; left -= left / 2) {
        const uint probe = bin + left / 2;
        bin = bins.edges[probe] <= key ? probe : bin;
    }
    return bin;
}

#endif
