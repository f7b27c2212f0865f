// Atomics on global memory that hold across work-groups. OpenCL C 1.2 cannot ask for that, so
// there it is assumed: see docs/devices.md.

#define HAS_DEVICE_SCOPE (__OPENCL_C_VERSION__ == 200)
#if __OPENCL_C_VERSION__ >= 300 && defined(__opencl_c_atomic_scope_device)
#undef HAS_DEVICE_SCOPE
#define HAS_DEVICE_SCOPE 1
#endif

// `name` is add, or, min or max; each returns the old value.
#if HAS_DEVICE_SCOPE

#define DEVICE_SCOPE memory_order_relaxed, memory_scope_device
#define AS_ATOMIC(type, cell) (volatile global atomic_##type *)(cell)
#define GLOBAL_UPDATE(name, cell, value) \
    atomic_fetch_##name##_explicit(AS_ATOMIC(uint, cell), (uint)(value), DEVICE_SCOPE)
#define GLOBAL_STORE(cell, value) \
    atomic_store_explicit(AS_ATOMIC(uint, cell), (uint)(value), DEVICE_SCOPE)
#define GLOBAL_LOAD(cell) atomic_load_explicit(AS_ATOMIC(uint, cell), DEVICE_SCOPE)

#else

#define GLOBAL_UPDATE(name, cell, value) atomic_##name(cell, (uint)(value))
#define GLOBAL_STORE(cell, value) atomic_xchg(cell, (uint)(value))
#define GLOBAL_LOAD(cell) atomic_or(cell, 0u)

#endif
