// The type of the indices or offsets that a call reads.

#if WIDE_INDICES
typedef ulong index_t;
#else
typedef uint index_t;
#endif
