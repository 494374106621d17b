"""Plots on matplotlib axes."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from anndata import AnnData

from . import _core
from ._dispatch import encode_options
from ._model import Model
from ._source import AnnDataSource

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["confusion", "map", "profile", "training", "trend"]

_MOST_VECTOR_DOTS = 20_000


def _axes(ax: Axes | Sequence[Axes] | None, count: int, size: float) -> list[Axes]:
    if ax is not None:
        given = list(np.ravel(np.array(ax, dtype=object)))
        if len(given) < count:
            raise _core.InputError(f"This plot has {count} panels. Give `ax` that many axes.")
        return given[:count]
    import matplotlib.pyplot as plt  # It is slow to import, and many programs never plot.

    columns = min(count, max(3, math.ceil(math.sqrt(count))))
    rows = math.ceil(count / columns)
    figure = plt.figure(figsize=(size * columns + 1.5, size * rows), layout="constrained")
    return [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _plain(text: object) -> str:
    """Matplotlib takes text between dollar signs for a formula."""
    return str(text).replace("$", r"\$")


def _run_data(result: Model | pd.DataFrame | str | os.PathLike[str], key: str) -> Any:
    data = result.attrs if isinstance(result, pd.DataFrame) else Model(result).config["training"]
    if not data.get(key):
        raise _core.InputError(f"This result has no {key}. Give one of `train` or `evaluate`.")
    return data[key]


def map(
    adata: AnnData,
    color: str,
    *,
    legend: bool = True,
    ax: Axes | Sequence[Axes] | None = None,
    **options: Any,
) -> Axes | list[Axes]:
    """Draw an obs column or a gene on the tissue, as the ``map`` command does.

    Parameters
    ----------
    color
        Labels, numbers or a gene.
    ax
        Axes to draw on, one for each section.
    options
        Those of ``map``, such as ``smooth``, ``reference``, ``coords`` and ``subset``.

    Returns
    -------
    The axes, or a list of them if there are several sections.
    """
    from matplotlib.collections import EllipseCollection
    from matplotlib.colors import Normalize, to_rgba_array
    from matplotlib.patches import Patch, PathPatch
    from matplotlib.path import Path

    options["color"] = color
    source = AnnDataSource(adata, "adata")
    sections, values, labels, colours = _core.map_data(source, encode_options(options))
    numeric = values.dtype.kind == "f"
    # The code of a missing label is -1, which picks the last colour.
    palette = to_rgba_array([*colours, _core.MISSING_COLOUR])
    norm = Normalize()
    norm.autoscale(np.ma.masked_invalid(values))

    axes = _axes(ax, len(sections), 4.5 if len(sections) == 1 else 3)
    for panel, (name, rows, positions, radius, pieces) in zip(axes, sections, strict=True):
        order = np.random.default_rng(0).permutation(len(rows))
        xy, own = positions.reshape(-1, 2)[order], values[rows[order]]
        dots = EllipseCollection(
            2 * radius, 2 * radius, 0, units="xy", offsets=xy, offset_transform=panel.transData
        )
        dots.set(linewidth=0, rasterized=len(rows) > _MOST_VECTOR_DOTS)
        dots.set(**({"array": own, "norm": norm} if numeric else {"facecolor": palette[own]}))
        if all(fill == "none" for _, fill, _ in pieces):
            panel.add_collection(dots)
        for rings, fill, is_reference in pieces:
            lines = [np.append(ring, ring[:2]).reshape(-1, 2) for ring in rings]
            path = Path.make_compound_path(*(Path(line, closed=True) for line in lines))
            panel.add_patch(PathPatch(path, facecolor=fill, linewidth=0, zorder=0))
            edge, level = ("white", 2) if is_reference else ("black", 3)
            panel.add_patch(
                PathPatch(path, fill=False, edgecolor=edge, linewidth=0.6, zorder=level)
            )
        low, high = xy.min(0) - radius, xy.max(0) + radius
        panel.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal")
        panel.set_title(_plain(name if len(sections) > 1 else color))
        panel.set_axis_off()

    if legend and numeric:
        axes[-1].figure.colorbar(dots, ax=axes, label=_plain(color), shrink=0.6)
    elif legend:
        shown = np.unique(np.concatenate([values[rows] for _, rows, *_ in sections]))
        names = [_plain(label) for label in [*labels, "no label"]]
        style: dict[str, Any] = {
            "handles": [Patch(color=palette[code]) for code in shown],
            "labels": [names[code] for code in shown],
            "ncols": math.ceil(len(shown) / 21),
            "frameon": False,
            "fontsize": "small",
        }
        if ax is None and len(axes) > 1:
            axes[0].figure.legend(loc="outside right upper", title=_plain(color), **style)
        else:
            axes[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), **style)
    return axes[0] if len(axes) == 1 else axes


def confusion(
    result: AnnData | Model | pd.DataFrame | str | os.PathLike[str],
    label: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw what the cells of each reference label were predicted to be.

    Parameters
    ----------
    result
        What ``evaluate`` returned; a model, for its validation; or an AnnData object that has both
        a label and its prediction.
    label
        For an AnnData object, the column of reference labels.
    """
    if isinstance(result, AnnData):
        if label is None or not {label, f"{label}_pred"} <= set(result.obs):
            raise _core.InputError("Give `label`, a column that obs has along with its `_pred`.")
        pairs = result.obs[[label, f"{label}_pred"]].dropna().astype(object)
        classes = sorted(pd.unique(pairs.to_numpy().ravel()), key=str)
        table = pd.crosstab(pairs[label], pairs[f"{label}_pred"])
        counts = table.reindex(index=classes, columns=classes, fill_value=0).to_numpy()
    else:
        stored = _run_data(result, "confusion")
        classes, counts = stored["classes"], np.array(stored["counts"])
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)

    (panel,) = _axes(ax, 1, min(10, 3 + 0.15 * len(classes)))
    image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names = [_plain(name) for name in classes]
    panel.set_xticks(range(len(names)), names, rotation=90, fontsize="small")
    panel.set_yticks(range(len(names)), names, fontsize="small")
    panel.set(xlabel="Predicted", ylabel="Reference")
    panel.figure.colorbar(image, ax=panel, label="Share of the row's cells", shrink=0.7)
    return panel


