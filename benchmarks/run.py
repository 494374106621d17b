"""Measures the figures of docs/performance.md: run.py [NAME...], or all of them."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import tissueformer
from beyond import areas, domains, few_labels, novelty, robustness
from domain_peers import domain_peers
from donors import donors, strokes
from experiments import cohorts, findings, forests, smoothing
from histology import ablations, new_slides, pathways, stains, whole_slide
from measure import cli, sections, simulated
from networks import avx2, long_cells, padded, paper, vits
from precision import precision, tiles
from pretraining import corpus
from reading import reading
from report import report
from scipy.spatial import KDTree
from scoring import bins, mixtures, scores, spatial_peers
from width import width

PUBLIC = ["merfish_hypothalamus", "starmap_mpfc"]


def accuracy(folder: Path) -> None:
    for name in PUBLIC:
        runs = pd.concat(
            tissueformer.evaluate(sections(name), label="region", seed=seed, quiet=True).assign(
                seed=seed
            )
            for seed in range(5)
        )
        by_seed = runs.groupby(["method", "seed"])["accuracy"].mean().unstack()
        print(name, by_seed.agg(["mean", "min", "max"], axis=1).round(4), sep="\n")


def cropping(folder: Path) -> None:
    """Each held-out section is cut down to each region, and to each pair of touching regions."""
    for name in PUBLIC:
        changes = []
        for held_out in sections(name):
            others = [file for file in sections(name) if file != held_out]
            model = tissueformer.train(others, label="region", validation=0, quiet=True)
            whole = anndata.read_h5ad(held_out)
            tissueformer.predict(model, whole, quiet=True)
            regions, xy = whole.obs["region"].cat.codes.to_numpy(), whole.obsm["spatial"]
            near = KDTree(xy).query(xy, 128)[1]
            for pair in np.unique(np.sort(regions[near[:, :2]]), axis=0):
                kept = np.isin(regions, pair)
                part = whole[kept].copy()
                tissueformer.predict(model, part, quiet=True)
                changed = part.obs["region_pred"] != whole.obs["region_pred"][kept]
                for margin in 32, 128:
                    away = kept[near[:, :margin]].all(1)[kept]
                    if away.sum() >= 50:
                        changes.append((margin, changed[away].sum(), away.sum()))
        for margin, crops in pd.DataFrame(changes).groupby(0):
            shares = crops[1] / crops[2]
            print(
                f"{name}, {margin} nearest kept: {crops[1].sum() / crops[2].sum():.2%} change; "
                f"worst of {len(crops)} crops {shares.max():.1%}; {(shares > 0.05).sum()} above 5%"
            )


def large(folder: Path) -> None:
    print("simulate:", cli("simulate", "-o", folder / "simulated-4-400000"))
    brains = simulated(folder, 4, 400_000)
    model, output = folder / "large", folder / "out.h5ad"
    print("train on three:", cli("train", *brains[:3], "--label", "region", "-o", model))
    print("label all four:", cli("predict", model, *brains, "-o", output))
    obs = anndata.read_h5ad(output, backed="r").obs[-400_000:]
    print(f"accuracy on the fourth: {np.mean(obs['region'] == obs['region_pred']):.4f}")
    print("map all four:", cli("map", output, "--color", "region_pred", "-o", folder / "map.png"))


def platforms(folder: Path) -> None:
    scores = pd.concat(
        tissueformer.evaluate(
            sections("starmap_mpfc"),
            query=sections("starmap_visual_1k"),
            label="region",
            subset="region=L1,L2/3,L5,L6",
            seed=seed,
            quiet=True,
        )
        for seed in range(5)
    )
    print(scores.groupby("method")["accuracy"].agg(["mean", "min", "max"]).round(3))


def streaming(folder: Path) -> None:
    brains = simulated(folder, 25, 400_000)
    model, output = folder / "quick", folder / "out.h5ad"
    cli("train", brains[0], "--label", "region", "--steps", 50, "--validation", 0, "-o", model)
    print("5 files, 2 million cells:", cli("predict", model, *brains[:5], "-o", output))
    print("25 files, 10 million cells:", cli("predict", model, *brains, "-o", output))


BENCHMARKS: list[Callable[[Path], None]] = [
    accuracy,
    donors,
    strokes,
    cropping,
    platforms,
    domains,
    domain_peers,
    areas,
    robustness,
    novelty,
    few_labels,
    width,
    large,
    streaming,
    paper,
    padded,
    avx2,
    precision,
    tiles,
    findings,
    forests,
    smoothing,
    cohorts,
    long_cells,
    corpus,
    scores,
    spatial_peers,
    mixtures,
    bins,
    pathways,
    ablations,
    new_slides,
    stains,
    vits,
    whole_slide,
    reading,
    report,
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for benchmark in BENCHMARKS:
            if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]):
                print(f"\n## {benchmark.__name__}", flush=True)
                benchmark(Path(scratch))
