// A table of the first row that has each key.
//
// A slot holds a row and not a key, so no key is reserved and 32-bit atomics suffice. With a `seed`
// of 0 a key's slot is its code. Otherwise that is hashed, and the next free one is taken.
#pragma requires REPORTS_RACES
#include "lib/codes.cl"
#include "lib/stretch.cl"

// In a table that is a quarter full, the odds of so many taken slots in a row are 1 in 10^17.
#define MOST_STEPS 64

enum { HAS_GIVEN_UP, HAS_REPEATS };

#define TABLE_ARGS KEYS_ARGS(known), ulong slot_count, ulong seed

INLINE ulong first_slot(code_t order, scale_t scale, ulong slot_count, ulong seed) {
    if (!seed) return code_of(order, scale);
    ulong mixed = (order ^ seed) * 0x9e3779b97f4a7c15ul;
    mixed = (mixed ^ mixed >> 32) * 0xd1342543de82ef95ul;
    return mul_hi(mixed, slot_count);
}

#define NEXT_SLOT(slot) ((slot) + 1 == slot_count ? 0 : (slot) + 1)

// A slot's key never changes and its row only falls, so a stale load costs an update at worst.
#if HAS_DEVICE_SCOPE || REPORTS_RACES
#define LOOK_AT(cell, qualifier) GLOBAL_LOAD(cell)
#else
#define LOOK_AT(cell, qualifier) (*(qualifier global uint *)(cell))
#endif

// Returns what the slot held.
INLINE uint fill_if_free(global uint *slot, uint row) {
#if HAS_DEVICE_SCOPE
    uint held = NO_ROW;
    atomic_compare_exchange_strong_explicit(AS_ATOMIC(uint, slot), &held, row,
                                            memory_order_relaxed, DEVICE_SCOPE);
    return held;
#else
    return atomic_cmpxchg(slot, NO_ROW, row);
#endif
}

// The slots start as NO_ROW and `status` as zeros. A table that `may_give_up` does so once it is
// crowded; any other must have a slot to spare.
KERNEL void keys_insert(TABLE_ARGS, global uint *slots, ulong len, uint may_give_up,
                        global uint *status PARAM_ARGS) {
    bool gives_up = may_give_up && LOOK_AT(status + HAS_GIVEN_UP, volatile), repeats = false;
    FOR_EACH_INDEX(row, gives_up ? 0 : len) {
        const code_t order = ORDER_AT(known, row);
        // Otherwise all of a run of equal keys would meet at one slot.
        bool is_settled = row > 0 && ORDER_AT(known, sub_sat(row, 1ul)) == order;
        repeats |= is_settled;
        ulong slot = first_slot(order, known_scale, slot_count, seed);
        for (uint step = 1; !is_settled && !gives_up; step++, slot = NEXT_SLOT(slot)) {
            uint held = LOOK_AT(slots + slot, const);
            if (held == NO_ROW) held = fill_if_free(slots + slot, row);
            const bool is_repeat = held != NO_ROW && (!seed || ORDER_AT(known, held) == order);
            if (is_repeat && row < held) GLOBAL_UPDATE(min, slots + slot, row);
            repeats |= is_repeat;
            is_settled = is_repeat || held == NO_ROW;
            if (may_give_up && step % 8 == 0)
                gives_up = step == MOST_STEPS || LOOK_AT(status + HAS_GIVEN_UP, volatile);
        }
    }
    if (gives_up && !LOOK_AT(status + HAS_GIVEN_UP, volatile))
        GLOBAL_STORE(status + HAS_GIVEN_UP, 1);
    if (repeats && !LOOK_AT(status + HAS_REPEATS, const)) GLOBAL_STORE(status + HAS_REPEATS, 1);
}

// Writes each key's row, or NO_ROW; or else whether it has one, if `rows` is null.
KERNEL void keys_find(TABLE_ARGS, global const uint *slots, KEYS_ARGS(keys), ulong len,
                      global uint *rows, global uchar *mask PARAM_ARGS) {
    FOR_EACH_INDEX(at, len) {
        const code_t order = ORDER_AT(keys, at);
        ulong slot = first_slot(order, known_scale, slot_count, seed);
        uint row = slot < slot_count ? slots[slot] : NO_ROW;
        while (seed && row != NO_ROW && ORDER_AT(known, row) != order) {
            slot = NEXT_SLOT(slot);
            row = slots[slot];
        }
        if (rows) rows[at] = row;
        else mask[at] = row != NO_ROW;
    }
}
