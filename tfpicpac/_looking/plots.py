"""Charts of a database's statistics."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from PIL import Image

from tfpicpac._base.errors import import_extra
from tfpicpac._looking import text
from tfpicpac._looking.colours import BLACK

import_extra("matplotlib.figure", "plot")

from matplotlib.axes import Axes  # noqa: E402
from matplotlib.backends.backend_agg import FigureCanvasAgg  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402
from matplotlib.offsetbox import AnnotationBbox, OffsetImage  # noqa: E402

_MAX_BARS = 30
_PANEL, _NAME = 340, 140  # pixels


def plot(panels: list[tuple[str, Callable[[Any, Any], None], Any]]) -> Image.Image:
    """Each panel is a title, a function of this file that paints on axes, and its values."""
    panels = [panel for panel in panels if len(panel[2])]
    if not panels:
        raise ValueError("there is nothing to plot: the database has no readable records")
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    # Without pyplot, no window opens and no figure outlives the call.
    most_bars = max(len(values) if paint is bars and len(values) <= _MAX_BARS else 0 for _, paint, values in panels)
    height = max(_PANEL, most_bars * text.LINE + 80)
    figure = Figure((_PANEL * columns / 100, height * rows / 100), dpi=100, layout="constrained")
    for number, (title, paint, values) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(title, fontsize=10)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        paint(axes, values)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def bars(axes: Axes, amounts: Mapping[str, float]) -> None:
    if len(amounts) > _MAX_BARS:
        axes.stairs(sorted(amounts.values(), reverse=True), fill=True)
        axes.set_xlabel("classes, largest first")
        return
    axes.barh(range(len(amounts)), list(amounts.values()))
    axes.set_yticks([])
    axes.invert_yaxis()
    # Matplotlib's own font lacks most scripts, so the names are pictures.
    for row, name in enumerate(text.fit(name, _NAME) for name in amounts):
        picture = np.full((text.LINE, text.width_of(name) + 5, 3), 255, np.uint8)
        text.write(picture, name, 0, 0, BLACK)
        label = OffsetImage(picture, dpi_cor=False, interpolation="nearest")
        place = axes.get_yaxis_transform()
        axes.add_artist(
            AnnotationBbox(label, (0, row), xycoords=place, box_alignment=(1.02, 0.5), frameon=False, pad=0)
        )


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
