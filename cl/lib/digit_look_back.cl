// Decoupled look-back for many counts at once: one word for each tile and digit.
//
// These accesses race by design, and need no fence: a word moves atomically and is whole in itself.
// It is a 30-bit count, a bit that marks a prefix, and the parity of the launch that wrote it. The
// words start as zero, the first launch has parity 1, and every launch writes them all, so that
// none is cleared in between.
#pragma requires DIGITS
#include "lib/mailbox.cl"

#define COUNT_IS_PREFIX (1u << 30)
// Tiles that a work-item reads at once: each round trip to L2 lets many more tiles start.
#define COUNTS_IN_FLIGHT 2

typedef struct {
    global uint *words;
    ulong first_tile;  // of the launch
    uint tile, parity;
} count_board_t;

INLINE void post_count(count_board_t board, uint digit, uint count) {
    global uint *address = board.words + board.tile * DIGITS + digit;
    uint word = board.parity << 31 | count;
#if PTX
    __asm__ volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"(word) : "memory");
#else
    GLOBAL_STORE(address, word);
#endif
}

INLINE uint peek_count(global uint *address, bool insists) {
#if PTX
    uint word;
    __asm__ volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(address) : "memory");
    return word;
#else
    return load_word(address, insists);
#endif
}

// The search for how many keys with one digit the earlier tiles have.
typedef struct {
    uint sum;
    int next;  // the latest tile that the sum lacks, or -1
    bool is_done;
} digit_look_t;

// Goes on until it is done, or out of patience. This tile has posted its own `count`.
INLINE void count_earlier(digit_look_t *look, count_board_t board, uint digit, uint count) {
    // llvmpipe's idle lanes see tile 0, and their `next` never falls.
    const bool has_earlier = GROUP > 1 || board.tile > 0;
    for (uint idle_turns = 0; has_earlier && look->next >= 0 && IS_PATIENT(idle_turns);) {
        uint words[COUNTS_IN_FLIGHT];
        UNROLL for (int k = 0; k < COUNTS_IN_FLIGHT; k++) {
            global uint *word = board.words + max(look->next - k, 0) * DIGITS + digit;
            words[k] = peek_count(word, IS_INSISTENT(idle_turns));
        }
        bool going = true;
        UNROLL for (int k = 0; k < COUNTS_IN_FLIGHT; k++) {
            going = going && look->next >= 0 && words[k] >> 31 == board.parity
                    && !IS_WITHHELD(look->next, words[k] & COUNT_IS_PREFIX);
            if (k == 0) idle_turns += !going;
            if (going) {
                look->sum += words[k] % COUNT_IS_PREFIX;
                look->next = words[k] & COUNT_IS_PREFIX ? -1 : look->next - 1;
            }
        }
    }
    if (look->next < 0 && !look->is_done && board.tile % POST_PREFIX_EVERY == 0)
        post_count(board, digit, COUNT_IS_PREFIX | (look->sum + count));
    look->is_done = look->next < 0;
}
