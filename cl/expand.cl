// Expand: each output is its run's value.
#pragma requires in_t

typedef struct {
    global const in_t *values;
    global in_t *out;
} job_t;

INLINE void emit(job_t job, ulong run, ulong at) { job.out[at] = job.values[run]; }

#include "lib/expansion.cl"

KERNEL void expand(EXPANSION_ARGS, global const in_t *values, ulong values_offset,
                   global in_t *out, ulong out_offset PARAM_ARGS) {
    const job_t job = {values + values_offset, out + out_offset};
    EXPAND(job);
}
