"""The jobs of benches/primitives/arrays.rs in PyTorch on a GPU, or in NumPy.

Usage: arrays.py torch|numpy BITS    (the length as a power of two)
"""

import sys
from collections.abc import Callable
from typing import Any

from timing import require, time_rows

STEPS_LENGTH = 1 << 14


def filtered_sum(price: Any, amount: Any, discount: Any, day: Any) -> Any:
    return (price * amount * ((discount > 0.25) & (day < 0.5))).sum()


def bench_torch(length: int) -> None:
    import torch

    def time(name: str, elements: int, work: Callable[[], Any]) -> None:
        def run() -> None:
            result = work()
            result.item() if result.dim() == 0 else torch.cuda.synchronize()

        run()
        time_rows([name], elements, run)

    def eager_and_compiled(name: str, job: Callable[..., Any], *inputs: Any) -> None:
        expected = job(*(column.double() for column in inputs))
        for variant, form in [("/eager", job), ("", torch.compile(job))]:
            require(bool((form(*inputs) - expected).norm() <= 1e-4 * expected.norm()), name)
            time(name + variant, length, lambda form=form: form(*inputs))  # type: ignore[misc]

    torch.manual_seed(3)
    columns = [torch.rand(length, device="cuda") for _ in range(4)]
    x = columns[0]
    eager_and_compiled("array-filtered-sum", filtered_sum, *columns)
    eager_and_compiled("array-z-score", lambda x: (x - x.mean()) / x.std(correction=0), x)
    eager_and_compiled("array-softmax", lambda x: torch.softmax(x, 0), x * 10)

    values, counts = x[: length // 4], torch.full((length // 4,), 4, device="cuda").int()
    for variant in ["even", "skewed"]:
        require(len(values.repeat_interleave(counts)) == length, "repeat")
        time(f"array-repeat-{variant}", length, lambda: values.repeat_interleave(counts))
        counts[:] = 2
        counts[length // 12] += length // 2

    def twenty_steps() -> Any:
        y = short
        for step in range(10):
            y = y * 0.9 + step / 8
        return y.sum()

    short = x[:STEPS_LENGTH].clone()
    time("array-20-steps", STEPS_LENGTH, twenty_steps)


def bench_numpy(length: int) -> None:
    import numpy as np

    def softmax() -> Any:
        weights = np.exp(logits - logits.max())
        weights /= weights.sum()
        return weights

    columns = np.random.default_rng(3).random((4, length), dtype=np.float32)
    x, logits = columns[0], columns[0] * 10
    require(abs(filtered_sum(*columns) / length - 0.09375) < 1e-2, "filtered sum")
    require(abs(softmax().sum() - 1) < 1e-3, "softmax")
    time_rows(["array-filtered-sum"], length, lambda: filtered_sum(*columns))
    time_rows(["array-z-score"], length, lambda: (x - x.mean()) / x.std())
    time_rows(["array-softmax"], length, softmax)
    # On one core. Unlike ours, its time includes a copy.
    keys = np.random.default_rng(3).integers(1 << 32, size=length, dtype=np.uint32)
    time_rows(["radix-sort-u32"], length, lambda: np.sort(keys))


if __name__ == "__main__":
    {"torch": bench_torch, "numpy": bench_numpy}[sys.argv[1]](1 << int(sys.argv[2]))
