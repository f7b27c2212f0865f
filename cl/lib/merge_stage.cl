// The stage: a tile of keys and values in local memory, and moving it in and out.
#include "lib/runs.cl"

// A work-item whose keys run out reads on, by up to ITEMS, and ignores what it finds.
#define STAGE_LEN ((GROUP + 1) * ITEMS + 1)

typedef struct {
    in_t keys[STAGE_LEN] __attribute__((aligned(16)));
    value_t values[VALUE_BYTES ? STAGE_LEN : 1] __attribute__((aligned(16)));
    uint stops[GROUP];  // where each work-item stopped in the second run of its pair
    uint spoilt;        // whether a merge lost or doubled an element
} stage_t;

#define FOR_EACH_KEY(k) UNROLL for (uint k = 0; k < ITEMS; k++)

// Asynchronous copies pass by the registers, so all of a tile's loads are in flight at once.
#define HAS_ASYNC_COPY (PTX >= 8)

#if HAS_ASYNC_COPY
#define COPY_WORDS(bytes)                                                           \
    for (uint at = LOCAL_ID * bytes; at < len * size; at += GROUP * bytes)          \
        __asm__ volatile("cp.async.ca.shared.global [%0], [%1], " #bytes ";"        \
                         ::"r"((uint)(size_t)to + at), "l"(from + at) : "memory")
#endif

// Starts to copy `len` elements of `size` bytes, if the device can do that asynchronously.
INLINE bool start_copy(global const uchar *from, local uchar *to, uint len, uint size) {
#if HAS_ASYNC_COPY
    if (size % 16 == 0) COPY_WORDS(16);
    else if (size % 8 == 0) COPY_WORDS(8);
    else if (size % 4 == 0) COPY_WORDS(4);
#endif
    return HAS_ASYNC_COPY && size % 4 == 0;
}

// Loads come in batches, so that they wait for memory together.
#define BATCH (ITEMS / 4 + 1)
#define DEFINE_STAGING(name, type)                                                             \
    INLINE void name(global const type *from, local type *to, uint len) {                      \
        if (start_copy((global const uchar *)from, (local uchar *)to, len, sizeof(type)))      \
            return;                                                                            \
        for (uint first = LOCAL_ID; first < len; first += BATCH * GROUP) {                     \
            type batch[BATCH];                                                                 \
            UNROLL for (uint k = 0; k < BATCH; k++)                                            \
                if (first + k * GROUP < len) batch[k] = (from + first)[k * GROUP];             \
            UNROLL for (uint k = 0; k < BATCH; k++)                                            \
                if (first + k * GROUP < len) (to + first)[k * GROUP] = batch[k];               \
        }                                                                                      \
    }
DEFINE_STAGING(stage_keys, in_t)
DEFINE_STAGING(stage_values, value_t)

// Starts to copy `run` to the stage, from position `first` on.
INLINE void stage_run(local stage_t *stage, run_t run, uint first) {
    stage_keys(run.keys, stage->keys + first, run.len);
    if (VALUE_BYTES) stage_values(run.values, stage->values + first, run.len);
}

// Fills a gap between or after the runs, so that what is read there and ignored is defined.
INLINE void clear_stage(local stage_t *stage, uint first, uint end) {
    const union { uchar bytes[sizeof(in_t)]; in_t value; } no_key = {{0}};
    const union { uchar bytes[sizeof(value_t)]; value_t value; } no_value = {{0}};
    _Pragma("unroll 1") for (uint i = first + LOCAL_ID; i < end; i += GROUP) {
        stage->keys[i] = no_key.value;
        if (VALUE_BYTES) stage->values[i] = no_value.value;
    }
}

// Waits for the runs, the last of which stops at `end`.
INLINE void finish_staging(local stage_t *stage, uint end) {
    clear_stage(stage, end, STAGE_LEN);
    if (LOCAL_ID == 0) stage->spoilt = 0;
#if HAS_ASYNC_COPY
    __asm__ volatile("cp.async.wait_all;" ::: "memory");
#endif
    SYNC_GROUP();
}

// Fills `out` from the start of the stage.
INLINE void unstage(local const stage_t *stage, run_t out) {
    const uint len = out.len;
    FOR_EACH_KEY(k) {
        if (LOCAL_ID + k * GROUP < len) {
            (out.keys + LOCAL_ID)[k * GROUP] = (stage->keys + LOCAL_ID)[k * GROUP];
            if (VALUE_BYTES)
                (out.values + LOCAL_ID)[k * GROUP] = (stage->values + LOCAL_ID)[k * GROUP];
        }
    }
}
