"""What `histology evaluate` reports of simulated slides that tell nothing, and of ones that do."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
import tissueformer as tf
from spots import make_network, make_spots

pytestmark = pytest.mark.filterwarnings("ignore:Without images")


def write_features(name, values):
    with h5py.File(name, "w") as file:
        file["features"] = values
        file["coords"] = 100 * np.stack(np.divmod(np.arange(len(values)), 5), axis=1) - 50
        file["coords"].attrs["patch_size_level0"] = 100
    return name


def make_cohort(levels, signal, width=40):
    """Patients differ in the level of the first set, which the features show by `signal`."""
    rng = np.random.default_rng(1)
    parts, files = [], []
    for number, level in enumerate(levels):
        part = make_spots(number, side=5)
        part.X = part.X.toarray()
        part.X[:, :30] = rng.poisson(part.X[:, :30] * np.exp(level))
        part.obs["patient"] = f"P{number}"
        shown = signal * (level + part.obsm["spatial"][:, :1] / 500)
        noise = 0.3 * rng.normal(size=width) + rng.normal(size=(25, width))
        parts.append(part)
        files.append(write_features(f"{number}.h5", shown + noise))
    names = [f"P{number}" for number in range(len(levels))]
    bulk = pd.DataFrame([part.X.sum(0) for part in parts], names, parts[0].var_names).T
    sets = make_network(sets=1, weighted=False)
    return (
        parts,
        {"features": files, "sets": sets, "method": "mean", "steps": 5, "quiet": True},
        bulk,
    )


def cohort_rows(metrics):
    table = pd.DataFrame(metrics.attrs["cohort"]).astype({"value": float, "chance": float})
    return table.set_index(["method", "analysis", "group", "metric"]).sort_index()


def test_folds_do_not_carry_the_held_out_scores():
    """All slides get the same features, so only the folds' training means could tell them apart."""
    levels = np.random.default_rng(0).normal(0, 0.5, 12)
    parts, options, bulk = make_cohort(levels, signal=0)
    same = np.random.default_rng(0).normal(size=(25, 4))
    options["features"] = [write_features(file, same) for file in options["features"]]
    survival = pd.DataFrame({"sample": bulk.columns, "time": np.exp(-levels), "event": 1})
    rows = cohort_rows(tf.histology.evaluate(parts, bulk=bulk, survival=survival, **options))
    assert rows["value"][:, "bulk", "each target", "pcc"].isna().all()
    assert (rows["value"].xs("c_index", level="metric") == 0.5).all()
    assert (rows["value"].xs("log_rank_p", level="metric") == 1).all()


@pytest.mark.parametrize("signal", [0, 3])
def test_figures_of_merit_are_at_chance_unless_the_features_tell(signal):
    levels = np.random.default_rng(0).normal(0, 0.5, 30)
    parts, options, bulk = make_cohort(levels, signal)
    survival = pd.DataFrame({"sample": bulk.columns, "time": np.exp(-levels), "event": 1})
    options |= {"folds": 3, "steps": 20}
    metrics = tf.histology.evaluate(parts, bulk=bulk, survival=survival, **options)
    spots = metrics.groupby("method")[["pcc", "pcc_depth_adjusted", "auc"]].mean() - [0, 0, 0.5]
    ours = cohort_rows(metrics).loc["tissueformer"]
    of_bulk, of_survival = (
        ours.loc["bulk", "each target"],
        ours.loc["survival, cross-validated", "all"],
    )
    gains = of_bulk["value"] - of_bulk["chance"]
    if signal:
        assert (spots > 0.2).all(axis=None)
        assert gains["pcc"] > 0.8
        assert of_survival["value"]["c_index"] > 0.8
        assert of_survival["value"]["log_rank_p"] < 0.002
    else:
        assert (spots.abs() < 0.1).all(axis=None)
        # No fold's donors support a mean, so all samples get the same.
        assert np.isnan(of_bulk["value"]["pcc"])
        assert of_survival["value"]["log_rank_p"] > 0.05


def test_p_values_of_survival_have_their_nominal_rate():
    """Each patient is listed twice, and must count once."""
    rng = np.random.default_rng(0)
    parts, options, _ = make_cohort(rng.normal(0, 0.5, 16), signal=3)
    model = tf.histology.train(parts, **options | {"sets": make_network(weighted=False)})
    files = [write_features(f"S{i}.h5", rng.normal(size=(2, 40))) for i in range(20)]
    rows = []
    for _ in range(60):
        outcomes = {"time": rng.exponential(size=20).round(1), "event": rng.random(20) < 0.8}
        survival = pd.DataFrame({"sample": [file[:-3] for file in files]} | outcomes)
        survival = pd.concat([survival, survival])
        rows.append(tf.histology.evaluate(files, model=model, survival=survival, quiet=True))
    table = pd.concat(rows)
    assert set(table["samples"]) == {20}
    p = table.query("metric == 'log_rank_p'").groupby("analysis")["value"]
    assert (p.agg(lambda own: np.mean(own <= 0.05)) <= 0.1).all()
    assert p.mean().between(0.42, 0.62).all()
    c = table.query("metric == 'c_index'").groupby("analysis")[["value", "chance"]].mean()
    np.testing.assert_allclose(c["value"], c["chance"], atol=0.025)
    assert c["value"]["survival, cross-validated"] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("signal", [0, 3])
def test_a_model_claims_maps_and_means_only_if_the_features_tell(signal):
    parts, options, _ = make_cohort(np.random.default_rng(0).normal(0, 0.5, 12), signal)
    sets = make_network(sets=12 if signal == 0 else 1, weighted=False)
    model = tf.histology.train(parts, **options | {"sets": sets, "steps": 20})
    slides = tf.histology.predict(model, options["features"], output="out.h5ad", quiet=True)
    verdicts = set(pd.read_csv("out.targets.csv")["verdict"])
    assert verdicts == {"predictable" if signal else "not predictable"}
    assert (slides.filter(like="set").notna() == bool(signal)).all(axis=None)
    assert (slides["note"].str.contains("held-out training donors") != bool(signal)).all()


def test_a_model_keeps_what_its_targets_were_made_from():
    parts, options, bulk = make_cohort(np.linspace(-1, 1, 5), signal=1)
    profiles = pd.DataFrame({"high": bulk["P4"], "low": bulk["P0"]})
    pairs = pd.DataFrame({"ligand": ["GENE0"], "receptor": ["GENE1"]})
    priors = {"sets": options.pop("sets"), "pairs": pairs, "profiles": profiles}
    files = options.pop("features")
    model = tf.histology.train(parts[:2], features=files[:2], **options | priors).save("kept")
    scoring = {"model": model, "features": files[2:], "bulk": bulk, "quiet": True}
    alone, told = (tf.histology.evaluate(parts[2:], **scoring | more) for more in ({}, priors))
    assert set(alone["table"]) == {"score_mean", "score_communicate", "proportions"}
    pd.testing.assert_series_equal(alone["pcc"], told["pcc"])
    assert json.dumps(alone.attrs["cohort"]) == json.dumps(told.attrs["cohort"])
