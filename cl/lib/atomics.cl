// Atomics on global memory, which must hold across work-groups. OpenCL C 1.2 cannot ask for that,
// so there it is assumed: see docs/devices.md. `name` is add, or, min or max.

#if __OPENCL_C_VERSION__ == 200 \
    || (__OPENCL_C_VERSION__ > 200 && defined(__opencl_c_atomic_scope_device))

#define HAS_DEVICE_SCOPE 1
#define DEVICE_SCOPE memory_order_relaxed, memory_scope_device
#define AS_ATOMIC(type, cell) (volatile global atomic_##type *)(cell)
#define GLOBAL_UPDATE_OF(type, old_name, name, cell, value) \
    name(AS_ATOMIC(type, cell), (type)(value), DEVICE_SCOPE)
#define GLOBAL_STORE(cell, value) \
    atomic_store_explicit(AS_ATOMIC(uint, cell), (uint)(value), DEVICE_SCOPE)
#define GLOBAL_LOAD(cell) atomic_load_explicit(AS_ATOMIC(uint, cell), DEVICE_SCOPE)

#else

#define HAS_DEVICE_SCOPE 0
#define GLOBAL_UPDATE_OF(type, old_name, name, cell, value) old_name(cell, (type)(value))
#define GLOBAL_STORE(cell, value) atomic_xchg(cell, (uint)(value))
#define GLOBAL_LOAD(cell) atomic_or(cell, 0u)

#endif

// Returns the old value.
#define GLOBAL_UPDATE(name, cell, value) \
    GLOBAL_UPDATE_OF(uint, atomic_##name, atomic_fetch_##name##_explicit, cell, value)
