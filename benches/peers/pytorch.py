"""PyTorch's median and top-k.

Usage: pytorch.py BITS...    (lengths as powers of two)
"""

import sys

import torch
from timing import require, time_rows

TOP_K = 1024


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
