# Written by `make reference` from the verbs in src/commands. Edit those, not this file.

from collections.abc import Sequence
from os import PathLike
from typing import Literal

from anndata import AnnData
from pandas import DataFrame

from ._model import Model

type StrPath = str | PathLike[str]
type Input = AnnData | StrPath

__all__ = ["evaluate", "features", "predict", "train"]

def features(
    data: Input | Sequence[Input],
    *,
    output: StrPath | None = None,
    image: StrPath | Sequence[StrPath] | None = None,
    features: StrPath | Sequence[StrPath] | None = None,
    alignment: StrPath | Sequence[StrPath] | None = None,
    encoder: StrPath | None = None,
    pooling: Literal["cls", "mean", "both", "middle"] | None = None,
    patch_um: float | None = None,
    stain: Literal["correct", "keep"] | None = None,
    cache: StrPath | None = None,
    device: str = "auto",
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto",
    seed: int = 0,
    layer: str | None = None,
    value_scale: Literal[
        "auto", "counts", "linear", "log", "log2", "log10", "sqrt", "scaled"
    ] = "auto",
    exclude_genes: str | Sequence[str] | None = None,
    gene_map: StrPath | None = None,
    all_measured: bool = False,
    obs: StrPath | Sequence[StrPath] | None = None,
    regions: StrPath | Sequence[StrPath] | None = None,
    um_per_px: float | None = None,
    bin_um: float | None = None,
    rows: Literal["auto", "cells", "genes"] = "auto",
    coords: str | None = None,
    section: str | None = None,
    donor: str | None = None,
    subset: str | Sequence[str] | None = None,
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> None:
    """Encode the H&E patches of spots or whole slides.

    Parameters
    ----------
    data
        AnnData objects or paths: one, or a list.
    output
        The .h5ad or .csv file to write.
    image
        The H&E of an input of spots, in whose pixels they lie. Give it once for each input.
    features
        In place of an image, its features from TRIDENT or HEST. Give it once for each input.
    alignment
        Xenium Explorer's matrix for the image. Give it once for each input.
    encoder
        A ViT, DINOv2 or ResNet-50, as a folder or hub name. Default: facebook/dinov2-small, or
        the model's.
    pooling
        A ViT's features: its first token, the mean of the others, both, or statistics of its
        middle layers. Default: what suits the encoder.
    patch_um
        The width of a patch in microns. Default: 112.
    stain
        Whether to bring each slide's colours to those of a typical H&E, as is the default.
    cache
        Where features are kept between runs, or none. Default: ~/.cache/tissueformer.
    device
        cpu, cuda or cuda:N; auto takes the GPU if there is one.
    precision
        Of transformer layers. As the hardware allows, auto trains in bf16 and infers in int8.
    seed
        The seed of all random draws.
    layer
        The matrix: X, raw or a layer. Default: the model's if the input has it, or else X.
    value_scale
        What was done to the values. Logs are of 1 + x; scaled values are used as they are.
    exclude_genes
        Genes to leave out, separated by commas.
    gene_map
        A table of two columns that renames genes, such as to their orthologues.
    all_measured
        Take all zeros for measurements, even where a section seems to lack part of the panel.
    obs
        A table whose columns are joined to the cells by id. Give it once, or once for each
        input.
    regions
        GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once
        for each input.
    um_per_px
        The size of a pixel in microns: of an H&E image, of GeoJSON polygons when positions are
        in microns, or of the positions themselves for --bin-um.
    bin_um
        The width of bins in microns: which of Visium HD's to read (default: 8) and, when
        scoring, what to pool spots into (default: enough for 1,000 counts, if they are shallow;
        0 pools none).
    rows
        What the rows of a count table are.
    coords
        Positions: an obsm key, or columns as x,y or x,y,z. A column may be of obsm, as KEY[0].
        Default: the model's, or else the obsm key spatial.
    section
        Neighbours never cross its values; none pools each input, donor by donor. Default: what
        the file declares, the model's column, or those named for a library, section, slice,
        slide or sample.
    donor
        No split divides its values while there are enough of them; none ignores donors.
        Default: the model's column, or the one named for a donor, patient, subject, animal or
        the like.
    subset
        Use only cells with these values. May be repeated.
    threads
        Threads to use. Default: the cores, within any quota, shared among ranks.
    quiet
        Print only warnings and errors.
    config
        A TOML file of options. Options given directly override it.

    Returns
    -------
    None
        Without ``output``, the results are added to the AnnData objects.
    """

def train(
    data: Input | Sequence[Input],
    *,
    output: StrPath | None = None,
    sets: StrPath | DataFrame | Sequence[StrPath | DataFrame] | None = None,
    method: str | Sequence[str] | None = None,
    min_set_size: int = 5,
    permutations: int = 1000,
    reference: Input | Sequence[Input] | None = None,
    cell_type: str | None = None,
    reference_layer: str = "X",
    profiles: StrPath | DataFrame | None = None,
    pairs: StrPath | DataFrame | None = None,
    genes: str | Sequence[str] | None = None,
    mix_panels: bool = False,
    flows: str | Sequence[str] | None = None,
    token_start: Literal["sets", "random"] = "sets",
    steps: int | None = None,
    learning_rate: float = 0.003,
    resume: bool = False,
    image: StrPath | Sequence[StrPath] | None = None,
    features: StrPath | Sequence[StrPath] | None = None,
    alignment: StrPath | Sequence[StrPath] | None = None,
    encoder: StrPath | None = None,
    pooling: Literal["cls", "mean", "both", "middle"] | None = None,
    patch_um: float | None = None,
    stain: Literal["correct", "keep"] | None = None,
    cache: StrPath | None = None,
    device: str = "auto",
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto",
    seed: int = 0,
    qc: bool = True,
    min_counts: int | None = None,
    min_genes: int | None = None,
    max_mito: float | None = None,
    species: Literal["auto", "human", "mouse"] = "auto",
    layer: str | None = None,
    value_scale: Literal[
        "auto", "counts", "linear", "log", "log2", "log10", "sqrt", "scaled"
    ] = "auto",
    exclude_genes: str | Sequence[str] | None = None,
    gene_map: StrPath | None = None,
    all_measured: bool = False,
    obs: StrPath | Sequence[StrPath] | None = None,
    regions: StrPath | Sequence[StrPath] | None = None,
    um_per_px: float | None = None,
    bin_um: float | None = None,
    rows: Literal["auto", "cells", "genes"] = "auto",
    coords: str | None = None,
    section: str | None = None,
    donor: str | None = None,
    subset: str | Sequence[str] | None = None,
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> Model:
    """Learn pathway activity from sections with both H&E and counts.

    Parameters
    ----------
    data
        AnnData objects or paths: one, or a list.
    output
        The model folder to write.
    sets
        hallmark, progeny, a GMT file, or a table of source, target and weight. Several may be
        listed. Default: hallmark.
    method
        Any of module, mean, ulm, mlm, aucell, gsea and consensus. Default: module for
        unweighted sets, mlm for PROGENy, and else ulm.
    min_set_size
        Leave out sets with fewer genes in the data.
    permutations
        For gsea. With 0 it gives the plain enrichment score.
    reference
        Single cells with their types, to find each type's share of a spot. May be repeated.
    cell_type
        The reference's column of types.
    reference_layer
        The reference's matrix of counts.
    profiles
        In place of a reference, each type's mean expression, as genes by types.
    pairs
        Also predict these ligands and receptors, as communicate scores them.
    genes
        Also predict these genes, or this many of the highest Moran's I. With --sets none, they
        stand alone.
    mix_panels
        Allow panels beside whole transcriptomes, over the genes that they share.
    flows
        Which attend to which, among pathways (p) and patches (h): any of p2p, p2h, h2p and h2h,
        or none. Default: all.
    token_start
        Whether pathways' tokens start from their genes' weights.
    steps
        Training steps. Default: sized to the data.
    learning_rate
        The peak learning rate.
    resume
        Continue a run that was stopped, from its checkpoint.
    image
        The H&E of an input of spots, in whose pixels they lie. Give it once for each input.
    features
        In place of an image, its features from TRIDENT or HEST. Give it once for each input.
    alignment
        Xenium Explorer's matrix for the image. Give it once for each input.
    encoder
        A ViT, DINOv2 or ResNet-50, as a folder or hub name. Default: facebook/dinov2-small, or
        the model's.
    pooling
        A ViT's features: its first token, the mean of the others, both, or statistics of its
        middle layers. Default: what suits the encoder.
    patch_um
        The width of a patch in microns. Default: 112.
    stain
        Whether to bring each slide's colours to those of a typical H&E, as is the default.
    cache
        Where features are kept between runs, or none. Default: ~/.cache/tissueformer.
    device
        cpu, cuda or cuda:N; auto takes the GPU if there is one.
    precision
        Of transformer layers. As the hardware allows, auto trains in bf16 and infers in int8.
    seed
        The seed of all random draws.
    qc
        Whether to leave out poor spots. --no-qc keeps all that have any counts.
    min_counts
        The counts that a spot needs. Default: 500, or at most 10 for panels and small bins, or
        100 for pooled ones.
    min_genes
        The genes that a spot must detect. Default: 200, or at most 5 for panels and bins.
    max_mito
        The largest share of mitochondrial counts. Default: 0.15, or 1 for panels and small
        bins.
    species
        Of the data; auto judges by the genes' names.
    layer
        The matrix: X, raw or a layer. Default: the model's if the input has it, or else X.
    value_scale
        What was done to the values. Logs are of 1 + x; scaled values are used as they are.
    exclude_genes
        Genes to leave out, separated by commas.
    gene_map
        A table of two columns that renames genes, such as to their orthologues.
    all_measured
        Take all zeros for measurements, even where a section seems to lack part of the panel.
    obs
        A table whose columns are joined to the cells by id. Give it once, or once for each
        input.
    regions
        GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once
        for each input.
    um_per_px
        The size of a pixel in microns: of an H&E image, of GeoJSON polygons when positions are
        in microns, or of the positions themselves for --bin-um.
    bin_um
        The width of bins in microns: which of Visium HD's to read (default: 8) and, when
        scoring, what to pool spots into (default: enough for 1,000 counts, if they are shallow;
        0 pools none).
    rows
        What the rows of a count table are.
    coords
        Positions: an obsm key, or columns as x,y or x,y,z. A column may be of obsm, as KEY[0].
        Default: the model's, or else the obsm key spatial.
    section
        Neighbours never cross its values; none pools each input, donor by donor. Default: what
        the file declares, the model's column, or those named for a library, section, slice,
        slide or sample.
    donor
        No split divides its values while there are enough of them; none ignores donors.
        Default: the model's column, or the one named for a donor, patient, subject, animal or
        the like.
    subset
        Use only cells with these values. May be repeated.
    threads
        Threads to use. Default: the cores, within any quota, shared among ranks.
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
    report: bool | StrPath | None = None,
    output: StrPath | None = None,
    stride_um: float | None = None,
    qupath: str | Sequence[str] | None = None,
    image: StrPath | Sequence[StrPath] | None = None,
    features: StrPath | Sequence[StrPath] | None = None,
    alignment: StrPath | Sequence[StrPath] | None = None,
    encoder: StrPath | None = None,
    pooling: Literal["cls", "mean", "both", "middle"] | None = None,
    patch_um: float | None = None,
    stain: Literal["correct", "keep"] | None = None,
    cache: StrPath | None = None,
    device: str = "auto",
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto",
    seed: int = 0,
    layer: str | None = None,
    value_scale: Literal[
        "auto", "counts", "linear", "log", "log2", "log10", "sqrt", "scaled"
    ] = "auto",
    exclude_genes: str | Sequence[str] | None = None,
    gene_map: StrPath | None = None,
    all_measured: bool = False,
    obs: StrPath | Sequence[StrPath] | None = None,
    regions: StrPath | Sequence[StrPath] | None = None,
    um_per_px: float | None = None,
    bin_um: float | None = None,
    rows: Literal["auto", "cells", "genes"] = "auto",
    coords: str | None = None,
    section: str | None = None,
    donor: str | None = None,
    subset: str | Sequence[str] | None = None,
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> DataFrame:
    """Map pathway activity on H&E slides.

    Parameters
    ----------
    model
        A folder that histology train wrote.
    data
        AnnData objects or paths: one, or a list.
    report
        Also write an HTML report. Without a name, it goes beside the output.
    output
        The .h5ad or .csv file to write.
    stride_um
        Predict over the whole tissue, at steps of this many microns, in place of any spots.
        Half the step takes four times as long.
    qupath
        Also write these targets, or all, as tiles for QuPath.
    image
        The H&E of an input of spots, in whose pixels they lie. Give it once for each input.
    features
        In place of an image, its features from TRIDENT or HEST. Give it once for each input.
    alignment
        Xenium Explorer's matrix for the image. Give it once for each input.
    encoder
        A ViT, DINOv2 or ResNet-50, as a folder or hub name. Default: facebook/dinov2-small, or
        the model's.
    pooling
        A ViT's features: its first token, the mean of the others, both, or statistics of its
        middle layers. Default: what suits the encoder.
    patch_um
        The width of a patch in microns. Default: 112.
    stain
        Whether to bring each slide's colours to those of a typical H&E, as is the default.
    cache
        Where features are kept between runs, or none. Default: ~/.cache/tissueformer.
    device
        cpu, cuda or cuda:N; auto takes the GPU if there is one.
    precision
        Of transformer layers. As the hardware allows, auto trains in bf16 and infers in int8.
    seed
        The seed of all random draws.
    layer
        The matrix: X, raw or a layer. Default: the model's if the input has it, or else X.
    value_scale
        What was done to the values. Logs are of 1 + x; scaled values are used as they are.
    exclude_genes
        Genes to leave out, separated by commas.
    gene_map
        A table of two columns that renames genes, such as to their orthologues.
    all_measured
        Take all zeros for measurements, even where a section seems to lack part of the panel.
    obs
        A table whose columns are joined to the cells by id. Give it once, or once for each
        input.
    regions
        GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once
        for each input.
    um_per_px
        The size of a pixel in microns: of an H&E image, of GeoJSON polygons when positions are
        in microns, or of the positions themselves for --bin-um.
    bin_um
        The width of bins in microns: which of Visium HD's to read (default: 8) and, when
        scoring, what to pool spots into (default: enough for 1,000 counts, if they are shallow;
        0 pools none).
    rows
        What the rows of a count table are.
    coords
        Positions: an obsm key, or columns as x,y or x,y,z. A column may be of obsm, as KEY[0].
        Default: the model's, or else the obsm key spatial.
    section
        Neighbours never cross its values; none pools each input, donor by donor. Default: what
        the file declares, the model's column, or those named for a library, section, slice,
        slide or sample.
    donor
        No split divides its values while there are enough of them; none ignores donors.
        Default: the model's column, or the one named for a donor, patient, subject, animal or
        the like.
    subset
        Use only cells with these values. May be repeated.
    threads
        Threads to use. Default: the cores, within any quota, shared among ranks.
    quiet
        Print only warnings and errors.
    config
        A TOML file of options. Options given directly override it.

    Returns
    -------
    DataFrame
        A row for each slide. Without ``output``, the results are added to the AnnData objects.
    """

def evaluate(
    data: Input | Sequence[Input],
    *,
    output: StrPath | None = None,
    hold_out: str | None = None,
    folds: int | None = None,
    model: StrPath | None = None,
    bulk: StrPath | DataFrame | None = None,
    survival: StrPath | DataFrame | None = None,
    activities: StrPath | DataFrame | None = None,
    sets: StrPath | DataFrame | Sequence[StrPath | DataFrame] | None = None,
    method: str | Sequence[str] | None = None,
    min_set_size: int = 5,
    permutations: int = 1000,
    reference: Input | Sequence[Input] | None = None,
    cell_type: str | None = None,
    reference_layer: str = "X",
    profiles: StrPath | DataFrame | None = None,
    pairs: StrPath | DataFrame | None = None,
    genes: str | Sequence[str] | None = None,
    mix_panels: bool = False,
    flows: str | Sequence[str] | None = None,
    token_start: Literal["sets", "random"] = "sets",
    steps: int | None = None,
    learning_rate: float = 0.003,
    resume: bool = False,
    image: StrPath | Sequence[StrPath] | None = None,
    features: StrPath | Sequence[StrPath] | None = None,
    alignment: StrPath | Sequence[StrPath] | None = None,
    encoder: StrPath | None = None,
    pooling: Literal["cls", "mean", "both", "middle"] | None = None,
    patch_um: float | None = None,
    stain: Literal["correct", "keep"] | None = None,
    cache: StrPath | None = None,
    device: str = "auto",
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto",
    seed: int = 0,
    qc: bool = True,
    min_counts: int | None = None,
    min_genes: int | None = None,
    max_mito: float | None = None,
    species: Literal["auto", "human", "mouse"] = "auto",
    layer: str | None = None,
    value_scale: Literal[
        "auto", "counts", "linear", "log", "log2", "log10", "sqrt", "scaled"
    ] = "auto",
    exclude_genes: str | Sequence[str] | None = None,
    gene_map: StrPath | None = None,
    all_measured: bool = False,
    obs: StrPath | Sequence[StrPath] | None = None,
    regions: StrPath | Sequence[StrPath] | None = None,
    um_per_px: float | None = None,
    bin_um: float | None = None,
    rows: Literal["auto", "cells", "genes"] = "auto",
    coords: str | None = None,
    section: str | None = None,
    donor: str | None = None,
    subset: str | Sequence[str] | None = None,
    threads: int | None = None,
    quiet: bool = False,
    config: StrPath | None = None,
) -> DataFrame:
    """Score the model of H&E and its baselines on held-out patients.

    Parameters
    ----------
    data
        AnnData objects or paths: one, or a list.
    output
        The folder for metrics.csv and report.html.
    hold_out
        Hold out each of its values in turn. Default: the donor, else the section.
    folds
        Pool the held-out values into this many folds.
    model
        Score this model on all the inputs, in place of folds.
    bulk
        Bulk RNA counts, genes by slides or patients, to compare with each one's mean
        prediction.
    survival
        Columns sample, time, event and optionally subtype, to fit Cox models of the mean
        predictions.
    activities
        Pathway activities from elsewhere, as spots by pathways, to correlate with the
        predictions.
    sets
        hallmark, progeny, a GMT file, or a table of source, target and weight. Several may be
        listed. Default: hallmark.
    method
        Any of module, mean, ulm, mlm, aucell, gsea and consensus. Default: module for
        unweighted sets, mlm for PROGENy, and else ulm.
    min_set_size
        Leave out sets with fewer genes in the data.
    permutations
        For gsea. With 0 it gives the plain enrichment score.
    reference
        Single cells with their types, to find each type's share of a spot. May be repeated.
    cell_type
        The reference's column of types.
    reference_layer
        The reference's matrix of counts.
    profiles
        In place of a reference, each type's mean expression, as genes by types.
    pairs
        Also predict these ligands and receptors, as communicate scores them.
    genes
        Also predict these genes, or this many of the highest Moran's I. With --sets none, they
        stand alone.
    mix_panels
        Allow panels beside whole transcriptomes, over the genes that they share.
    flows
        Which attend to which, among pathways (p) and patches (h): any of p2p, p2h, h2p and h2h,
        or none. Default: all.
    token_start
        Whether pathways' tokens start from their genes' weights.
    steps
        Training steps. Default: sized to the data.
    learning_rate
        The peak learning rate.
    resume
        Continue a run that was stopped, from its checkpoint.
    image
        The H&E of an input of spots, in whose pixels they lie. Give it once for each input.
    features
        In place of an image, its features from TRIDENT or HEST. Give it once for each input.
    alignment
        Xenium Explorer's matrix for the image. Give it once for each input.
    encoder
        A ViT, DINOv2 or ResNet-50, as a folder or hub name. Default: facebook/dinov2-small, or
        the model's.
    pooling
        A ViT's features: its first token, the mean of the others, both, or statistics of its
        middle layers. Default: what suits the encoder.
    patch_um
        The width of a patch in microns. Default: 112.
    stain
        Whether to bring each slide's colours to those of a typical H&E, as is the default.
    cache
        Where features are kept between runs, or none. Default: ~/.cache/tissueformer.
    device
        cpu, cuda or cuda:N; auto takes the GPU if there is one.
    precision
        Of transformer layers. As the hardware allows, auto trains in bf16 and infers in int8.
    seed
        The seed of all random draws.
    qc
        Whether to leave out poor spots. --no-qc keeps all that have any counts.
    min_counts
        The counts that a spot needs. Default: 500, or at most 10 for panels and small bins, or
        100 for pooled ones.
    min_genes
        The genes that a spot must detect. Default: 200, or at most 5 for panels and bins.
    max_mito
        The largest share of mitochondrial counts. Default: 0.15, or 1 for panels and small
        bins.
    species
        Of the data; auto judges by the genes' names.
    layer
        The matrix: X, raw or a layer. Default: the model's if the input has it, or else X.
    value_scale
        What was done to the values. Logs are of 1 + x; scaled values are used as they are.
    exclude_genes
        Genes to leave out, separated by commas.
    gene_map
        A table of two columns that renames genes, such as to their orthologues.
    all_measured
        Take all zeros for measurements, even where a section seems to lack part of the panel.
    obs
        A table whose columns are joined to the cells by id. Give it once, or once for each
        input.
    regions
        GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once
        for each input.
    um_per_px
        The size of a pixel in microns: of an H&E image, of GeoJSON polygons when positions are
        in microns, or of the positions themselves for --bin-um.
    bin_um
        The width of bins in microns: which of Visium HD's to read (default: 8) and, when
        scoring, what to pool spots into (default: enough for 1,000 counts, if they are shallow;
        0 pools none).
    rows
        What the rows of a count table are.
    coords
        Positions: an obsm key, or columns as x,y or x,y,z. A column may be of obsm, as KEY[0].
        Default: the model's, or else the obsm key spatial.
    section
        Neighbours never cross its values; none pools each input, donor by donor. Default: what
        the file declares, the model's column, or those named for a library, section, slice,
        slide or sample.
    donor
        No split divides its values while there are enough of them; none ignores donors.
        Default: the model's column, or the one named for a donor, patient, subject, animal or
        the like.
    subset
        Use only cells with these values. May be repeated.
    threads
        Threads to use. Default: the cores, within any quota, shared among ranks.
    quiet
        Print only warnings and errors.
    config
        A TOML file of options. Options given directly override it.

    Returns
    -------
    DataFrame
        The rows of ``metrics.csv``. Without ``output`` no file is kept.
    """
