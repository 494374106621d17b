"""Calibration, novelty, and sections that are partly labelled."""

import anndata
import numpy as np
import pytest
import tissueformer as tf
from sklearn.metrics import roc_auc_score
from sklearn.semi_supervised import LabelSpreading
from support import accuracy, cli, make_section, predicted, report_parts, saved


def calibration_error(obs):
    gaps = obs["region_confidence"] - (obs["region_pred"].astype(str) == obs["region"].astype(str))
    return gaps.groupby((obs["region_confidence"] * 15).astype(int)).sum().abs().sum() / len(obs)


def test_the_report_measures_calibration(model, query, assert_reported):
    result = predicted(model, query, report=True)
    stated = f"calibration error is {calibration_error(result.obs):.3f}"
    assert_reported("out.html", "Confidence", stated, "Share of cells kept")
    assert calibration_error(result.obs) < 0.05
    assert result.obs["region_unfamiliar"].mean() < 0.05


def test_unfamiliar_tissue_is_flagged_and_doubted(model, query):
    counts = query.X.toarray()
    is_odd = np.linalg.norm(query.obsm["spatial"] - [500, 750], axis=1) < 260
    counts[is_odd, :4] += np.random.default_rng(0).poisson(2, (is_odd.sum(), 4))
    query.X = counts
    assert "unlike any" in cli("predict", model, saved(query), "-o", "out.h5ad").stderr
    result = anndata.read_h5ad("out.h5ad")
    obs, probabilities = result.obs, result.obsm["region_proba"]
    assert roc_auc_score(is_odd, obs["region_novelty"]) > 0.95
    assert obs["region_unfamiliar"].equals(obs["region_novelty"] > 1)
    assert obs["region_unfamiliar"][is_odd].mean() > 0.8
    assert obs["region_confidence"][is_odd].median() < 0.5 < obs["region_confidence"].median()
    np.testing.assert_allclose(probabilities.sum(1), 1, atol=1e-5)
    np.testing.assert_allclose(probabilities.max(1), obs["region_confidence"], atol=1e-6)


def test_a_few_labels_complete_their_section_and_no_other():
    section = make_section(0, 2500)
    is_known = np.random.default_rng(0).random(2500) < 0.02
    sparse = section.copy()
    sparse.obs["region"] = section.obs["region"].where(is_known)
    cli("train", saved(sparse, "sparse.h5ad"), "--label", "region", "-o", "model")
    assert "spreads their labels" in cli("predict", "model", "sparse.h5ad", "-o", "out.csv").stderr
    codes = section.obs["region"].cat.codes.to_numpy()
    peer = LabelSpreading("knn", n_neighbors=10, alpha=0.9, max_iter=200)
    peer.fit(section.obsm["spatial"], sparse.obs["region"].cat.codes)
    assert accuracy(predicted("model", section)) > np.mean(peer.transduction_ == codes)

    # As spots of two Visium slides may, these lie in the same places.
    other = make_section(1, 2500)
    other.obsm["spatial"] = section.obsm["spatial"]
    assert "spreads" not in cli("predict", "model", saved(other), "-o", "out.csv").stderr


@pytest.mark.filterwarnings("ignore:.*unlike any")
def test_a_withheld_layer_is_found(shared_data):
    *files, last = sorted((shared_data / "cells/starmap_mpfc").glob("*.h5ad"))
    query, scores = anndata.read_h5ad(last), []
    layers = list(query.obs["region"].cat.categories)
    for withheld in layers:
        kept = "region=" + ",".join(layer for layer in layers if layer != withheld)
        model = tf.train(files, label="region", subset=kept, steps=20, validation=0, quiet=True)
        tf.predict(model, query, quiet=True)
        scores.append(roc_auc_score(query.obs["region"] == withheld, query.obs["region_novelty"]))
    assert np.mean(scores) > 0.85


