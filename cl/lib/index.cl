// Indices and offsets, which each call gives as uint or ulong.
#pragma switch WIDE_INDICES  // index_t is ulong

// Where speed depends on it, the host builds a program for each type.
#if WIDE_INDICES
typedef ulong index_t;
#else
typedef uint index_t;
#endif

// Elsewhere, one program takes both.
INLINE ulong load_index(global const uint *indices, bool wide, ulong at) {
    return wide ? ((global const ulong *)indices)[at] : indices[at];
}

INLINE void store_index(global uint *indices, bool wide, ulong at, ulong index) {
    if (wide) ((global ulong *)indices)[at] = index;
    else indices[at] = index;
}

// As load_index, for a kernel that has barriers.
INLINE ulong load_offset(global const uint *words, bool wide, ulong at) {
#if ON_CPU && GROUP > 1 && defined(__ENDIAN_LITTLE__)
    // No branch: in some builds, PoCL 5 takes the value after one to be the same in all work-items.
    words += at << wide;
    return upsample(words[wide] * wide, words[0]);
#else
    return load_index(words, wide, at);
#endif
}
