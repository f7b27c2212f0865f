// Exchanges between the lanes of a warp. Every lane must take part.
//
// Without shuffles, one work-item acts alone wherever a warp would vote.
#include "lib/shape.cl"

#if HAS_SHUFFLE

#define VOTERS 32

INLINE uint warp_vote(bool yes) {
    uint votes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
                 : "=r"(votes)
                 : "r"((uint)yes));
    return votes;
}

// Orders local memory between the lanes.
INLINE void warp_sync(void) { __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

// `mode` is "up" or "down", by `lane` lanes, or "idx"; `clamp` is PTX's bound for that mode.
#define DEFINE_SHUFFLE(name, type, mode, clamp)                                          \
    INLINE type name(type value, uint lane) {                                            \
        union { uint words[(sizeof(type) + 3) / 4]; type value; } parts = {{0}};         \
        parts.value = value;                                                             \
        UNROLL for (uint w = 0; w < (sizeof(type) + 3) / 4; w++) {                       \
            uint word = parts.words[w];                                                  \
            __asm__ volatile("shfl.sync." mode ".b32 %0, %0, %1, " clamp ", 0xffffffff;" \
                         : "+r"(word)                                                    \
                         : "r"(lane));                                                   \
            parts.words[w] = word;                                                       \
        }                                                                                \
        return parts.value;                                                              \
    }

#define DEFINE_SHUFFLES(name, type)                       \
    DEFINE_SHUFFLE(name##_from_below, type, "up", "0")    \
    DEFINE_SHUFFLE(name##_from_above, type, "down", "31") \
    DEFINE_SHUFFLE(name##_from_lane, type, "idx", "31")

DEFINE_SHUFFLES(word, uint)

// The lanes whose `value` agrees with this lane's in its low `bits` bits.
INLINE uint warp_match(uint value, uint bits) {
    uint peers = ~0u;
    UNROLL for (uint bit = 0; bit < bits; bit++) {
        uint agree;
        __asm__ volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                         "vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }"
                         : "=r"(agree)
                         : "r"(value), "r"(1u << bit));
        peers &= agree;
    }
    return peers;
}

#else

#define VOTERS 1

INLINE uint warp_vote(bool yes) { return yes; }
INLINE void warp_sync(void) {}

#define DEFINE_SHUFFLES(name, type)

#endif