def test_the_order_of_rows_changes_no_result(model):
    """Spots on a grid have many equally near neighbours, and a large section is sampled."""
    section = make_section(5, 10_000)
    section.obsm["spatial"] = np.floor(section.obsm["spatial"] * 0.1)
    first = predicted(model, section)
    order = np.random.default_rng(0).permutation(10_000)
    second = predicted(model, section[order].copy())
    np.testing.assert_array_equal(*(one.obs["region_novelty"] for one in (first[order], second)))
    np.testing.assert_allclose(
        first[order].obsm["region_proba"], second.obsm["region_proba"], atol=1e-5
    )


@pytest.mark.parametrize("batch_effect", [0, 0.3])
def test_a_models_own_small_cores_are_familiar(batch_effect):
    rng, cores = np.random.default_rng(0), []
    for seed in range(30):
        core = make_section(seed, cells=100, genes=100)
        core.X = rng.poisson(core.X.toarray() * np.exp(rng.normal(0, batch_effect, 100))) * 1.0
        cores.append(core)
    cores = anndata.concat(cores, label="section")
    tf.predict(tf.train(cores, label="region", steps=20, quiet=True), cores, quiet=True)
    assert cores.obs["region_unfamiliar"].mean() < 0.02


def drawn(section, *strokes):
    """Each stroke labels the 20 cells nearest to a point."""
    xy, known = section.obsm["spatial"], np.zeros(section.n_obs, bool)
    for point in strokes:
        known[np.linalg.norm(xy - point, axis=1).argsort()[:20]] = True
    section = section.copy()
    section.obs["truth"] = section.obs["region"]
    section.obs["region"] = section.obs["region"].where(known)
    return section


def test_strokes_label_their_section_in_any_order_and_are_not_validated():
    section = drawn(make_section(0, 2500), (150, 200), (500, 800), (850, 500))
    log = cli("train", saved(section), "--label", "region", "--steps", 60, "-o", "model").stderr
    assert "no fair validation" in log
    assert "Validation accuracy" not in log
    obs = predicted("model", section).obs
    assert np.mean(obs["region_pred"].astype(str) == obs["truth"]) > 0.9
    assert obs["region_unfamiliar"].mean() < 0.02
    backwards = saved(section[::-1].copy(), "backwards.h5ad")
    assert "spreads their labels" in cli("predict", "model", backwards, "-o", "out.h5ad").stderr
    confidence = anndata.read_h5ad("out.h5ad").obs["region_confidence"][obs.index]
    np.testing.assert_allclose(confidence, obs["region_confidence"], atol=1e-3)


def test_a_correction_changes_its_surroundings_and_nothing_else(reference_files):
    section = drawn(make_section(7, 2500), (150, 500))
    is_drawn = section.obs["region"].notna()
    section.obs.loc[is_drawn, "region"] = "L4"
    words = [*reference_files, saved(section), "--label", "region", "--steps", 80]
    cli("train", *words, "-o", "model")
    obs = predicted("model", section).obs
    assert (obs["region_pred"][is_drawn] == "L4").all()
    is_far = np.linalg.norm(section.obsm["spatial"] - (150, 500), axis=1) > 250
    recalls = (obs["region_pred"].astype(str) == obs["truth"])[is_far].groupby(obs["truth"]).mean()
    assert recalls.min() > 0.9


def test_predict_tells_how_the_model_did_for_each_label(model, query, assert_reported):
    training = tf.Model(model).config["training"]
    log = cli("predict", model, saved(query), "-o", "out.h5ad", "--report").stderr
    assert f"accuracy was {training['validation']['accuracy']:.3f}" in log
    counts = np.array(training["confusion"]["counts"])
    rows = report_parts("out.html")["How the model did in validation"]["rows"]
    np.testing.assert_allclose([row["recall"] for row in rows], np.diag(counts) / counts.sum(1))
    np.testing.assert_allclose([row["precision"] for row in rows], np.diag(counts) / counts.sum(0))
    assert_reported("out.html", "How the model did in validation", "L2/3", "commonest label")
