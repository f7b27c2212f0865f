"""Draws the README's chart from the output of the benchmarks.

Usage: chart.py OUTPUT... > docs/speed.svg

Each OUTPUT is that of `compare.sh cuda` or of `cargo bench -- host` on a CPU, and becomes a panel
of its longest inputs.
"""

import math
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

LABELS = {
    "sum-f32": "Sum",
    "min-max-f32": "Min and max",
    "stats-f32": "Statistics",
    "exact-sum-f32": "Exact sum",
    "scan-f32": "Scan",
    "select-u32": "Select",
    "histogram-u32": "Histogram of u32",
    "radix-sort-u32": "Radix sort",
    "radix-sort-u64": "Radix sort of u64",
    "radix-sort-pairs-u32": "Radix sort of pairs",
    "merge-sort-u32": "Merge sort",
    "merge-u32": "Merge",
    "search-u32": "Search",
    "host-sum-f32": "Sum",
    "host-min-max-f32": "Min and max",
    "host-stats-f32": "Statistics",
    "host-vec-add-f32": "Vector add",
    "host-scan-u32": "Scan",
    "host-sort-u32": "Sort",
}
COLUMNS_WITH_PEER = 8
WIDTH, ROW_HEIGHT, PEER_X, DOUBLING_WIDTH = 680, 22, 290, 170
FASTER, SLOWER, INK = "#1f77b4", "#d95f02", "#24292f"


@dataclass
class Panel:
    title: str
    ratios: dict[str, float]


def read_panel(path: Path) -> Panel:
    lines = path.read_text().splitlines()
    heading = next((line for line in lines if line.endswith(" family)")), None)
    on_cpu = heading is not None and heading.endswith("(cpu family)")
    rows = [
        row
        for row in map(str.split, lines)
        if len(row) == COLUMNS_WITH_PEER and row[0] in LABELS
        if row[0].startswith("host-") == on_cpu
    ]
    if heading is None or not rows:
        sys.exit(f"{path} has no rows of the benchmark beside a peer")
    length = max(int(row[1]) for row in rows)
    ratios = {row[0]: float(row[-1]) for row in rows if int(row[1]) == length}
    device = heading.split(" ", 2)[2].rsplit(" (", 1)[0]
    title = f"Against {'rayon' if on_cpu else 'CUB and Thrust'}: {device}, {length:,} elements"
    return Panel(title, {LABELS[name]: ratios[name] for name in LABELS if name in ratios})


def draw(panels: list[Panel]) -> ElementTree.Element:
    height = ROW_HEIGHT * (2 + sum(len(panel.ratios) + 2 for panel in panels))
    svg = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", fill=INK)
    svg.attrib |= {"width": f"{WIDTH}", "height": f"{height}", "font-size": "13"}
    svg.set("font-family", "sans-serif")

    def add(tag: str, text: str | None = None, **attributes: object) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        ElementTree.SubElement(svg, tag, named).text = text

    add("rect", width=WIDTH, height=height, fill="white")
    y = ROW_HEIGHT
    for panel in panels:
        add("text", panel.title, x=10, y=y, font_weight="bold")
        add("rect", x=PEER_X, y=y + 6, width=1, height=ROW_HEIGHT * len(panel.ratios))
        for label, ratio in panel.ratios.items():
            y += ROW_HEIGHT
            end = PEER_X + round(DOUBLING_WIDTH * math.log2(ratio))
            colour = FASTER if ratio >= 1 else SLOWER
            add("text", label, x=10, y=y)
            add(
                "rect",
                x=min(end, PEER_X),
                y=y - 12,
                width=abs(end - PEER_X),
                height=15,
                fill=colour,
            )
            add("text", f"{ratio:.2f}", x=max(end, PEER_X) + 6, y=y)
        y += 2 * ROW_HEIGHT
    add(
        "text", "The peer's time over ours, on a log scale: right of the line is faster.", x=10, y=y
    )
    return svg


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    chart = draw([read_panel(Path(name)) for name in sys.argv[1:]])
    ElementTree.indent(chart)
    print(ElementTree.tostring(chart, encoding="unicode"))
