"""Charts of a database's statistics."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from PIL import Image

from tfpicpac._base.terminal import printable

try:
    from matplotlib.axes import Axes
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
except ImportError as error:
    raise ImportError("plots need matplotlib, the extra 'plot'; run: pip install matplotlib") from error

_MAX_BARS = 30


def plot(panels: list[tuple[str, Callable[[Any, Any], None], Any]]) -> Image.Image:
    """Each panel is a title, a function of this file that paints on axes, and its values."""
    panels = [panel for panel in panels if len(panel[2])]
    if not panels:
        raise ValueError("there is nothing to plot: the database has no readable records")
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    # Without pyplot, no window opens and no figure outlives the call.
    figure = Figure((3.4 * columns, 3.4 * rows), dpi=100, layout="constrained")
    for number, (title, paint, values) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(title, fontsize=10)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        paint(axes, values)
    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def bars(axes: Axes, amounts: Mapping[str, float]) -> None:
    if len(amounts) > _MAX_BARS:
        axes.stairs(sorted(amounts.values(), reverse=True), fill=True)
        axes.set_xlabel("classes, largest first")
        return
    names = [name if len(name) <= 20 else name[:19] + "…" for name in map(printable, amounts)]
    axes.barh(range(len(names)), list(amounts.values()))
    axes.set_yticks(range(len(names)), names, parse_math=False, usetex=False, fontsize=8 if len(names) < 20 else 6)
    axes.invert_yaxis()


def sizes(axes: Axes, sizes: np.ndarray) -> None:
    distinct, counts = np.unique(sizes.round(), axis=0, return_counts=True)
    opacity = float(np.clip(15 / np.sqrt(len(distinct)), 0.1, 0.8))
    axes.scatter(distinct[:, 1], distinct[:, 0], s=8 * np.sqrt(counts).clip(max=30), alpha=opacity, linewidths=0)
    reach = 0, 1.1 * max(distinct.max(), 1)
    axes.set(xlabel="width", ylabel="height", xlim=reach, ylim=reach)


def channels(std: tuple[float, ...], axes: Axes, mean: tuple[float, ...]) -> None:
    colours = ["tab:red", "tab:green", "tab:blue"] if len(mean) == 3 else "tab:gray"
    axes.bar(range(len(mean)), mean, yerr=std, color=colours, capsize=4)
    axes.set_xlabel("channel")
    axes.locator_params("x", integer=True, min_n_ticks=1)
