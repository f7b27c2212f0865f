// The inputs that are read beside the first. The host defines ZIPPED as their number, and passes
// them with the parameters.

// Keeps one argument for each input that there is.
#if ZIPPED == 0
#define ZIP(x, y, z) x
#elif ZIPPED == 1
#define ZIP(x, y, z) x, y
#else
#define ZIP(x, y, z) x, y, z
#endif

#define SECOND_AT(index) params->second[params->second_offset + (index)]
#define THIRD_AT(index) params->third[params->third_offset + (index)]