def training(
    result: Model | pd.DataFrame | str | os.PathLike[str],
    curve: str = "Loss",
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw training curves.

    Parameters
    ----------
    result
        A model, or what ``evaluate`` returned.
    curve
        ``"Loss"`` or ``"Validation accuracy"``.
    """
    charts = _run_data(result, "curves")
    title = curve.capitalize()
    if title not in charts:
        raise _core.InputError(f"There is no curve {curve!r}. There are: {', '.join(charts)}.")
    (panel,) = _axes(ax, 1, 3.5)
    lines = [panel.plot(points["steps"], points["values"])[0] for points in charts[title].values()]
    panel.legend(lines, [_plain(name) for name in charts[title]], frameon=False, fontsize="small")
    panel.set(xlabel="Step", ylabel=title)
    return panel


def _lines(table: pd.DataFrame, x: str, y: str, series: str, ax: Axes | None) -> Axes:
    (panel,) = _axes(ax, 1, 3.5)
    lines = {}
    for name, rows in table.groupby(series, sort=False):
        points = rows.groupby(x)[y].agg(["mean", "std"])
        lines[_plain(name)] = panel.errorbar(
            points.index, points["mean"], points["std"].fillna(0), marker="o", markersize=3
        )
    panel.legend(lines.values(), lines.keys(), frameon=False, fontsize="small")
    return panel


def trend(
    metrics: pd.DataFrame,
    x: str = "group_size",
    y: str = "accuracy",
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw each method's mean and standard deviation over the folds.

    Parameters
    ----------
    metrics
        What ``evaluate`` returned, or some of its rows.
    x
        ``"group_size"`` or ``"training_cells"``.
    y
        Another of its columns.
    """
    if metrics.duplicated(["method", "fold", x]).any():
        raise _core.InputError(f"More than {x} varies here. Select the rows of one setting.")
    # Folds differ a little in their numbers of training cells.
    order = metrics.groupby(["method", "fold"])[x].rank()
    pooled = metrics.assign(**{x: metrics.groupby(["method", order])[x].transform("mean")})
    panel = _lines(pooled, x, y, "method", ax)
    panel.set_xscale("log", base=2 if x == "group_size" else 10)
    panel.set(xlabel=x.replace("_", " ").capitalize(), ylabel=y.replace("_", " ").capitalize())
    return panel


def profile(
    table: pd.DataFrame, name: str, *, aligned_to: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a measure across a boundary, with a line for each section.

    Parameters
    ----------
    table
        What ``profile`` returned.
    name
        A cell type, a gene, or a ratio such as ``"L4/5 IT / L5 IT"``.
    aligned_to
        The column whose boundary is zero. Default: ``label``'s.
    """
    aligned_to = aligned_to or table["aligned_to"].iloc[0]
    rows = table[(table["name"] == name) & (table["aligned_to"] == aligned_to)]
    if rows.empty:
        names = ", ".join(table["name"].unique())
        raise _core.InputError(f"There is no {name!r} aligned to {aligned_to}. There are: {names}.")
    panel = _lines(rows, "distance", "value", "section", ax)
    panel.axvline(0, color="grey", linewidth=0.6)
    panel.set_xlabel(_plain(f"Distance from the boundary in {aligned_to}"))
    panel.set_ylabel(_plain(f"{name} ({rows['measure'].iloc[0]})"))
    return panel
