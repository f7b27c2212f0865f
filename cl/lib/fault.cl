// Telling the host of a bad index. The low half of a code is the place of its launch's own flag:
// see src/runtime/ledger/flags.rs.
#include "lib/atomics.cl"

#define clprims_raise_fault(flags, code) GLOBAL_STORE((flags) + ((code) & 0xffff), code)
