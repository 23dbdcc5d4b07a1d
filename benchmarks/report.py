"""Prints the table of docs/performance.md from the results, and draws its chart."""

import argparse
import json
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure

_OURS, _PEER, _INK = "#1f6feb", "#b6bcc4", "#24292f"


class Row(NamedTuple):
    workload: str
    cpu_ms: float
    peer: str
    ratio: float
    output_bytes: int


def rows(report: dict[str, Any]) -> list[Row]:
    """A row for each way in which tfpicpac ran on all the threads, and for each race against work by hand."""
    found = []
    for workload, results in report["workloads"].items():
        rates = {name: result["per_second"] for name, result in results.items() if not result["ours"]}
        peer = max(rates, key=rates.__getitem__)
        for name, result in results.items():
            if name == "ImageStream" or (name.startswith("tfpicpac") and not name.endswith("1 thread")):
                ratio = result["per_second"] / rates[peer]
                label = workload + name.removeprefix("tfpicpac").removeprefix("ImageStream")
                found.append(Row(label, result["cpu_ms"], peer, ratio, result["output_bytes"]))
    for workload, result in report["by_hand"].items():
        found.append(Row(workload, result["ours"], "by hand", result["ratio"], result["output_bytes"]))
    return found


def print_table(listed: list[Row], ms_for_a_byte: float) -> None:
    print("| Workload | CPU ms | Ratio | Fastest peer | Times the limit |\n|---|--:|--:|---|--:|")
    for workload, cpu_ms, peer, ratio, output_bytes in listed:
        distance = f"{cpu_ms / (output_bytes * ms_for_a_byte):.0f}" if output_bytes > 100 else ""  # not for files
        print(f"| {workload} | {cpu_ms:.3g} | **{ratio:.1f}x** | {peer} | {distance} |")


def draw(listed: list[Row], path: Path) -> None:
    figure = Figure(figsize=(8, 0.24 * len(listed) + 0.9), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([row.workload for row in listed], [row.ratio - 1 for row in listed], 0.7, left=1, color=_OURS)
    axes.bar_label(bars, [f"{row.ratio:.1f}x" for row in listed], padding=3, color=_INK, fontsize=8)
    axes.axvline(1, color=_PEER)
    axes.set_xscale("log")
    axes.set_xticks([0.5, 1, 2, 5, 10, 20, 50], ["0.5", "1", "2", "5", "10", "20", "50"])
    axes.set(ylim=(len(listed) - 0.4, -0.6), xlabel="images per second, as a multiple of the fastest peer's")
    axes.margins(x=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "tfpicpac"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file that run.py and by_hand.py wrote with --json")
    parser.add_argument("--chart", type=Path, help="an SVG or PNG to draw")
    options = parser.parse_args()
    report = json.loads(options.results.read_text())
    listed = rows(report)
    print_table(listed, report["ms_for_a_byte"])
    if options.chart:
        draw(listed, options.chart)


if __name__ == "__main__":
    main()
