// Tickets, and carries that work-groups pass to each other within one launch.
//
// A work-group reads here what another may be writing. So a carry is cut into words that each move
// atomically and carry their own tag: the launch's epoch and the kind of value. A reader accepts a
// carry only when all tags agree, so no fence is needed and nothing is cleared between launches.
// Reductions post their partial results here too.
#pragma requires carry_t
#pragma requires PATIENCE  // the looks at a silent work-group before its work is redone; 0 waits on
#include "lib/mailbox_header.cl"
#include "lib/shape.cl"

#define IS_PATIENT(turn) (!PATIENCE || (turn) < PATIENCE)

// OpenCL C 1.2 loads atomically only by an update, which is slow. A volatile load may be stale, but
// the tags make that a delay at worst. So the first looks use those, and the later ones insist.
#pragma requires REPORTS_RACES
#define IS_INSISTENT(turn) (HAS_DEVICE_SCOPE || REPORTS_RACES || (turn) >= 8)

// For tests, which make work-groups look further back, stall them, and run them in reverse.
#pragma requires POST_PREFIX_EVERY, STALL_EVERY, REVERSE_TICKETS

// Of every STALL_EVERY blocks, one never posts, and the next not before it has its prefix.
#if STALL_EVERY
#define IS_WITHHELD(block, is_prefix) ((block) % STALL_EVERY < ((is_prefix) ? 1 : 2))
#else
#define IS_WITHHELD(block, is_prefix) false
#endif

#define MAIL_NONE 2u
#define MAIL_TOTAL 0u   // of the sender's own tiles
#define MAIL_PREFIX 1u  // of everything up to and including them

#if PTX

typedef ulong mail_word_t;
typedef uint mail_part_t;

INLINE void store_word(global mail_word_t *address, mail_word_t word) {
    __asm__ volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(word) : "memory");
}

INLINE mail_word_t load_word(global mail_word_t *address, bool insists) {
    mail_word_t word;
    __asm__ volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address) : "memory");
    return word;
}

#else

typedef uint mail_word_t;
typedef ushort mail_part_t;

INLINE void store_word(global mail_word_t *address, mail_word_t word) {
    GLOBAL_STORE(address, word);
}

INLINE mail_word_t load_word(global mail_word_t *address, bool insists) {
    return insists ? GLOBAL_LOAD(address) : *(volatile global mail_word_t *)address;
}

#endif

#define MAIL_WORDS ((sizeof(carry_t) + sizeof(mail_part_t) - 1) / sizeof(mail_part_t))
#define MAIL_TAG_SHIFT (8 * sizeof(mail_part_t))

// The words follow the header: OpenCL C has no flexible array members. Rusticl loses the index
// after a cast straight from the struct to the type of its first member.
INLINE global mail_word_t *words_of(global mailbox_t *mailbox) {
    return (global mail_word_t *)((global uchar *)mailbox + MAILBOX_HEADER_BYTES);
}

typedef union {
    mail_part_t parts[MAIL_WORDS];
    carry_t carry;
} letter_t;

INLINE void post(global mailbox_t *mailbox, uint epoch, uint slot, uint kind, carry_t carry) {
    letter_t letter = {{0}};
    letter.carry = carry;
    mail_word_t tag = (mail_word_t)(2 * epoch + kind) << MAIL_TAG_SHIFT;
    UNROLL for (uint w = 0; w < MAIL_WORDS; w++)
        store_word(words_of(mailbox) + slot * MAIL_WORDS + w, tag | letter.parts[w]);
}

#define LOAD_AS_VECTORS(lanes)                                 \
    UNROLL for (uint v = 0; v < MAIL_WORDS / lanes; v++)       \
        vstore##lanes(((volatile global uint##lanes *)from)[v], v, words)

// Every work-group wants the same few cache lines, so it pays to make few requests.
INLINE void load_words(mail_word_t words[MAIL_WORDS], global mail_word_t *from, bool insists) {
#if !PTX
    if (!insists && MAIL_WORDS % 4 == 0) LOAD_AS_VECTORS(4);
    else if (!insists && MAIL_WORDS % 2 == 0) LOAD_AS_VECTORS(2);
    else
#endif
        UNROLL for (uint w = 0; w < MAIL_WORDS; w++) words[w] = load_word(from + w, insists);
}

// Returns the kind of carry that `slot` holds now; with MAIL_NONE, `carry` is junk.
INLINE uint peek(global mailbox_t *mailbox, uint epoch, uint slot, carry_t *carry, bool insists) {
    mail_word_t words[MAIL_WORDS];
    load_words(words, words_of(mailbox) + slot * MAIL_WORDS, insists);
    letter_t letter;
    uint tag = words[0] >> MAIL_TAG_SHIFT;
    bool whole = tag / 2 == epoch;
    UNROLL for (uint w = 0; w < MAIL_WORDS; w++) {
        whole &= words[w] >> MAIL_TAG_SHIFT == tag;
        letter.parts[w] = (mail_part_t)words[w];
    }
    *carry = letter.carry;
    return whole ? tag % 2 : MAIL_NONE;
}

// Numbers the work-groups in the order in which they get here. Each calls this once, and the last
// leaves the counter at zero for the next launch.
INLINE uint take_ticket(global mailbox_t *mailbox, local uint *ticket) {
    if (LOCAL_ID == 0) {
        *ticket = GLOBAL_UPDATE(add, &mailbox->tickets, 1);
        if (*ticket == get_num_groups(0) - 1) GLOBAL_STORE(&mailbox->tickets, 0);
    }
    SYNC_GROUP();
    return REVERSE_TICKETS ? get_num_groups(0) - 1 - *ticket : *ticket;
}

// The same for a work-group whose first work-item has just posted: whether all others have too.
INLINE bool finishes_last(global mailbox_t *mailbox, local uint *ticket) {
#if !PTX
    // Keeps the post ahead of the ticket, so that the last group has nobody to wait for.
    if (LOCAL_ID == 0) mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
    return take_ticket(mailbox, ticket) == get_num_groups(0) - 1;
}
