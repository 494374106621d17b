"""Regions of new donors, and whole sections from strokes, on the public human and spleen data."""

from pathlib import Path

import anndata
import pandas as pd
import tissueformer as tf
from measure import sections
from sklearn.metrics import adjusted_rand_score


def donors(folder: Path) -> None:
    """The baselines take most of the time, so they get one seed and the model three."""
    cohorts = {
        "HER2ST": sections("her2st_regions"),
        "DLPFC, one donor": [file for file in sections("dlpfc") if file.stem >= "151673"],
        "DLPFC, two donors": sections("dlpfc"),
        "Spleen": sections("codex_spleen"),
    }
    for name, files in cohorts.items():
        runs = pd.concat(
            tf.evaluate(
                files,
                label="region",
                baselines="none" if seed else "default",
                seed=seed,
                quiet=True,
            ).assign(seed=seed)
            for seed in range(3)
        ).groupby(["method", "seed"])
        means = runs[["accuracy", "balanced_accuracy", "calibration_error"]].mean()
        print(
            name,
            means.assign(worst=runs["accuracy"].min()).round(4).to_string(),
            sep="\n",
            flush=True,
        )


def strokes(folder: Path) -> None:
    rows = []
    for file in sections("dlpfc_scribbles"):
        spots = anndata.read_h5ad(file)
        tf.predict(tf.train(spots, label="scribble", quiet=True), spots, quiet=True)
        obs = spots.obs.dropna(subset="region")
        predicted = obs["scribble_pred"].astype(str)
        rows.append(
            {
                "ARI": adjusted_rand_score(obs["region"], predicted),
                "accuracy": (predicted == obs["region"]).mean(),
                "confidence": obs["scribble_confidence"].mean(),
            }
        )
    print(pd.DataFrame(rows).agg(["mean", "min", "max"]).round(3))
