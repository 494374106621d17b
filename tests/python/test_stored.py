"""What earlier releases stored still opens, and gives the results that it gave.

Each release wrote its own files in `stored`, from simulated data.
"""

import shutil
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file
from support import cli

STORED = Path(__file__).with_name("stored")
EXACT = ["--precision", "fp32"]
SLIDE = ["histology", "predict", "histology", "s1.jpg", "--um-per-px", 2, "--encoder", "encoder"]


@pytest.fixture(autouse=True)
def with_stored_files(in_scratch_folder):
    shutil.copytree(STORED / "ca3dcd8", ".", dirs_exist_ok=True)


def assert_as_stored(name, atol=1e-4):
    """Novelty is not compared, as it changes no value and may improve."""
    then = pd.read_csv(name).drop(columns=["novelty", "unfamiliar"], errors="ignore")
    pd.testing.assert_frame_equal(pd.read_csv("out.csv")[then.columns], then, atol=atol)


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_an_earlier_format_still_gives_its_results(version):
    cli("predict", STORED / f"model-{version}", STORED / "cells.csv", "-o", "out.csv")
    assert_as_stored(STORED / f"results-{version}.csv")


def test_a_model_with_known_labels_gives_its_results():
    """Novelty is not compared, as it does not change the labels and may improve."""
    cli("predict", "cells", "partly.h5ad", "-o", "out.csv")
    then, now = pd.read_csv("cells.csv"), pd.read_csv("out.csv")
    assert then["region_pred"].equals(now["region_pred"])
    familiar = ~(then["region_unfamiliar"] | now["region_unfamiliar"])
    assert familiar.mean() > 0.9
    columns = then.columns.drop("region_novelty")
    pd.testing.assert_frame_equal(now[columns][familiar], then[columns][familiar], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("samples", ["predict", "samples", "cohort.h5ad"]),
        ("genes", ["embed", "genes", "few.h5ad", *EXACT]),
        ("like", ["score", "spots.h5ad", "--sets", "sets.csv", "--like", "scores.h5ad"]),
        ("histology", [*SLIDE, *EXACT, "--cache", "none"]),
    ],
)
def test_models_and_scores_give_their_results(name, words):
    cli(*words, "-o", "out.csv")
    assert_as_stored(f"{name}.csv", atol=1e-3)


def test_a_model_of_one_slide_gives_no_means_and_claims_no_validation():
    assert "was not validated" in cli(*SLIDE, "--cache", "none", "-o", "out.csv").stderr
    assert pd.read_csv("out.slides.csv").filter(like="set").isna().all(axis=None)
    assert set(pd.read_csv("out.targets.csv")["verdict"]) == {"not tested"}


def test_cached_features_are_used():
    for _ in "as the release stored them", "after they were moved":
        assert "from the cache" in cli(*SLIDE, *EXACT, "--cache", "cache", "-o", "out.csv").stderr
        assert_as_stored("histology.csv", atol=1e-3)
        assert len(list(Path("cache").rglob("*.safetensors"))) == 1


def test_cached_features_of_version_1_are_dropped_if_their_pixels_were_wrong():
    (file,) = Path("cache").rglob("*.safetensors")
    rows = load_file(file)["patches"]
    rows[3, :16] = 0
    save_file({"patches": rows}, file, {"format_version": "1"})
    assert "from the cache" not in cli(*SLIDE, *EXACT, "--cache", "cache", "-o", "out.csv").stderr
    assert_as_stored("histology.csv", atol=1e-3)


def test_a_checkpoint_resumes():
    words = ["training.h5ad", "--label", "region", "--steps", 5000, "--validation", 0]
    assert "resuming after step" in cli("train", *words, "--resume", "-o", "stopped").stderr
    cli("predict", "stopped", "query.h5ad", "-o", "out.csv")
    then, now = (pd.read_csv(name)["region_pred"] for name in ("resumed.csv", "out.csv"))
    assert np.mean(then == now) > 0.97


def test_results_are_read_whole():
    cli("convert", "results.h5ad", "-o", "out.h5ad")
    then, now = anndata.read_h5ad("results.h5ad"), anndata.read_h5ad("out.h5ad")
    pd.testing.assert_frame_equal(now.obs, then.obs)
    np.testing.assert_array_equal(now.obsm["region_proba"], then.obsm["region_proba"])
    cli("map", "results.h5ad", "--color", "region_pred", "-o", "areas.csv")
    assert set(pd.read_csv("areas.csv")["label"]) == set(then.obs["region_pred"])


def test_scores_are_read():
    cli("moran", "scores.h5ad", "--table", "score_module", "-o", "out.csv")
    then = pd.DataFrame(anndata.read_h5ad("scores.h5ad").uns["score_module"]["moran"])
    now = pd.read_csv("out.csv")
    assert list(now["name"]) == list(then["name"])
    np.testing.assert_allclose(now["moran_i"], then["moran_i"], atol=0.1)
