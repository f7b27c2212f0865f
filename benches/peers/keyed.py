"""Groups and joins by key: see primitives/keyed.rs.

Usage: keyed.py torch|cudf|polars BITS...    (lengths as powers of two)
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from timing import require, time_rows

GROUPS = [100, 100_000, 10_000_000]
SCRAMBLE = np.int64(0x51342543DE82EF95)

Rows = Iterator[tuple[str, Callable[[], object]]]


@dataclass
class Columns:
    """For one number of groups."""

    groups: int
    keys: Any
    values: Any
    sparse: Any
    probes: Any
    known: Any

    def moved(self, move: Callable[[Any], Any]) -> "Columns":
        arrays = [self.keys, self.values, self.sparse, self.probes, self.known]
        return Columns(self.groups, *map(move, arrays))


def torch_groups(host: Columns) -> Rows:
    import torch

    c = host.moved(lambda array: torch.from_numpy(array).cuda())
    wide_keys = c.keys.long()

    def index_add() -> Any:
        return torch.zeros(c.groups, device="cuda").index_add_(0, c.keys, c.values)

    def repeatable() -> Any:
        torch.use_deterministic_algorithms(True)
        sums = index_add()
        torch.use_deterministic_algorithms(False)
        return sums

    def median() -> Any:
        ordered, rows = c.values.sort()
        keys, places = c.keys[rows].sort(stable=True)
        counts = torch.bincount(keys)
        return ordered[places[counts.cumsum(0) - (counts + 1) // 2 - (counts == 0).long()]]

    expected = float(host.values[host.keys == host.keys[0]].sum(dtype=np.float64))
    require(abs(float(index_add()[host.keys[0]]) - expected) <= 1e-2 * expected, "sum by key")
    yield f"sum-{c.groups}", index_add
    yield f"sum-{c.groups}", lambda: torch.bincount(wide_keys, c.values, c.groups)
    yield f"repeatable-sum-{c.groups}", repeatable
    yield f"median-{c.groups}", median
    yield f"distinct-{c.groups}", lambda: torch.unique(c.sparse)
    yield f"is-in-{c.groups}", lambda: torch.isin(c.probes, c.known)


def torch_join(left: Any, right: Any) -> Rows:
    import torch

    left, right = torch.from_numpy(left).cuda(), torch.from_numpy(right).cuda()

    def join() -> Any:
        ordered, rows = right.sort()
        places = torch.searchsorted(ordered, left).clamp_(max=len(right) - 1)
        matched = (ordered[places] == left).nonzero().squeeze(1)
        return matched, rows[places[matched]]

    require(right[join()[1]].equal(left), "join")
    yield "join", join


def cudf_groups(host: Columns) -> Rows:
    import cudf

    c = host.moved(cudf.Series)
    table = cudf.DataFrame({"key": c.keys, "value": c.values})
    yield f"sum-{c.groups}", lambda: table.groupby("key", sort=True).sum()
    yield f"median-{c.groups}", lambda: table.groupby("key", sort=True).median()
    yield f"distinct-{c.groups}", lambda: c.sparse.unique().sort_values()
    yield f"is-in-{c.groups}", lambda: c.probes.isin(c.known)


def cudf_join(left: Any, right: Any) -> Rows:
    import cudf

    a, b = (cudf.DataFrame({"key": keys}).reset_index() for keys in (left, right))
    require(len(a.merge(b, on="key")) == len(left), "join")
    yield "join", lambda: a.merge(b, on="key")


def polars_groups(host: Columns) -> Rows:
    import polars as pl

    c = host.moved(pl.Series)
    table = pl.DataFrame({"key": c.keys, "value": c.values})
    require(len(table.group_by("key").sum()) == len(np.unique(host.keys)), "sum by key")
    yield f"sum-{c.groups}", lambda: table.group_by("key").sum().sort("key")
    yield f"median-{c.groups}", lambda: table.group_by("key").median().sort("key")
    yield f"distinct-{c.groups}", lambda: c.sparse.unique().sort()
    yield f"is-in-{c.groups}", lambda: c.probes.is_in(c.known.implode())


def polars_join(left: Any, right: Any) -> Rows:
    import polars as pl

    a, b = (pl.DataFrame({"key": keys}).with_row_index() for keys in (left, right))
    require(len(a.join(b, on="key")) == len(left), "join")
    yield "join", lambda: a.join(b, on="key", maintain_order="left")


def waiting(peer: str, work: Callable[[], object]) -> Callable[[], object]:
    if peer != "torch":
        return work
    import torch

    return lambda: (work(), torch.cuda.synchronize())


PEERS: dict[str, tuple[Callable[[Columns], Rows], Callable[[Any, Any], Rows]]] = {
    "torch": (torch_groups, torch_join),
    "cudf": (cudf_groups, cudf_join),
    "polars": (polars_groups, polars_join),
}


def bench(peer: str, length: int) -> None:
    rng, (of_groups, of_join) = np.random.default_rng(3), PEERS[peer]

    def time_all(rows: Rows, variant: str = "") -> None:
        for name, work in rows:
            time_rows([f"keyed-{name}{variant}"], length, waiting(peer, work))

    for groups in (groups for groups in GROUPS if groups <= length):
        keys, values = rng.integers(groups, size=length), rng.random(length, np.float32)
        probes, known = rng.integers(2 * groups, size=length), np.arange(groups)
        sparse = [column * SCRAMBLE for column in (keys, probes, known)]
        time_all(of_groups(Columns(groups, keys.astype(np.int32), values, *sparse)))
    left, right = rng.integers(length // 16, size=length), rng.permutation(length // 16)
    time_all(of_join(left, right))
    time_all(of_join(left * SCRAMBLE, right * SCRAMBLE), "/sparse")


if __name__ == "__main__":
    for bits in sys.argv[2:]:
        bench(sys.argv[1], 1 << int(bits))
