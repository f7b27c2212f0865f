// Giving each key of a tile its place in the order of one 8-bit digit.
//
// Each warp has a counter for each digit: first of such keys, then the next place for one.
#pragma constant RADIX_BITS 8
#include "lib/warp.cl"

#define DIGITS (1 << RADIX_BITS)

typedef struct {
    uint counters[WARPS][DIGITS];
} digit_counters_t;

INLINE void clear_counters(local digit_counters_t *digits) {
    local uint *words = (local uint *)digits;
    for (uint w = LOCAL_ID; w < sizeof(digit_counters_t) / sizeof(uint); w += GROUP) words[w] = 0;
}

INLINE void count_digit(local digit_counters_t *digits, uint digit) {
#if GROUP > 1
    atomic_add(&digits->counters[WARP_ID][digit], 1u);
#else
    digits->counters[0][digit]++;
#endif
}

// The next place, with lanes served in their order. Every work-item must take part.
INLINE uint rank_digit(local digit_counters_t *digits, uint digit) {
    local uint *counter = &digits->counters[WARP_ID][digit];
    const uint lanes_below = (1u << LANE_ID) - 1;
#if HAS_SHUFFLE
    uint peers = warp_match_byte(digit);
    uint ahead = popcount(peers & lanes_below), last_peer = 31 - clz(peers), first = 0;
    if (LANE_ID == last_peer) first = atomic_add(counter, ahead + 1);
    return word_from_lane(first, last_peer) + ahead;
#elif SUB_GROUP_BALLOTS
    uint peers = warp_match_byte(digit), place = *counter + popcount(peers & lanes_below);
    SYNC_EACH_WARP();
    if (peers >> LANE_ID == 1) *counter = place + 1;
    SYNC_EACH_WARP();
    return place;
#elif GROUP > 1
    // Without votes, each of up to 16 lanes also adds its bit to the counter's upper half.
    // PoCL 7 would take a plain load to be unchanged by that.
    const uint before = *(volatile local uint *)counter;
    SYNC_EACH_WARP();
    atomic_add(counter, 0x10000u << LANE_ID | 1);
    SYNC_EACH_WARP();
    return (before & 0xffff) + popcount((*counter - before) >> 16 & lanes_below);
#else
    return (*counter)++;
#endif
}
