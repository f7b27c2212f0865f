// A table of the first row that has each key.
//
// A slot holds a row and not a key, so no key is reserved and 32-bit atomics suffice. With a `seed`
// of 0 a key's slot is its code. Otherwise that is hashed, and the next free one is taken.
#pragma requires REPORTS_RACES
#include "lib/codes.cl"
#include "lib/stretch.cl"

#define TABLE_ARGS KEYS_ARGS(known), ulong slot_count, ulong seed

INLINE ulong hashed_slot(code_t order, ulong slot_count, ulong seed) {
    const ulong mixed = (order ^ seed) * 0x9e3779b97f4a7c15ul;
    const uint hash = (mixed ^ mixed >> 32) * 0xd1342543de82ef95ul >> 32;
    return mul_hi(hash, (uint)slot_count) + hash * (slot_count >> 32);
}

INLINE ulong first_slot(code_t order, scale_t scale, ulong slot_count, ulong seed) {
    return seed ? hashed_slot(order, slot_count, seed) : code_of(order, scale);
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

typedef struct {
    global const word_t *keys;
    scale_t scale;
    global uint *slots;
    ulong slot_count, seed;
} table_t;

#define TABLE ((table_t){known + known_offset, known_scale, slots, slot_count, seed})
// Two words follow the slots, and start as NO_ROW too. The first changes if a key repeats. The
// second counts the keys, less one, in a table that may give up.
#define REPEATS(table) ((table).slots + (table).slot_count)
#define KEY_COUNT(table) (REPEATS(table) + 1)
#define STEPS_BETWEEN_LOOKS 8

typedef enum { IS_NEW, IS_REPEAT, HAS_NO_SLOT } outcome_t;

INLINE outcome_t try_slot(table_t table, ulong slot, uint row, code_t order) {
    uint held = LOOK_AT(table.slots + slot, const);
    if (held == NO_ROW) held = fill_if_free(table.slots + slot, row);
    if (held == NO_ROW) return IS_NEW;
    if (table.seed && order_of(table.keys[held], table.scale) != order) return HAS_NO_SLOT;
    if (row < held) GLOBAL_UPDATE(min, table.slots + slot, row);
    return IS_REPEAT;
}

// Unless `too_many` is 0, it gives up once the table has so many keys.
INLINE outcome_t insert(table_t table, uint row, uint too_many) {
    const code_t order = order_of(table.keys[row], table.scale);
    // Otherwise all of a run of equal keys would meet at one slot.
    if (row > 0 && order_of(table.keys[sub_sat(row, 1u)], table.scale) == order) return IS_REPEAT;
    const ulong slot_count = table.slot_count;
    ulong slot = first_slot(order, table.scale, slot_count, table.seed);
    outcome_t outcome = HAS_NO_SLOT;
    // In rounds, so that no new key waits to be counted while a neighbouring lane searches on.
    for (ulong steps = 0; outcome == HAS_NO_SLOT && steps < slot_count;
         steps += STEPS_BETWEEN_LOOKS) {
        if (too_many && LOOK_AT(KEY_COUNT(table), volatile) + 1 >= too_many) break;
        for (uint step = 0; step < STEPS_BETWEEN_LOOKS && outcome == HAS_NO_SLOT; step++) {
            outcome = try_slot(table, slot, row, order);
            slot = NEXT_SLOT(slot);
        }
        if (too_many && outcome == IS_NEW) GLOBAL_UPDATE(add, KEY_COUNT(table), 1);
    }
    return outcome;
}

// There must be a slot for each row.
KERNEL void keys_insert(TABLE_ARGS, global uint *slots, ulong len PARAM_ARGS) {
    bool repeats = false;
    FOR_EACH_INDEX(row, len) repeats |= insert(TABLE, row, 0) == IS_REPEAT;
    if (repeats && LOOK_AT(REPEATS(TABLE), const)) GLOBAL_STORE(REPEATS(TABLE), 0);
}

// Gives the key in each slot, and for a free one that of the first row. It also counts the keys.
KERNEL void keys_copy_held(TABLE_ARGS, global uint *slots, global code_t *held PARAM_ARGS) {
    local uint taken;
    if (LOCAL_ID == 0) taken = 0;
    SYNC_GROUP();
    uint own = 0;
    FOR_EACH_INDEX(slot, slot_count) {
        const uint row = slots[slot];
        held[slot] = ORDER_AT(known, row == NO_ROW ? 0 : row);
        own += row != NO_ROW;
    }
    if (own) atomic_add(&taken, own);
    SYNC_GROUP();
    if (LOCAL_ID == 0 && taken) GLOBAL_UPDATE(add, KEY_COUNT(TABLE), taken);
}

// Takes the rows from `start` on into a hashed table. Most have a key that an earlier row had,
// which one load from the copy of those shows.
KERNEL void keys_insert_more(TABLE_ARGS, global uint *slots, global const code_t *held, ulong start,
                             ulong len, uint too_many PARAM_ARGS) {
    FOR_EACH_BATCH(first, start, len) {
        word_t words[INDICES_EACH] = {0};
        uint pending = 0;
        FOR_EACH_OF_BATCH(k, past, first, len) words[k] = (known + known_offset + first)[past];
        code_t orders[INDICES_EACH], found[INDICES_EACH];
        _Pragma("unroll") for (uint k = 0; k < INDICES_EACH; k++) {
            orders[k] = order_of(words[k], known_scale);
            found[k] = held[hashed_slot(orders[k], slot_count, seed)];
        }
        FOR_EACH_OF_BATCH(k, past, first, len) pending |= (uint)(found[k] != orders[k]) << k;
        for (; pending; pending &= pending - 1) {
            const uint row = first + (31 - clz(pending & -pending)) * GROUP;
            if (insert(TABLE, row, too_many) == HAS_NO_SLOT) return;
        }
    }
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
