// Wrapping arithmetic, and the order of numbers. It works on bits, so it holds under any
// compiler options.
#pragma requires HAS_FP64
#include "lib/atomics.cl"

#define INLINE static inline __attribute__((always_inline))
#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)

// For a type whose size the host relies on.
#define CHECK_SIZE(type, bytes) typedef char size_of_##type[sizeof(type) == (bytes) ? 1 : -1]

// Signed overflow is undefined in OpenCL C, so these work in `bits`, the unsigned form of `type`.
#define WRAPPING_ADD(type, bits, a, b) as_##type((bits)(as_##bits(a) + as_##bits(b)))
#define WRAPPING_MUL(type, bits, a, b) as_##type((bits)(1u * as_##bits(a) * as_##bits(b)))

// A key is an unsigned integer that stands for a number. Floats have three, and integers one.
#define KEY(type) PASTE(type, _key)
#define MAX_KEY(type) ((KEY(type))~0ul)
#define IS_NAN(type, value) PASTE(type, _is_nan)(value)
#define IS_FLOAT(type) IS_NAN(type, FROM_KEY(type, 0))

// The cheapest, in the order of Rust's `total_cmp`: a NaN lies beyond the infinity of its sign.
#define TO_KEY(type, value) PASTE(type, _to_key)(value)
#define FROM_KEY(type, key) PASTE(type, _from_key)(key)

// The order that users see: both zeros have the key of +0, and every NaN has the highest.
#define TO_TIED_KEY(type, value) PASTE(type, _to_tied_key)(value)

// That order with its ties broken by bits, so that the number can be had back. Negative NaNs wrap
// round to the top.
#define TO_UNTIED_KEY(type, value) ((KEY(type))(TO_KEY(type, value) - PASTE(type, _lowest_key)()))
#define FROM_UNTIED_KEY(type, key) FROM_KEY(type, (key) + PASTE(type, _lowest_key)())

#define DEFINE_INTEGER(type, bits, sign)                                            \
    typedef bits type##_key;                                                        \
    INLINE bits type##_to_key(type value) { return as_##bits(value) ^ sign; }       \
    INLINE type type##_from_key(bits key) { return as_##type((bits)(key ^ sign)); } \
    INLINE bool type##_is_nan(type value) { return false; }                         \
    INLINE bits type##_to_tied_key(type value) { return type##_to_key(value); }     \
    INLINE bits type##_lowest_key(void) { return 0; }

// `stored` is how the kernels hold a `type`.
#define DEFINE_FLOAT_TIES(type, stored, bits, sign, infinity)                           \
    INLINE bool type##_is_nan(stored value) {                                           \
        return (as_##bits(value) & (sign - 1)) > infinity;                              \
    }                                                                                   \
    INLINE bits type##_to_tied_key(stored value) {                                      \
        const bits raw = as_##bits(value), key = raw > sign ? ~raw : raw | sign;        \
        return type##_is_nan(value) ? MAX_KEY(type) : key;                              \
    }                                                                                   \
    INLINE bits type##_lowest_key(void) { return sign - 1 - infinity; }

#define DEFINE_FLOAT(type, bits, signed_bits, sign, infinity)                                   \
    typedef bits type##_key;                                                                    \
    INLINE bits type##_to_key(type value) {                                                     \
        return as_##bits(value) ^ (as_##bits(as_##signed_bits(value) >> (sizeof(bits) * 8 - 1)) \
                                   | sign);                                                     \
    }                                                                                           \
    INLINE type type##_from_key(bits key) { return as_##type(key & sign ? key ^ sign : ~key); } \
    DEFINE_FLOAT_TIES(type, type, bits, sign, infinity)

DEFINE_INTEGER(uchar, uchar, 0)
DEFINE_INTEGER(ushort, ushort, 0)
DEFINE_INTEGER(uint, uint, 0)
DEFINE_INTEGER(ulong, ulong, 0)
DEFINE_INTEGER(char, uchar, 0x80u)
DEFINE_INTEGER(short, ushort, 0x8000u)
DEFINE_INTEGER(int, uint, 0x80000000u)
DEFINE_INTEGER(long, ulong, 0x8000000000000000ul)
DEFINE_FLOAT(float, uint, int, 0x80000000u, 0x7f800000u)
#if HAS_FP64
DEFINE_FLOAT(double, ulong, long, 0x8000000000000000ul, 0x7ff0000000000000ul)
#endif

// Adds in 32-bit halves, which needs no extension. The sum is right once the launch has ended.
INLINE void atomic_add_wide(global ulong *cell, ulong value) {
    global uint *halves = (global uint *)cell;
    const uint low = (uint)value, before = GLOBAL_UPDATE(add, halves, low);
    const uint high = (uint)(value >> 32) + (before + low < low);
    if (high) GLOBAL_UPDATE(add, halves + 1, high);
}
