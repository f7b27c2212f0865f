// The warp and block building blocks for users' kernels; `Kernel` documents them.
//
// It shares its program with code that we do not know, so it stands alone and every name has our
// prefix. The host defines CLPRIMS_GROUP_SIZE and CLPRIMS_PTX.

#define CLPRIMS_INLINE static inline __attribute__((always_inline))
#define CLPRIMS_WARP_SIZE (CLPRIMS_GROUP_SIZE % 32 == 0 ? 32 : CLPRIMS_GROUP_SIZE)

CLPRIMS_INLINE uint clprims_local_id(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0)
           + get_local_id(0);
}

CLPRIMS_INLINE uint clprims_lane_id(void) { return clprims_local_id() % CLPRIMS_WARP_SIZE; }
CLPRIMS_INLINE uint clprims_warp_id(void) { return clprims_local_id() / CLPRIMS_WARP_SIZE; }

// Replaces `value` with that of another lane of the warp.
#if CLPRIMS_PTX && CLPRIMS_GROUP_SIZE % 32 == 0

#define CLPRIMS_EXCHANGE(type, value, lane, slots)                           \
    union { uint words[(sizeof(type) + 3) / 4]; type whole; } parts = {{0}}; \
    parts.whole = value;                                                     \
    _Pragma("unroll") for (uint w = 0; w < (sizeof(type) + 3) / 4; w++) {    \
        uint word = parts.words[w];                                          \
        __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;"     \
                         : "+r"(word)                                        \
                         : "r"(lane));                                       \
        parts.words[w] = word;                                               \
    }                                                                        \
    value = parts.whole

#else

#define CLPRIMS_EXCHANGE(type, value, lane, slots)                                   \
    slots[clprims_local_id()] = value;                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                    \
    value = slots[clprims_warp_id() * CLPRIMS_WARP_SIZE + lane % CLPRIMS_WARP_SIZE]; \
    barrier(CLK_LOCAL_MEM_FENCE)

#endif

#define CLPRIMS_FUNCTION(name, suffix)                               \
    CLPRIMS_INLINE name##_value_t name##suffix(name##_value_t value, \
                                               local name##_storage_t *storage)

#define CLPRIMS_COLLECTIVES(name, type, identity, combine)                                  \
    typedef type name##_value_t;                                                            \
    typedef struct { type slots[CLPRIMS_GROUP_SIZE]; } name##_storage_t;                    \
                                                                                            \
    CLPRIMS_INLINE type name##_identity(void) { return identity; }                          \
    CLPRIMS_INLINE type name##_combine(type a, type b) { return combine; }                  \
                                                                                            \
    CLPRIMS_INLINE type name##_from_lane(type value, uint lane,                             \
                                         local name##_storage_t *storage) {                 \
        CLPRIMS_EXCHANGE(type, value, lane, storage->slots);                                \
        return value;                                                                       \
    }                                                                                       \
                                                                                            \
    CLPRIMS_FUNCTION(name, _warp_inclusive) {                                               \
        for (uint step = 1; step < CLPRIMS_WARP_SIZE; step *= 2) {                          \
            type earlier = name##_from_lane(value, clprims_lane_id() - step, storage);      \
            if (clprims_lane_id() >= step) value = name##_combine(earlier, value);          \
        }                                                                                   \
        return value;                                                                       \
    }                                                                                       \
                                                                                            \
    CLPRIMS_FUNCTION(name, _warp_exclusive) {                                               \
        value = name##_warp_inclusive(value, storage);                                      \
        value = name##_from_lane(value, clprims_lane_id() - 1, storage);                    \
        return clprims_lane_id() == 0 ? name##_identity() : value;                          \
    }                                                                                       \
                                                                                            \
    CLPRIMS_FUNCTION(name, _warp_reduce) {                                                  \
        value = name##_warp_inclusive(value, storage);                                      \
        return name##_from_lane(value, CLPRIMS_WARP_SIZE - 1, storage);                     \
    }                                                                                       \
                                                                                            \
    /* Combines the first `warps` totals, each of which is in its warp's last lane. */      \
    CLPRIMS_INLINE type name##_fold_warps(type total, uint warps,                           \
                                          local name##_storage_t *storage) {                \
        if (clprims_lane_id() == CLPRIMS_WARP_SIZE - 1)                                     \
            storage->slots[clprims_warp_id()] = total;                                      \
        barrier(CLK_LOCAL_MEM_FENCE);                                                       \
        total = name##_identity();                                                          \
        for (uint warp = 0; warp < CLPRIMS_GROUP_SIZE / CLPRIMS_WARP_SIZE; warp++)          \
            if (warp < warps) total = name##_combine(total, storage->slots[warp]);          \
        barrier(CLK_LOCAL_MEM_FENCE);                                                       \
        return total;                                                                       \
    }                                                                                       \
                                                                                            \
    CLPRIMS_FUNCTION(name, _block_inclusive) {                                              \
        value = name##_warp_inclusive(value, storage);                                      \
        return name##_combine(name##_fold_warps(value, clprims_warp_id(), storage), value); \
    }                                                                                       \
                                                                                            \
    CLPRIMS_FUNCTION(name, _block_exclusive) {                                              \
        value = name##_warp_inclusive(value, storage);                                      \
        type before = name##_fold_warps(value, clprims_warp_id(), storage);                 \
        value = name##_from_lane(value, clprims_lane_id() - 1, storage);                    \
        return clprims_lane_id() == 0 ? before : name##_combine(before, value);             \
    }                                                                                       \
                                                                                            \
    CLPRIMS_FUNCTION(name, _block_reduce) {                                                 \
        value = name##_warp_inclusive(value, storage);                                      \
        return name##_fold_warps(value, CLPRIMS_GROUP_SIZE / CLPRIMS_WARP_SIZE, storage);   \
    }
