// Telling the host of a bad index. The low half of a code is the place of its launch's own flag:
// see src/runtime/ledger/flags.rs.
#pragma requires CLPRIMS_FLAGS_ON_HOST
#include "lib/atomics.cl"

#if CLPRIMS_FLAGS_ON_HOST
// There an exchange by each work-item would be very slow, and all store the same word.
#define clprims_raise_fault(flags, code) ((volatile global uint *)(flags))[(code) & 0xffff] = (code)
#else
#define clprims_raise_fault(flags, code) GLOBAL_STORE((flags) + ((code) & 0xffff), code)
#endif
