// Join: each left row, once for each right row of its key.
//
// `found` has the number of each left row's key among the right ones, or UINT_MAX. The right rows
// of key n are in `rows`, from offsets[n] to offsets[n + 1].
#include "lib/stretch.cl"

typedef struct {
    global const ulong *ends;
    global const uint *found, *offsets, *rows;
    global uint *left, *right;
} job_t;

INLINE void emit(job_t job, ulong left, ulong at) {
    const uint key = job.found[left];
    job.left[at] = left;
    job.right[at] = key == UINT_MAX ? key : job.rows[job.offsets[key + 1] - (job.ends[left] - at)];
}

#include "lib/expansion.cl"

KERNEL void join_count(global const uint *found, global const uint *offsets, uint if_unmatched,
                       global ulong *counts, ulong len PARAM_ARGS) {
    FOR_EACH_INDEX(left, len) {
        const uint key = found[left];
        counts[left] = key == UINT_MAX ? if_unmatched : offsets[key + 1] - offsets[key];
    }
}

KERNEL void join_pairs(EXPANSION_ARGS, global const uint *found, global const uint *offsets,
                       global const uint *rows, global uint *left, global uint *right PARAM_ARGS) {
    const job_t job = {ends, found, offsets, rows, left, right};
    EXPAND(job);
}
