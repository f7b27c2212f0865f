// An input that is computed from columns, which the host passes with the parameters.
#pragma requires DERIVED      // with column0_t and on, derived_t, clprims_derive and TO_DERIVED
#pragma requires FILTERED     // with a clprims_filter for each number of EACH_FILTER
#pragma requires EACH_COLUMN  // applies a macro to the number of each column after the first
#pragma requires EACH_SOURCE  // the same for all the columns that are derived from, if any

#define COLUMN_AT(n, index) params->column##n[params->column##n##_offset + (index)]
#define COLUMN_AT_INDEX(n) , COLUMN_AT(n, index)

// A function of an element of each column takes these, and is given them by name or from memory.
#define SOURCE_ARG(n) column##n##_t source##n,
#define SOURCE_NAME(n) source##n,
#define SOURCE_AT_INDEX(n) COLUMN_AT(n, index),
#define SOURCE_ARGS EACH_SOURCE(SOURCE_ARG) ulong index, PARAMS
#define SOURCES EACH_SOURCE(SOURCE_NAME) index, params
#define SOURCES_AT_INDEX EACH_SOURCE(SOURCE_AT_INDEX) index, params

// Whether every filter keeps an element that exists.
INLINE bool passes_filters(SOURCE_ARGS) {
#define PASSES_FILTER(n) && clprims_filter##n(SOURCES)
    return true EACH_FILTER(PASSES_FILTER);
}

INLINE bool is_kept(ulong index, PARAMS) { return passes_filters(SOURCES_AT_INDEX); }

#if DERIVED

// One that is not kept has zero bytes. A kernel's in_t may be just the element's bits.
INLINE in_t derive_if(bool keeps, SOURCE_ARGS) {
    union { uchar bytes[sizeof(in_t)]; derived_t derived; in_t item; } both = {{0}};
    if (keeps) both.derived = TO_DERIVED(clprims_derive(SOURCES));
    return both.item;
}

INLINE in_t derive(ulong index, PARAMS) {
    return derive_if(is_kept(index, params), SOURCES_AT_INDEX);
}

#endif
