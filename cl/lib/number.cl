// Wrapping arithmetic, and the order of numbers. It works on bits, so it holds under any
// compiler options.

#define INLINE static inline __attribute__((always_inline))
#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)

// Signed overflow is undefined in OpenCL C, so these work in `bits`, the unsigned twin of `type`.
#define WRAPPING_ADD(type, bits, a, b) as_##type((bits)(as_##bits(a) + as_##bits(b)))
#define WRAPPING_MUL(type, bits, a, b) as_##type((bits)(1u * as_##bits(a) * as_##bits(b)))

// A key is an unsigned integer that sorts as its number does under Rust's `total_cmp`.
#define KEY(type) PASTE(type, _key)
#define MAX_KEY(type) ((KEY(type))~0ul)
#define TO_KEY(type, value) PASTE(type, _to_key)(value)
#define FROM_KEY(type, key) PASTE(type, _from_key)(key)
#define IS_NAN(type, value) PASTE(type, _is_nan)(value)

#define DEFINE_INTEGER(type, bits, sign)                                            \
    typedef bits type##_key;                                                        \
    INLINE bits type##_to_key(type value) { return as_##bits(value) ^ sign; }       \
    INLINE type type##_from_key(bits key) { return as_##type((bits)(key ^ sign)); } \
    INLINE bool type##_is_nan(type value) { return false; }

#define DEFINE_FLOAT(type, bits, signed_bits, sign, infinity)                                   \
    typedef bits type##_key;                                                                    \
    INLINE bits type##_to_key(type value) {                                                     \
        return as_##bits(value) ^ (as_##bits(as_##signed_bits(value) >> (sizeof(bits) * 8 - 1)) \
                                   | sign);                                                     \
    }                                                                                           \
    INLINE type type##_from_key(bits key) { return as_##type(key & sign ? key ^ sign : ~key); } \
    INLINE bool type##_is_nan(type value) { return (as_##bits(value) & ~sign) > infinity; }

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
    uint low = (uint)value;
    uint high = (uint)(value >> 32) + (atomic_add(halves, low) + low < low);
    if (high) atomic_add(halves + 1, high);
}
