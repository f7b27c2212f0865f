// Where a launch's elements lie within the call's. The host passes this with the parameters.
#pragma requires STREAMED   // a launch has one chunk of host data, and the carry of the one before
#pragma requires HAS_COUNT  // a count on the device says how many of the elements take part

#if STREAMED
#define FIRST_INDEX (params->first_index)
#define IS_LAST_CHUNK (!params->carry_out)
#define CARRIED_IN(otherwise) \
    (params->carry_in ? *(global const carry_t *)params->carry_in : (otherwise))
#define CARRY_OUT(carry) \
    if (params->carry_out) *(global carry_t *)params->carry_out = (carry)
#else
#define FIRST_INDEX 0ul
#define IS_LAST_CHUNK true
#define CARRIED_IN(otherwise) (otherwise)
#define CARRY_OUT(carry)
#endif

// How many of the launch's `len` elements take part.
INLINE ulong counted(ulong len, PARAMS) {
#if HAS_COUNT
    ulong wanted = sub_sat(params->count[params->count_offset], FIRST_INDEX);
    if (wanted > len && IS_LAST_CHUNK && get_global_id(0) == 0)
        clprims_raise_fault(params->count_flag, params->count_code);
    len = min(len, wanted);
#endif
    return len;
}
