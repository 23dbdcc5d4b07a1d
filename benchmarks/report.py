"""Prints the table of docs/performance.md from run.py's results, and draws its chart."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

Results = dict[str, dict[str, Any]]
_OURS, _PEER, _INK = "#1f6feb", "#b6bcc4", "#24292f"


def fastest(results: Results, antialiased: bool = False) -> tuple[str, float]:
    peers = [name for name, result in results.items() if not result["ours"] and result["antialiased"] >= antialiased]
    return max(((name, results[name]["per_second"]) for name in peers), key=lambda peer: peer[1], default=("", 0))


def rows(workloads: dict[str, Results]) -> list[tuple[str, dict[str, Any], Results]]:
    """A row for each way in which tfpicpac ran on all the threads."""
    return [
        (workload + name.removeprefix("tfpicpac"), result, results)
        for workload, results in workloads.items()
        for name, result in results.items()
        if name.startswith("tfpicpac") and not name.endswith("1 thread")
    ]


def print_tables(workloads: dict[str, Results]) -> None:
    print("| Workload | tfpicpac | Fastest peer | Ratio | To the fastest that antialiases |\n|---|--:|---|--:|--:|")
    for label, result, results in rows(workloads):
        rate, (peer, best), (_, smooth) = result["per_second"], fastest(results), fastest(results, antialiased=True)
        fair = f"{rate / smooth:.1f}x" if smooth else ""
        print(f"| {label} | {rate:,.0f} | {best:,.0f}, {peer} | **{rate / best:.1f}x** | {fair} |")
    peers = list(dict.fromkeys(name for results in workloads.values() for name in results if not results[name]["ours"]))
    print(f"\n| Workload | {' | '.join(peers)} |\n|---|{'--:|' * len(peers)}")
    for workload, results in workloads.items():
        cells = [f"{results[peer]['per_second']:,.0f}" if peer in results else "" for peer in peers]
        print(f"| {workload} | {' | '.join(cells)} |")


def draw(workloads: dict[str, Results], path: Path) -> None:
    listed = rows(workloads)
    figure = Figure(figsize=(8, 0.42 * len(listed) + 0.9), layout="constrained")
    axes = figure.subplots()
    for y, (_, result, results) in enumerate(listed):
        peer, best = fastest(results)
        ratio = result["per_second"] / best
        ours, theirs = axes.barh(y - 0.2, ratio, 0.4, color=_OURS), axes.barh(y + 0.2, 1, 0.4, color=_PEER)
        axes.bar_label(ours, [f"{ratio:.1f}x"], padding=3, color=_INK, fontsize=9, fontweight="bold")
        axes.bar_label(theirs, [peer], padding=3, color=_INK, fontsize=7)
    axes.set_yticks(range(len(listed)), [label for label, _, _ in listed])
    axes.set(ylim=(len(listed) - 0.4, -0.6), xlabel="images per second, as a multiple of the fastest peer's")
    axes.margins(x=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend([ours, theirs], ["tfpicpac", "fastest peer"], loc="lower right", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "tfpicpac"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file that run.py's --json wrote")
    parser.add_argument("--chart", type=Path, help="an SVG or PNG to draw")
    options = parser.parse_args()
    workloads = json.loads(options.results.read_text())["workloads"]
    print_tables(workloads)
    if options.chart:
        draw(workloads, options.chart)


if __name__ == "__main__":
    main()
