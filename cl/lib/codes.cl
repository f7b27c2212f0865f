// Keys of any number type, read as unsigned words.
//
// A key's order is its tied key of lib/number.cl. Its code is that order's distance from the
// lowest, without the low bits that all keys share.
#pragma requires WORD, WORD_BYTES

#define NO_ROW UINT_MAX

typedef WORD word_t;
#if WORD_BYTES == 8
typedef ulong code_t;
#else
typedef uint code_t;
#endif

// Arguments rather than macros, so that all types of one size share a program.
typedef struct {
    ulong sign;      // 0 for unsigned integers
    ulong infinity;  // 0 for integers
    ulong low, shift;
    ulong last;      // the highest code
} scale_t;

#define KEYS_ARGS(name) global const word_t *name, ulong name##_offset, scale_t name##_scale
#define ORDER_AT(name, index) order_of(name[name##_offset + (index)], name##_scale)

INLINE code_t order_of(code_t word, scale_t scale) {
    const code_t sign = scale.sign, infinity = scale.infinity;
    if (!infinity) return word ^ sign;
    return (word & ~sign) > infinity ? 2 * sign - 1 : word > sign ? (word_t)~word : word | sign;
}

// Above `last` for an order that has none.
INLINE code_t code_of(code_t order, scale_t scale) {
    return rotate((code_t)(order - scale.low), (code_t)(8 * sizeof(code_t) - scale.shift));
}

INLINE word_t word_of(code_t code, scale_t scale) {
    const code_t order = (code << scale.shift) + scale.low;
    return scale.infinity && !(order & scale.sign) ? ~order : order ^ scale.sign;
}
