"""The TissueFormer paper's experiments, maps and labels of samples."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import tissueformer
from measure import Timer, cli, sections, shared_data, simulated
from scipy.spatial import KDTree
from sklearn.ensemble import RandomForestClassifier

COHORTS = [
    ("keren_tnbc_mibi", "architecture", "patient"),
    ("covid_flow_cd8", "condition", "donor"),
    ("asd_velmeshev_pfc", "condition", "donor"),
]


def findings(folder: Path) -> None:
    """Three simulated brains train, and the fourth is scored."""
    *training, query = simulated(folder, 4, 60_000)
    task = {"label": "region", "validation": 0, "quiet": True}
    for one_type in False, True:
        metrics = tissueformer.evaluate(
            training,
            query=query,
            group_size=[1, 4, 16, 64],
            cell_type="cell_type",
            one_type_groups=one_type,
            baselines="none",
            steps=1000,
            **task,
        )
        by_size = metrics.query("method == 'tissueformer'").set_index("group_size")["accuracy"]
        print("one type" if one_type else "all types", by_size.round(3).to_dict())

    model = tissueformer.train(training, **task | {"label": "atlas_region"})
    for name, brain in ("held out", query), ("trained on", training[0]):
        cells = anndata.read_h5ad(brain)
        tissueformer.predict(model, cells, quiet=True)
        xy = cells.obsm["spatial"]
        nearest = KDTree(xy).query(xy, 2)[1][:, 1]
        truth = cells.obs["region"].to_numpy()
        true_edges = KDTree(xy[truth != truth[nearest]])
        for column in "atlas_region", "atlas_region_pred":
            labels = cells.obs[column].to_numpy()
            distance = true_edges.query(xy[labels != labels[nearest]])[0].mean()
            print(
                f"{name}, {column}: {np.mean(labels == truth):.3f} true; "
                f"boundaries {distance:.0f} microns from the true ones"
            )


def forests(folder: Path) -> None:
    *files, query = sections("merfish_hypothalamus")
    task = {"query": query, "label": "region", "steps": 1, "validation": 0, "quiet": True}
    with Timer() as ours:
        metrics = tissueformer.evaluate(files, baselines="forest_single_cell", **task)
    accuracy = metrics.set_index("method")["accuracy"]["forest_single_cell"]
    data = [anndata.concat(map(anndata.read_h5ad, part)) for part in (files, [query])]
    x = [np.log1p(100 * (f := part.to_df()).div(f.sum(axis=1), axis=0)) for part in data]
    with Timer() as theirs:
        forest = RandomForestClassifier(
            200, max_depth=15, max_features=0.33, min_samples_split=5, min_samples_leaf=2, n_jobs=-1
        )
        expected = forest.fit(x[0], data[0].obs["region"]).score(x[1], data[1].obs["region"])
    print(
        f"{accuracy:.4f} in {ours.seconds:.1f} s;",
        f"scikit-learn {expected:.4f} in {theirs.seconds:.1f} s",
    )


def smoothing(folder: Path) -> None:
    for cells in 40_000, 400_000, 4_000_000:
        (brain,) = simulated(folder, 1, cells)
        for name in "map.png", "areas.geojson":
            print(
                cells, name, cli("map", brain, "--color", "region", "--smooth", "-o", folder / name)
            )


def cohorts(folder: Path) -> None:
    for name, label, sample in COHORTS:
        (file,) = (shared_data() / "cells" / name).glob("*.h5ad")
        data = anndata.read_h5ad(file)
        if "purpose" in data.var:
            data = data[:, data.var["purpose"].isin(["Functional", "Lineage"])].copy()
        labels = data.obs.groupby(sample, observed=True)[label].first().dropna()
        rows = []
        for seed in range(5):
            for shuffled in False, True:
                values = np.random.default_rng(seed).permutation(labels) if shuffled else labels
                data.obs["y"] = data.obs[sample].map(dict(zip(labels.index, values, strict=True)))
                with Timer() as run:
                    metrics = tissueformer.evaluate(
                        data, label="y", sample=sample, folds=5, seed=seed, quiet=True
                    )
                rows += [row | {"shuffled": shuffled} for row in metrics.attrs["summary"]]
        scores = pd.DataFrame(rows).query("metric == 'balanced_accuracy'")
        means = scores.groupby(["shuffled", "method"])[["value", "low", "high"]].mean()
        print(f"{name}, {run.seconds:.1f} s a run", means.round(3), sep="\n")
