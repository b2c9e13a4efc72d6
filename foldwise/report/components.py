"""Principal components: the plane, the variance that they explain, and denoising."""

from collections.abc import Iterator
from math import isqrt

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.decomposition import PCA

from foldwise.predictor.features import joined
from foldwise.predictor.words import Tally
from foldwise.report.blocks import Block, Subject
from foldwise.report.charts import (
    BLUE,
    GREY,
    MOST_POINTS,
    axes,
    canvas,
    chart,
    class_legend,
    points,
    svg,
)

_ROWS = 2000
_MOST_COMPONENTS = 100
_SHOWN_IMAGES = 10
_KEPT_SHARE = 0.5


def principal_components(subject: Subject) -> Iterator[Block]:
    folds = subject.outcome.folds
    data = folds.data
    rows = folds.split.train[:_ROWS]
    words = folds.words if folds.words is not None and folds.words.topics else None
    if (len(data.columns) <= 2 and words is None) or subject.is_small:
        return
    values = data.values.take(rows)
    # Fitted again, since only `fit_transform` keeps a row's own target out of its target means.
    table = clone(folds.normalizer).fit_transform(values, data.y[rows])
    X = joined(table, words and words.blocks(Tally.of(values, words.names))["dense"])
    if min(X.shape) < 3:
        return
    pca = PCA(min(*X.shape, _MOST_COMPONENTS), random_state=0).fit(X)
    shares = pca.explained_variance_ratio_
    y = data.y[rows][:MOST_POINTS]
    across, up = pca.transform(X[:MOST_POINTS])[:, :2].T
    plot = axes(f"first component ({shares[0]:.1%})", f"second component ({shares[1]:.1%})")
    caption = (
        "Training rows, seen from the direction that spreads them most. PCA finds such "
        "directions, called components, as mixes of the columns."
    )
    if data.labels:
        points(plot, across, up, y)
    else:
        plot.scatter(across, up, c=y.argsort().argsort(), s=12, linewidths=0, cmap="viridis")
        caption += f" Yellow is a high {data.target.name}, purple a low one."
    for limit, values in ((plot.set_xlim, across), (plot.set_ylim, up)):
        low, high = np.quantile(values, [0.01, 0.99])
        room = (high - low) / 3  # a few far-out rows must not squeeze the rest together
        limit(max(low - room, values.min() - room / 6), min(high + room, values.max() + room / 6))
    yield chart("The PCA plane", plot, caption, class_legend(data.labels))
    plot = axes("components", "share of the variance")
    total = shares.cumsum()
    plot.axhline(0.95, ls="--", color=GREY, lw=1)
    plot.plot(range(1, len(total) + 1), total, "o-" if len(total) < 30 else "-", color=BLUE)
    plot.xaxis.get_major_locator().set_params(integer=True)
    plot.set_ylim(0, 1.03)
    needed = f"{(total < 0.95).sum() + 1}" if total[-1] >= 0.95 else f"More than {len(total)}"
    caption = f"{needed} of {X.shape[1]} components hold 95% of the rows' spread (variance)."
    if words is not None and words.svd_ is not None:
        caption += f" Text counts as {len(words.svd_.components_)} topics, not as its words."
    yield chart("Explained variance", plot, caption)


def _images(subject: Subject) -> np.ndarray | None:
    """The training rows as square pictures, if neighbouring columns look like pixels."""
    data = subject.outcome.data
    rows = subject.outcome.split.train[:_ROWS]
    names = [name for name, role in data.roles.items() if role in ("number", "constant")]
    side = isqrt(len(names))
    if side < 8 or side**2 != len(names) or data.texts:
        return None
    cells = subject.table.cells.iloc[data.rows[rows]][names]
    pixels = cells.apply(pd.to_numeric, errors="coerce").fillna(0).to_numpy("float64")
    centred = (pixels - pixels.mean(axis=0)).reshape(-1, side, side)
    is_smooth = (centred[:, 1:] * centred[:, :-1]).mean() > 0.3 * centred.var()
    return pixels if is_smooth else None


def denoising(subject: Subject) -> Iterator[Block]:
    if (pixels := _images(subject)) is None:
        return
    side = isqrt(pixels.shape[1])
    low = pixels.min()
    high = pixels.max()
    noisy = pixels + np.random.default_rng(0).normal(0, (high - low) / 4, pixels.shape)
    pca = PCA(_KEPT_SHARE).fit(noisy)
    stages = np.array(
        [
            one[:_SHOWN_IMAGES]
            for one in (pixels, noisy, pca.inverse_transform(pca.transform(noisy)))
        ]
    )
    framed = np.pad(
        stages.reshape(3, -1, side, side), [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=low
    )
    sheet = framed.transpose(0, 2, 1, 3).reshape(3 * (side + 2), -1)
    plot = canvas(4.6, 1.4)
    plot.imshow(sheet, cmap="Greys", vmin=low, vmax=high, interpolation="none")
    caption = (
        f"Top: rows as pictures. Middle: with noise added. Bottom: those, projected on "
        f"{pca.n_components_} components and transformed back."
    )
    yield Block("chart", "Denoising by inverse transform", svg(plot), caption)
