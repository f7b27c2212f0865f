"""PyTorch's median and top-k, timed by the same method as benches/primitives/harness.rs.

Usage: pytorch.py BITS...    (lengths as powers of two)
"""

import sys
import time
from collections.abc import Callable

import torch

WARM_UP_SECONDS = 0.02
BUDGET_SECONDS = 0.1
MIN_RUNS = 15
TOP_K = 1024


def run_for(work: Callable[[], object], budget: float, min_runs: int) -> list[float]:
    begun = time.perf_counter()
    times: list[float] = []
    while len(times) < min_runs or time.perf_counter() - begun < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return times


def time_rows(names: list[str], length: int, work: Callable[[], object]) -> None:
    """Prints the median time of `work`, which must wait for the device, under each name."""
    run_for(work, WARM_UP_SECONDS, 2)
    times = sorted(run_for(work, BUDGET_SECONDS, MIN_RUNS))
    for name in names:
        print(f"{name:<28}{length:>11}{times[len(times) // 2] * 1e6:>12.1f}")


def require(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"failed: {what}")


def bench(length: int) -> None:
    # The distribution of the other side's plain rows: see `as_floats` in keys.rs.
    keys = torch.randint(2**32, (length,), device="cuda")
    data = ((keys.double() - 250) / 10).float()
    ordered = data.sort().values

    require(bool(data.median() == ordered[(length - 1) // 2]), "median")
    # `quantile` refuses long inputs, so three quartiles are held against one median.
    time_rows(["median-f32", "quartiles-f32"], length, lambda: data.median().item())

    k = min(TOP_K, length)
    values, indices = data.topk(k)
    require(values.equal(ordered[-k:].flip(0)) and values.equal(data[indices]), "top k")

    def top_k() -> None:
        torch.topk(data, k, out=(values, indices))
        torch.cuda.synchronize()

    time_rows(["top-1024-f32"], length, top_k)


if __name__ == "__main__":
    torch.manual_seed(3)
    for bits in sys.argv[1:]:
        bench(1 << int(bits))
