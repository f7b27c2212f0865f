"""PyTorch on rows and columns, and a copy and CuPy for windows: see primitives/grouped.rs.

Usage: groups.py BITS...    (lengths as powers of two)
"""

import sys
from collections.abc import Callable
from functools import partial

import cupy
import torch
from cupyx.scipy.ndimage import median_filter
from timing import require, time_rows

WIDTHS = [16, 256, 4096, 131_072]
WINDOWS = [9, 101, 1001]

WORK: dict[str, Callable[[torch.Tensor, int], object]] = {
    "sum": torch.sum,
    "argmax": torch.argmax,
    "variance": lambda x, axis: torch.var_mean(x, axis, correction=0),
    "cumsum": torch.cumsum,
    "median": torch.median,
    "top-8": lambda x, axis: torch.topk(x, 8, axis),
    "top-1000": lambda x, axis: torch.topk(x, min(1000, x.shape[axis]), axis),
    "sort": torch.sort,
    "argsort": lambda x, axis: torch.argsort(x, dim=axis, stable=True),
}


def time_row(name: str, length: int, work: Callable[[], object]) -> None:
    def waiting() -> None:
        work()
        torch.cuda.synchronize()

    time_rows([name], length, waiting)


def bench(length: int) -> None:
    data = torch.rand(length, device="cuda") * 8 - 3
    for size in WIDTHS:
        wide, tall = data.view(-1, size), data.view(size, -1)
        ordered = wide.sort(1).values
        require(wide.median(1).values.equal(ordered[:, (size - 1) // 2]), "median")
        require(wide.topk(8).values.equal(ordered[:, -8:].flip(1)), "top k")
        for shape, matrix, axis in [("rows", wide, 1), ("columns", wide, 0), ("height", tall, 0)]:
            for name, work in WORK.items():
                time_row(f"each-{name}/{shape}-{size}", length, partial(work, matrix, axis))
    logits = data[: length // 8].view(-1, 131_072)
    time_row("each-top-50/rows-131072", length // 8, partial(logits.topk, 50))

    copy, signal = torch.empty_like(data), cupy.asarray(data[: length // 16])
    for name in ["each-mean", "each-max"]:
        time_row(name, length, partial(copy.copy_, data))
    for window in WINDOWS:
        middle = median_filter(signal, window)[window // 2]
        require(bool(middle == cupy.median(signal[:window])), "median filter")
        name = f"each-median/windows-{window}"
        time_row(name, length // 16, partial(median_filter, signal, window))


if __name__ == "__main__":
    torch.manual_seed(3)
    for bits in sys.argv[1:]:
        bench(1 << int(bits))
