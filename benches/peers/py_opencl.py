"""PyOpenCL's sum, scan and radix sort, with the data on the device and its memory pooled.

Usage: py_opencl.py DEVICE_NAME_PART BITS...    (lengths as powers of two)
"""

import sys

import numpy as np
import pyopencl as cl
from pyopencl import algorithm, array, reduction, scan, tools
from timing import require, time_rows


def bench(queue: cl.CommandQueue, length: int) -> None:
    context = queue.context
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    host = np.random.default_rng(3).integers(2**32, size=length, dtype=np.uint32)
    keys = array.to_device(queue, host, allocator=pool)
    total = int(host.sum(dtype=np.uint64))

    add = reduction.ReductionKernel(context, np.uint64, "0", "a + b", "x[i]", "unsigned *x")
    require(int(add(keys, allocator=pool).get()) == total, "sum")
    time_rows(["sum-u32"], length, lambda: add(keys, allocator=pool).get())

    running = scan.InclusiveScanKernel(context, np.uint32, "a + b", neutral="0")
    sums = array.empty_like(keys)

    def run_scan() -> None:
        running(keys, sums, allocator=pool)
        queue.finish()

    time_rows(["scan-u32"], length, run_scan)
    require(np.array_equal(sums.get(), host.cumsum(dtype=np.uint32)), "scan")

    # Its radix sort writes a new array, so the input needs no restoring.
    sort = algorithm.RadixSort(context, "unsigned *x", key_expr="x[i]", sort_arg_names=["x"])

    def run_sort() -> array.Array:
        (ordered,), _ = sort(keys, key_bits=32, allocator=pool)
        queue.finish()
        return ordered

    time_rows(["radix-sort-u32"], length, run_sort)
    found = run_sort().get()
    require(bool((found[:-1] <= found[1:]).all()), "sort")
    require(int(found.sum(dtype=np.uint64)) == total, "sort")


if __name__ == "__main__":
    wanted = sys.argv[1].lower()
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    named = [device for device in devices if wanted in device.name.lower()]
    require(len(named) > 0, f"finding a device whose name has `{wanted}`")
    print(f"# PyOpenCL {cl.VERSION_TEXT} on {named[0].name}")
    # On Intel's runtime a queue does not keep its context valid.
    context = cl.Context(named[:1])
    for bits in sys.argv[2:]:
        bench(cl.CommandQueue(context), 1 << int(bits))
