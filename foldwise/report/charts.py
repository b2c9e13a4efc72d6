"""Matplotlib figures as inline SVG. Text stays text, so the browser's own fonts draw it."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from foldwise.report.blocks import Block, shortened

BLUE = "#2563b0"
ORANGE = "#e07b24"
GREY = "#9aa3ad"
INK = "#1d2733"
PALETTE = (
    *(BLUE, ORANGE, "#2a9d6f", "#c8404f", "#8a63c2"),
    *("#8c6b4f", "#d874b5", "#5f6b78", "#a8a820", "#22aebf"),
)
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "foldwise",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.axisbelow": True,
    "xtick.color": "#5f6b78",
    "ytick.color": "#5f6b78",
    "grid.color": "#e8ebef",
    "lines.markersize": 4,
}
MOST_POINTS = 1000
_WIDTH = 4.6


def colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def class_legend(labels: Sequence[Any]) -> list[tuple[str, str]]:
    """With more classes than colours, a legend would mislead."""
    return [
        (colour(n), str(label)) for n, label in enumerate(labels) if len(labels) <= len(PALETTE)
    ]


def tick(value: float, _: object = None) -> str:
    for size, mark in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / (1e3 if mark == 'k' else size):.6g}{mark}"
    return f"{value:.6g}"


def _short(text: str) -> str:
    return shortened("".join(sign if sign.isprintable() else " " for sign in text), 40)


def axes(x: str = "", y: str = "", height: float = 3.1, left: float = 0.8) -> Any:
    """Margins are fixed: measuring text needs the font, and takes longer than drawing."""
    figure = Figure(figsize=(_WIDTH, height))
    plot = figure.add_axes(
        (left / _WIDTH, 0.5 / height, (_WIDTH - left - 0.15) / _WIDTH, 1 - 0.6 / height)
    )
    for axis in (plot.xaxis, plot.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(tick))
    plot.set_xlabel(_short(x))
    plot.set_ylabel(_short(y))
    plot.xaxis.set_label_coords(0.5, -0.3 / (height - 0.6))
    plot.yaxis.set_label_coords(-0.62 / (_WIDTH - left - 0.15), 0.5)
    plot.grid(True)
    return plot


def at_least(limits: tuple[float, float], span: float) -> tuple[float, float]:
    """An axis that is too narrow makes a cliff of a difference that is only noise."""
    room = max(span - (limits[1] - limits[0]), 0) / 2
    # Scores that end at 1 get their room below.
    over = min(room, max(limits[1] + room - 1, 0)) if limits[0] < 1 and limits[1] < 1.05 else 0
    return limits[0] - room - over, limits[1] + room - over


def canvas(width: float = 2.2, height: float = 1.8) -> Any:
    """A picture without axes."""
    plot = Figure(figsize=(width, height)).add_axes((0, 0, 1, 1))
    plot.set_axis_off()
    return plot


def points(
    plot: Any, x: np.ndarray, y: np.ndarray, classes: np.ndarray | None = None, size: float = 4
) -> None:
    groups = np.zeros(len(x), dtype=int) if classes is None else classes
    for group in np.unique(groups):
        own = groups == group
        tint = colour(int(group))
        plot.plot(
            x[own], y[own], "o", color=tint, ms=size, mew=0, alpha=0.8 if len(x) < 300 else 0.5
        )


def svg(plot: Any) -> Markup:
    text = io.StringIO()
    plot.figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    drawn = text.getvalue()
    return Markup(drawn[drawn.index("<svg") :])


def chart(
    title: str, plot: Any, caption: str = "", legend: Sequence[tuple[str, str]] = ()
) -> Block:
    return Block("chart", title, svg(plot), caption, legend)
