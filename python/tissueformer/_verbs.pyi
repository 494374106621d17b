# Written by `make reference` from src/commands/options.cpp. Edit that file, not this one.

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from anndata import AnnData
from pandas import DataFrame

from ._model import Model

type StrPath = str | PathLike[str]
type Input = AnnData | StrPath

def inspect(
    data: Input,
    *,
    layer: str = "X",
    value_scale: Literal[
        "auto", "counts", "linear", "log", "log2", "log10", "sqrt", "scaled"
    ] = "auto",
    exclude_genes: str | Sequence[str] | None = None,
    gene_map: StrPath | None = None,
    obs: StrPath | Sequence[StrPath] | None = None,
    regions: StrPath | Sequence[StrPath] | None = None,
    um_per_px: float | None = None,
    bin_um: float | None = None,
    rows: Literal["auto", "cells", "genes"] = "auto",
    coords: str = "spatial",
    section: str | None = None,
    donor: str | None = None,
    subset: str | Sequence[str] | None = None,
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> dict[str, Any]:
    """Describe an input, and how other commands would read it.

    Parameters
    ----------
    data
        An AnnData object or a path.
    layer
        The matrix: X, raw or a layer.
    value_scale
        What was done to the values. Logs are of 1 + x; scaled values are used as they are.
    exclude_genes
        Genes to leave out, separated by commas.
    gene_map
        A table of two columns that renames genes, such as to their orthologues.
    obs
        A table whose columns are joined to the cells by id. Give it once, or once for each
        input.
    regions
        GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once
        for each input.
    um_per_px
        The size of the polygons' pixels, when positions are in microns.
    bin_um
        Which of Visium HD's bins to read, by their width in microns. Default: 8.
    rows
        What the rows of a count table are.
    coords
        Positions: an obsm key, or obs columns as x,y or x,y,z.
    section
        Neighbours never cross its values; none pools each input. Default: the first column
        named for a library, section, slice, slide, core or sample.
    donor
        No split divides its values while there are enough of them; none ignores donors.
        Default: the first column named for a donor, patient, animal, mouse or brain.
    subset
        Use only cells with these values. May be repeated.
    threads
        Threads to use. Default: all cores.
    quiet
        Print only warnings and errors.
    config
        A TOML file of options. Options given directly override it.

    Returns
    -------
    dict[str, Any]
        What ``inspect --json`` prints.
    """

def convert(
    data: Input | Sequence[Input],
    *,
    output: StrPath,
    obs: StrPath | Sequence[StrPath] | None = None,
    regions: StrPath | Sequence[StrPath] | None = None,
    um_per_px: float | None = None,
    bin_um: float | None = None,
    rows: Literal["auto", "cells", "genes"] = "auto",
    coords: str = "spatial",
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> Path:
    """Write inputs of any format as one .h5ad file.

    Parameters
    ----------
    data
        AnnData objects or paths: one, or a list.
    output
        The .h5ad file to write.
    obs
        A table whose columns are joined to the cells by id. Give it once, or once for each
        input.
    regions
        GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once
        for each input.
    um_per_px
        The size of the polygons' pixels, when positions are in microns.
    bin_um
        Which of Visium HD's bins to read, by their width in microns. Default: 8.
    rows
        What the rows of a count table are.
    coords
        Positions: an obsm key, or obs columns as x,y or x,y,z.
    threads
        Threads to use. Default: all cores.
    quiet
        Print only warnings and errors.
    config
        A TOML file of options. Options given directly override it.

    Returns
    -------
    Path
        The file.
    """

def simulate(
    output: StrPath,
    *,
    brains: int = 4,
    cells: int = 400000,
    seed: int = 0,
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> list[Path]:
    """Write a labelled synthetic cortex, one file a brain.

    Parameters
    ----------
    output
        The folder for the brains' .h5ad files.
    brains
        Brains to simulate.
    cells
        Cells in each brain.
    seed
        The seed of all random draws.
    threads
        Threads to use. Default: all cores.
    quiet
        Print only warnings and errors.
    config
        A TOML file of options. Options given directly override it.

    Returns
    -------
    list[Path]
        The files, one a brain.
    """

def train(
    data: Input | Sequence[Input],
    *,
    label: str,
    output: StrPath | None = None,
    query: Input | Sequence[Input] | None = None,
    preset: Literal["default", "paper"] = "default",
    group_size: int = 32,
    steps: int | None = None,
    batch_cells: int = 4096,
    validation: float = 0.1,
    balance: bool = False,
    resume: bool = False,
    layer: str = "X",
    value_scale: Literal[
        "auto", "counts", "linear", "log", "log2", "log10", "sqrt", "scaled"
    ] = "auto",
    exclude_genes: str | Sequence[str] | None = None,
    gene_map: StrPath | None = None,
    obs: StrPath | Sequence[StrPath] | None = None,
    regions: StrPath | Sequence[StrPath] | None = None,
    um_per_px: float | None = None,
    bin_um: float | None = None,
    rows: Literal["auto", "cells", "genes"] = "auto",
    coords: str = "spatial",
    section: str | None = None,
    donor: str | None = None,
    subset: str | Sequence[str] | None = None,
    device: str = "auto",
    precision: Literal["auto", "bf16", "fp32"] = "auto",
    seed: int = 0,
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> Model:
    """Learn a label from sections that have it.

    Parameters
    ----------
    data
        AnnData objects or paths: one, or a list.
    label
        The obs column to learn. Cells without a value give context only.
    output
        The model folder to write.
    query
        Data of another platform that the model is meant for. It takes the shared genes, and
        corrects for their efficiencies. May be repeated.
    preset
        default is small, fast and the more accurate; paper is the published transformer.
    group_size
        Cells in a group. For the default preset it sets the scale of the neighbourhoods.
    steps
        Training steps. Default: sized to the data.
    batch_cells
        A step takes this many cells' worth of groups.
    validation
        The share to validate on, in whole donors, sections or spatial blocks; 0 turns it off.
    balance
        Weight each class equally in the loss.
    resume
        Continue a run that was stopped, from its checkpoint.
    layer
        The matrix: X, raw or a layer.
    value_scale
        What was done to the values. Logs are of 1 + x; scaled values are used as they are.
    exclude_genes
        Genes to leave out, separated by commas.
    gene_map
        A table of two columns that renames genes, such as to their orthologues.
    obs
        A table whose columns are joined to the cells by id. Give it once, or once for each
        input.
    regions
        GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once
        for each input.
    um_per_px
        The size of the polygons' pixels, when positions are in microns.
    bin_um
        Which of Visium HD's bins to read, by their width in microns. Default: 8.
    rows
        What the rows of a count table are.
    coords
        Positions: an obsm key, or obs columns as x,y or x,y,z.
    section
        Neighbours never cross its values; none pools each input. Default: the first column
        named for a library, section, slice, slide, core or sample.
    donor
        No split divides its values while there are enough of them; none ignores donors.
        Default: the first column named for a donor, patient, animal, mouse or brain.
    subset
        Use only cells with these values. May be repeated.
    device
        cpu, cuda or cuda:N; auto takes the GPU if there is one.
    precision
        Of transformer layers; auto takes bf16 where the hardware has it.
    seed
        The seed of all random draws.
    threads
        Threads to use. Default: all cores.
    quiet
        Print only warnings and errors.
    config
        A TOML file of options. Options given directly override it.

    Returns
    -------
    Model
        The model. Without ``output`` its folder is temporary.
    """

def predict(
    model: StrPath,
    data: Input | Sequence[Input],
    *,
    output: StrPath | None = None,
    report: bool | StrPath | None = None,
    layer: str = "X",
    value_scale: Literal[
        "auto", "counts", "linear", "log", "log2", "log10", "sqrt", "scaled"
    ] = "auto",
    exclude_genes: str | Sequence[str] | None = None,
    gene_map: StrPath | None = None,
    obs: StrPath | Sequence[StrPath] | None = None,
    regions: StrPath | Sequence[StrPath] | None = None,
    um_per_px: float | None = None,
    bin_um: float | None = None,
    rows: Literal["auto", "cells", "genes"] = "auto",
    coords: str = "spatial",
    section: str | None = None,
    donor: str | None = None,
    subset: str | Sequence[str] | None = None,
    device: str = "auto",
    precision: Literal["auto", "bf16", "fp32"] = "auto",
    seed: int = 0,
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> None:
    """Label new sections with a model.

    Parameters
    ----------
    model
        A folder that train wrote.
    data
        AnnData objects or paths: one, or a list.
    output
        The .h5ad or .csv file to write.
    report
        Also write an HTML report. Without a name, it goes beside the output.
    layer
        The matrix: X, raw or a layer.
    value_scale
        What was done to the values. Logs are of 1 + x; scaled values are used as they are.
    exclude_genes
        Genes to leave out, separated by commas.
    gene_map
        A table of two columns that renames genes, such as to their orthologues.
    obs
        A table whose columns are joined to the cells by id. Give it once, or once for each
        input.
    regions
        GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once
        for each input.
    um_per_px
        The size of the polygons' pixels, when positions are in microns.
    bin_um
        Which of Visium HD's bins to read, by their width in microns. Default: 8.
    rows
        What the rows of a count table are.
    coords
        Positions: an obsm key, or obs columns as x,y or x,y,z.
    section
        Neighbours never cross its values; none pools each input. Default: the first column
        named for a library, section, slice, slide, core or sample.
    donor
        No split divides its values while there are enough of them; none ignores donors.
        Default: the first column named for a donor, patient, animal, mouse or brain.
    subset
        Use only cells with these values. May be repeated.
    device
        cpu, cuda or cuda:N; auto takes the GPU if there is one.
    precision
        Of transformer layers; auto takes bf16 where the hardware has it.
    seed
        The seed of all random draws.
    threads
        Threads to use. Default: all cores.
    quiet
        Print only warnings and errors.
    config
        A TOML file of options. Options given directly override it.

    Returns
    -------
    None
        Without ``output``, the results are added to the AnnData objects.
    """

def evaluate(
    data: Input | Sequence[Input],
    *,
    label: str,
    output: StrPath | None = None,
    hold_out: str | None = None,
    query: Input | Sequence[Input] | None = None,
    folds: int | None = None,
    preset: Literal["default", "paper"] = "default",
    group_size: int = 32,
    steps: int | None = None,
    batch_cells: int = 4096,
    validation: float = 0.1,
    balance: bool = False,
    resume: bool = False,
    layer: str = "X",
    value_scale: Literal[
        "auto", "counts", "linear", "log", "log2", "log10", "sqrt", "scaled"
    ] = "auto",
    exclude_genes: str | Sequence[str] | None = None,
    gene_map: StrPath | None = None,
    obs: StrPath | Sequence[StrPath] | None = None,
    regions: StrPath | Sequence[StrPath] | None = None,
    um_per_px: float | None = None,
    bin_um: float | None = None,
    rows: Literal["auto", "cells", "genes"] = "auto",
    coords: str = "spatial",
    section: str | None = None,
    donor: str | None = None,
    subset: str | Sequence[str] | None = None,
    device: str = "auto",
    precision: Literal["auto", "bf16", "fp32"] = "auto",
    seed: int = 0,
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> DataFrame:
    """Score the model and linear baselines on held-out tissue.

    Parameters
    ----------
    data
        AnnData objects or paths: one, or a list.
    label
        The obs column to learn. Cells without a value give context only.
    output
        The folder for metrics.csv and report.html.
    hold_out
        Hold out each of its values in turn. Default: the donor, else the sample, else the
        section.
    query
        Labelled data, of any panel, to score on in place of folds. May be repeated.
    folds
        Pool the held-out values into this many folds.
    preset
        default is small, fast and the more accurate; paper is the published transformer.
    group_size
        Cells in a group. For the default preset it sets the scale of the neighbourhoods.
    steps
        Training steps. Default: sized to the data.
    batch_cells
        A step takes this many cells' worth of groups.
    validation
        The share to validate on, in whole donors, sections or spatial blocks; 0 turns it off.
    balance
        Weight each class equally in the loss.
    resume
        Continue a run that was stopped, from its checkpoint.
    layer
        The matrix: X, raw or a layer.
    value_scale
        What was done to the values. Logs are of 1 + x; scaled values are used as they are.
    exclude_genes
        Genes to leave out, separated by commas.
    gene_map
        A table of two columns that renames genes, such as to their orthologues.
    obs
        A table whose columns are joined to the cells by id. Give it once, or once for each
        input.
    regions
        GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once
        for each input.
    um_per_px
        The size of the polygons' pixels, when positions are in microns.
    bin_um
        Which of Visium HD's bins to read, by their width in microns. Default: 8.
    rows
        What the rows of a count table are.
    coords
        Positions: an obsm key, or obs columns as x,y or x,y,z.
    section
        Neighbours never cross its values; none pools each input. Default: the first column
        named for a library, section, slice, slide, core or sample.
    donor
        No split divides its values while there are enough of them; none ignores donors.
        Default: the first column named for a donor, patient, animal, mouse or brain.
    subset
        Use only cells with these values. May be repeated.
    device
        cpu, cuda or cuda:N; auto takes the GPU if there is one.
    precision
        Of transformer layers; auto takes bf16 where the hardware has it.
    seed
        The seed of all random draws.
    threads
        Threads to use. Default: all cores.
    quiet
        Print only warnings and errors.
    config
        A TOML file of options. Options given directly override it.

    Returns
    -------
    DataFrame
        The rows of ``metrics.csv``. Without ``output`` no file is kept.
    """

def map(
    data: Input | Sequence[Input],
    *,
    color: str,
    output: StrPath,
    obs: StrPath | Sequence[StrPath] | None = None,
    regions: StrPath | Sequence[StrPath] | None = None,
    um_per_px: float | None = None,
    bin_um: float | None = None,
    rows: Literal["auto", "cells", "genes"] = "auto",
    coords: str = "spatial",
    section: str | None = None,
    donor: str | None = None,
    subset: str | Sequence[str] | None = None,
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> Path:
    """Draw a column on the tissue, with a legend.

    Parameters
    ----------
    data
        AnnData objects or paths: one, or a list.
    color
        The obs column to show: labels or numbers.
    output
        The .png, .svg, .pdf or .html file to write.
    obs
        A table whose columns are joined to the cells by id. Give it once, or once for each
        input.
    regions
        GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once
        for each input.
    um_per_px
        The size of the polygons' pixels, when positions are in microns.
    bin_um
        Which of Visium HD's bins to read, by their width in microns. Default: 8.
    rows
        What the rows of a count table are.
    coords
        Positions: an obsm key, or obs columns as x,y or x,y,z.
    section
        Neighbours never cross its values; none pools each input. Default: the first column
        named for a library, section, slice, slide, core or sample.
    donor
        No split divides its values while there are enough of them; none ignores donors.
        Default: the first column named for a donor, patient, animal, mouse or brain.
    subset
        Use only cells with these values. May be repeated.
    threads
        Threads to use. Default: all cores.
    quiet
        Print only warnings and errors.
    config
        A TOML file of options. Options given directly override it.

    Returns
    -------
    Path
        The file.
    """
