"""Timing for the peers in Python, by the same method as benches/primitives/harness.rs."""

import sys
import time
from collections.abc import Callable

WARM_UP_SECONDS = 0.02
BUDGET_SECONDS = 0.1
MIN_RUNS = 15
PATIENCE_SECONDS = 5.0


def run_for(work: Callable[[], object], budget: float, min_runs: int) -> list[float]:
    begun = time.perf_counter()
    times: list[float] = []
    while len(times) < min_runs or time.perf_counter() - begun < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        # Some peers take many seconds to sort on a CPU.
        if len(times) >= 3 and time.perf_counter() - begun > PATIENCE_SECONDS:
            break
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
