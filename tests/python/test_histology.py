"""Models of H&E, on simulated slides."""

import json
import shutil
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.stats
import shapely
import tissueformer as tf
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.distance import jensenshannon
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.metrics import normalized_mutual_info_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from slides import UM_PER_PX, make_slide, random_encoder, save_encoder, write_cohort
from spots import make_network, make_spots
from support import cli, refusal, saved, stop_at_checkpoint


@pytest.fixture(scope="module")
def task(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("cohort")
    make_network(weighted=False).to_csv(folder / "sets.csv", index=False)
    options = {"sets": folder / "sets.csv", "encoder": encoder, "steps": 80, "quiet": True}
    return write_cohort(folder, range(3)), options


@pytest.fixture(scope="module")
def trained(task):
    return tf.histology.train(task[0], **task[1])


def on_spots(model, image, spots):
    image.save("slide.png")
    spots = spots.copy()
    tf.histology.predict(model, spots, image="slide.png", um_per_px=UM_PER_PX, quiet=True)
    return spots


def test_a_cohort_of_images_is_mapped(trained, assert_reported):
    image, spots = make_slide(7)
    image.save("=new.png")
    pixels = np.array(image)
    pixels[56:280, 56:280] = np.where(
        np.arange(224)[:, None, None] // 9 % 2, [250, 200, 240], [70, 20, 110]
    )
    Image.fromarray(pixels).save("odd.png")
    cli(
        "histology",
        "predict",
        trained.path,
        "=new.png",
        "odd.png",
        "--um-per-px",
        2,
        "-o",
        "out.h5ad",
        "--report",
    )
    result = anndata.read_h5ad("out.h5ad")
    new, odd = (result[result.obs["slide"] == name] for name in ("=new", "odd"))
    order = np.lexsort(new.obsm["spatial"].T[::-1])
    assert (
        np.corrcoef(new.obsm["score_module_pred"]["set00"].iloc[order], spots.obs["density"])[0, 1]
        > 0.85
    )
    assert new.obs["unfamiliar"].mean() < 0.1
    assert odd.obs["unfamiliar"][(odd.obsm["spatial"] < 280).all(1)].all()
    summary = pd.read_csv("out.slides.csv")
    assert list(summary["slide"]) == ["'=new", "odd"]
    assert summary.filter(like="set").isna().all(axis=None)
    assert "at least 4 donors" in summary["note"][0]
    assert_reported("out.html", "Map", "set00 (attention)")
    assert "licence is apache-2.0" in (trained.path / "summary.md").read_text().replace("\\", "")


def test_a_model_knows_which_targets_it_predicts(trained, assert_reported):
    make_slide(7)[0].save("new.png")
    tf.histology.predict(
        trained, "new.png", um_per_px=UM_PER_PX, output="out.h5ad", report=True, quiet=True
    )
    records = pd.read_csv("out.targets.csv")
    best = records.iloc[0]
    assert (best["target"], best["verdict"]) == ("set00", "predictable")
    assert 0.7 < best["pcc_depth_adjusted"] < best["noise_ceiling"] + 0.05
    kept = anndata.read_h5ad("out.h5ad").uns["tissueformer"]["targets"]
    assert list(kept["target"]) == list(records["target"])
    last = records.iloc[-1]
    assert last["verdict"] == "not predictable"
    assert_reported("out.html", "Map", f"{last['target']} (not predictable)")


def test_a_crop_gets_the_values_of_the_whole(trained):
    image, spots = make_slide(7, across=24, down=18)
    whole = on_spots(trained, image, spots).obsm["score_module_pred"]["set00"]
    quarter = spots[(spots.obsm["spatial"] < np.median(spots.obsm["spatial"], 0)).all(1)]
    crop = on_spots(trained, image, quarter).obsm["score_module_pred"]["set00"]
    assert crop.corr(whole[crop.index]) > 0.95
    assert abs((crop - whole[crop.index]).mean()) < 0.15 * whole.std()


def test_a_finer_stride_maps_the_tissue_and_qupath_gets_tiles(trained):
    sheet = write_cohort(".", [7])
    words = ["histology", "predict", trained.path, sheet, "-o", "out.h5ad"]
    cli(*words, "--stride-um", 56, "--qupath", "SET00")
    fine = anndata.read_h5ad("out.h5ad")
    xy, values = fine.obsm["spatial"], fine.obsm["score_module_pred"]["set00"]
    spots = make_slide(7)[1]
    assert np.diff(np.unique(xy[:, 0])) == pytest.approx(28)
    assert fine.n_obs == pytest.approx(4 * spots.n_obs, rel=0.05)
    nearest = KDTree(xy).query(spots.obsm["spatial"])[1]
    assert np.corrcoef(values.iloc[nearest], spots.obs["density"])[0, 1] > 0.85

    tiles = json.loads(Path("out.qupath/1-s7.geojson").read_text())["features"]
    assert {tile["properties"]["objectType"] for tile in tiles} == {"tile"}
    measured = [tile["properties"]["measurements"]["set00"] for tile in tiles]
    np.testing.assert_allclose(measured, values, rtol=1e-4)
    squares = [shapely.geometry.shape(tile["geometry"]) for tile in tiles]
    np.testing.assert_allclose([square.centroid.coords[0] for square in squares], xy)
    assert shapely.union_all(squares).area == pytest.approx(28**2 * len(tiles))

    assert "does not predict 'other'" in refusal(*words, "--qupath", "other")
    cli(*words)
    assert not list(Path().glob("out.qupath/*"))


def test_another_labs_stain_changes_little(trained):
    image, spots = make_slide(7)
    shifted = np.array(image.convert("HSV")).astype(float)
    shifted[..., 0], shifted[..., 2] = (shifted[..., 0] + 13) % 256, 0.8 * shifted[..., 2]
    other = Image.merge(
        "HSV", [Image.fromarray(c) for c in shifted.astype(np.uint8).transpose(2, 0, 1)]
    )
    first, second = (on_spots(trained, each.convert("RGB"), spots) for each in (image, other))
    assert (
        first.obsm["score_module_pred"].corrwith(second.obsm["score_module_pred"])["set00"] > 0.95
    )


def test_metrics_and_ridge_equal_independent_ones(task, trained):
    sheet, options = task
    test_sheet = write_cohort(".", [7])
    image, spots = make_slide(7)
    training = [make_slide(seed)[1] for seed in range(3)]
    tf.score(training, sets=options["sets"], quiet=True)
    tf.score(spots, sets=options["sets"], like=training[0], quiet=True)
    outside = (-spots.obsm["score_module"]).rename(columns=str.upper)[::-1]
    tf.histology.evaluate(test_sheet, model=trained, activities=outside, output="out", quiet=True)
    rows = pd.read_csv("out/pathways.csv").set_index(["method", "name"])
    ours = rows.loc["tissueformer", "set00"]
    x, y = (
        on_spots(trained, image, spots).obsm["score_module_pred"]["set00"],
        spots.obsm["score_module"]["set00"],
    )
    depth = np.log(spots.X.sum(1))
    adjusted = [v - np.polyval(np.polyfit(depth, v, 1), depth) for v in (x, y)]
    bins = [(v.rank() - 1) * 10 // len(v) for v in (x, y)]
    a, b = (np.minimum(256 * (v - v.min()) // np.ptp(v), 255) for v in (x, y))
    ssim = (2 * a.mean() * b.mean() + 2.55**2) / (a.mean() ** 2 + b.mean() ** 2 + 2.55**2)
    expected = {
        "pcc": x.corr(y),
        "pcc_outside": -x.corr(y),
        "pcc_depth_adjusted": np.corrcoef(*adjusted)[0, 1],
        "nrmse": np.sqrt(np.mean((x - y) ** 2)) / np.ptp(y),
        "js": jensenshannon(x.clip(0), y.clip(0), base=2) ** 2,
        "mi": normalized_mutual_info_score(*bins, average_method="geometric"),
        "ssim": ssim * (2 * a.cov(b) + 7.65**2) / (a.var() + b.var() + 7.65**2),
        "auc": roc_auc_score(y > y.median(), x),
        "moran_measured": pd.DataFrame(spots.uns["score_module"]["moran"]).set_index("name")[
            "moran_i"
        ]["set00"],
    }
    assert ours[list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)

    encoded = []
    for file in sheet, test_sheet:
        tf.histology.features(file, encoder=options["encoder"], output="x.h5ad", quiet=True)
        encoded.append(anndata.read_h5ad("x.h5ad").obsm["X_histology"].astype(float))
    ridge = make_pipeline(
        StandardScaler(), PCA(min(256, encoded[0].shape[1])), Ridge(100 / (256 * 12))
    )
    ridge.fit(encoded[0], pd.concat(part.obsm["score_module"] for part in training))
    assert rows.loc["ridge", "set00"]["pcc"] == pytest.approx(
        np.corrcoef(ridge.predict(encoded[1])[:, 0], y)[0, 1], abs=1e-3
    )


def test_the_reduced_rank_baseline_equals_an_independent_one():
    parts, rng = [make_spots(seed, side=12) for seed in range(4)], np.random.default_rng(0)
    values = [part.obsm["spatial"][:, :1] / 500 + rng.normal(size=(144, 30)) for part in parts]
    files = [write_features(f"{i}.h5", values[i], parts[i].obsm["spatial"]) for i in range(4)]
    options = {"sets": make_network(sets=30, weighted=False), "quiet": True}
    model = tf.histology.train(parts[:3], features=files[:3], steps=1, **options)
    with pytest.warns(UserWarning, match="colour baseline"):
        tf.histology.evaluate(parts[3], features=files[3], model=model, output="out", quiet=True)
    tf.score(parts[:3], **options)
    tf.score(parts[3], like=parts[0], **options)
    scores = [part.obsm["score_module"].to_numpy() for part in parts]
    x, y = (np.vstack([own - own.mean(0) for own in each[:3]]) for each in (values, scores))
    setting = model.config["training"]["ridge"]
    ridge = Ridge(len(x) * setting["penalty"] * 30 / 1000).fit(x / x.std(0), y / y.std(0))
    axes = PCA(setting["rank"]).fit(ridge.predict(x / x.std(0))).components_
    predicted = ridge.predict(values[3] / x.std(0)) @ axes.T @ axes
    ours = pd.read_csv("out/pathways.csv").query("method == 'reduced_rank'")["pcc"]
    np.testing.assert_allclose(ours, scipy.stats.pearsonr(predicted, scores[3])[0], atol=2e-3)


def test_held_out_patients_steer_nothing(task, assert_reported):
    sheet, options = task
    metrics = tf.histology.evaluate(sheet, hold_out="patient", output="out", **options)
    assert list(metrics["method"].unique()) == ["tissueformer", "colour", "ridge", "reduced_rank"]
    assert_reported("out/report.html", "Map", "set00 (measured)")
    folds = pd.read_csv("out/pathways.csv").query("section == 's2'").reset_index()
    shutil.copytree(sheet.parent, "copy")
    pd.read_csv(sheet)[:2].to_csv("copy/first.csv", index=False)
    pd.read_csv(sheet)[2:].to_csv("copy/last.csv", index=False)
    model = tf.histology.train("copy/first.csv", **options)
    tf.histology.evaluate("copy/last.csv", model=model, output="alone", quiet=True)
    np.testing.assert_allclose(pd.read_csv("alone/pathways.csv")["pcc"], folds["pcc"], atol=1e-5)
    assert folds.query("method == 'tissueformer' and name == 'set00'")["pcc"].item() > 0.7


def test_further_heads_keep_their_bounds(task):
    sheet, options = task
    profiles = pd.DataFrame({"dense": 1.0, "loose": 1.0}, make_slide(0)[1].var_names)
    profiles = profiles.mul(np.exp(np.random.default_rng(99).normal(0, 1, 600)), axis=0)
    profiles.iloc[:30] *= [3, 0.3]
    profiles.iloc[30:90] *= [0.5, 1.5]
    pairs = pd.DataFrame({"ligand": ["GENE0"], "receptor": ["GENE1"]})
    model = tf.histology.train(
        sheet, method="mean", genes="5", pairs=pairs, profiles=profiles, **options
    )
    spots = on_spots(model, *make_slide(7))
    tables = {key: value for key, value in spots.obsm.items() if key != "spatial"}
    assert set(tables) == {
        f"{key}_pred" for key in ("score_mean", "score_communicate", "proportions", "genes")
    }
    assert all((table > 0).all(axis=None) for table in tables.values())
    np.testing.assert_allclose(tables["proportions_pred"].sum(axis=1), 1, atol=1e-5)
    assert tables["proportions_pred"]["dense"].corr(spots.obs["density"]) > 0.8
    assert tables["genes_pred"].corrwith(spots.obs["density"]).min() > 0.7


def write_features(name, values, xy):
    with h5py.File(name, "w") as file:
        file["features"], file["coords"] = values.astype(np.float32), xy - 50
        file["coords"].attrs["patch_size_level0"] = 100
        file["features"].attrs["encoder"] = "made up"
    return name


def test_context_comes_only_through_the_flows():
    """Features are noisy, and what they tell of is smooth."""
    parts = [make_spots(seed, side=20) for seed in range(3)]
    files = []
    for seed, part in enumerate(parts):
        xy = part.obsm["spatial"]
        noisy = xy[:, :1] / 2000 + np.random.default_rng(seed).normal(0, 1, (len(xy), 4))
        files.append(write_features(f"{seed}.h5", noisy, xy))
    scores = {}
    for flows in "h2h", "p2p,p2h,h2p":
        options = {
            "sets": make_network(sets=1, weighted=False),
            "flows": flows,
            "steps": 150,
            "quiet": True,
        }
        with pytest.warns(UserWarning, match="whole patients|colour baseline"):
            metrics = tf.histology.evaluate(parts, features=files, **options)
        scores[flows] = metrics.groupby("method")["pcc"].mean()
    assert scores["h2h"]["tissueformer"] > scores["h2h"]["ridge"] + 0.2
    assert scores["p2p,p2h,h2p"]["tissueformer"] < scores["h2h"]["ridge"] + 0.03


@pytest.mark.filterwarnings("ignore:Without images")
def test_slide_means_are_tested_against_bulk_and_survival():
    from statsmodels.duration.hazard_regression import PHReg

    rng = np.random.default_rng(0)
    # The training slides span all levels, so that no other slide is unfamiliar.
    levels = np.concatenate([np.linspace(-1.3, 1.3, 8), rng.normal(0, 0.5, 40)])
    parts, files = [], []
    for number, level in enumerate(levels):
        part = make_spots(number, side=5)
        part.X = part.X.toarray()
        part.X[:, :30] = rng.poisson(part.X[:, :30] * np.exp(level))
        values = level + part.obsm["spatial"][:, :1] / 500 + rng.normal(0, 0.1, (25, 4))
        parts.append(part)
        files.append(write_features(f"P{number:02}-01.h5", values, part.obsm["spatial"]))
    sets = make_network(sets=3, weighted=False)
    model = tf.histology.train(parts[:8], features=files[:8], sets=sets, steps=40, quiet=True)
    names = [f"P{number:02}" for number in range(8, 48)]
    bulk = pd.DataFrame([part.X.sum(0) for part in parts[8:]], names, parts[0].var_names).T
    times, events = rng.exponential(np.exp(-3 * levels[8:])).round(1), rng.random(40) < 0.8
    survival = pd.DataFrame({"sample": names, "time": times, "event": events})
    table = tf.histology.evaluate(
        files[8:], model=model, sets=sets, bulk=bulk, survival=survival, quiet=True
    )
    ours = table.query("method == 'tissueformer'").set_index(["analysis", "group", "metric"])[
        "value"
    ]

    means = tf.histology.predict(model, files[8:], output="out.h5ad", quiet=True).filter(like="set")
    means = means.dropna(axis=1, how="all")
    tf.score(scored := anndata.AnnData(bulk.T), sets=sets, qc=False, quiet=True)
    agreement = means.corrwith(scored.obsm["score_module"].reset_index(drop=True))
    assert agreement["set00"] > 0.9
    assert ours["bulk", "each target", "pcc"] == pytest.approx(agreement.mean(), abs=1e-3)
    x = scipy.stats.zscore(means.to_numpy())
    # The means are nearly collinear, and statsmodels' own penalised fit stops short on those.
    cox, slopes = PHReg(times, x, events), np.zeros(x.shape[1])
    for _ in range(20):
        curvature = cox.hessian(slopes) - 1e-3 * np.eye(len(slopes))
        slopes -= np.linalg.solve(curvature, cox.score(slopes) - 1e-3 * slopes)
    risks = x @ slopes
    later = (times[:, None] < times) | ((times[:, None] == times) & ~events)
    fitted = ours.sort_index()["survival, as fitted (optimistic)", "all"]
    assert fitted["c_index"] == pytest.approx(
        (risks[:, None] > risks)[later & events[:, None]].mean(), abs=0.02
    )
    high = risks > np.median(risks)
    groups = [scipy.stats.CensoredData.right_censored(times[g], ~events[g]) for g in (high, ~high)]
    assert fitted["log_rank_chi2"] == pytest.approx(
        scipy.stats.logrank(*groups).statistic ** 2, rel=0.1
    )
    assert scipy.stats.logrank(*groups).pvalue < fitted["log_rank_p"] < 0.05
    assert ours["survival, cross-validated", "all", "c_index"] > 0.6


def test_other_encoders_and_targets_are_refused(task, trained):
    sheet, options = task
    save_encoder(random_encoder(seed=1, intermediate_size=128), "other")
    new = write_cohort(".", [7])
    predict = ["histology", "predict", trained.path, "s7.png", "--um-per-px", 2, "-o", "out.h5ad"]
    assert "the encoder's weights is" in refusal(*predict, "--encoder", "other")
    assert "--patch-um is 224.0, not 112.0" in refusal(*predict, "--patch-um", 224)
    cli(*predict, "--encoder", shutil.copytree(options["encoder"], "moved"))
    evaluate = ["histology", "evaluate", "--model", trained.path, "-o", "out"]
    assert "score_mean is" in refusal(*evaluate, new, "--method", "mean")
    make_network(sets=5, weighted=False).to_csv("fewer.csv")
    assert "not the model's" in refusal(*evaluate, new, "--sets", "fewer.csv")
    assert "was trained on this slide" in refusal(*evaluate, sheet)

    train = [
        "histology",
        "train",
        "--sets",
        options["sets"],
        "--encoder",
        options["encoder"],
        "-o",
        "model",
    ]
    assert "each section once" in refusal(*train, new, new)
    wide = saved(make_spots(side=4, genes=8000))
    assert "--mix-panels" in refusal(*train, new, wide)
    assert "without counts" in refusal(*train, "s7.png")


def test_a_killed_run_resumes_but_not_with_other_targets(task):
    sheet, options = task
    words = [
        "histology",
        "train",
        sheet,
        "--sets",
        options["sets"],
        "--encoder",
        options["encoder"],
        "--steps",
        "100",
    ]
    cli(*words, "-o", "whole")
    stop_at_checkpoint(words, "broken", cue="s2.png")
    assert "targets/score_mean is" in refusal(
        *words, "-o", "broken", "--resume", "--method", "mean"
    )
    assert "resuming" in cli(*words, "-o", "broken", "--resume").stderr
    weights = [Path(name, "model.safetensors").read_bytes() for name in ("whole", "broken")]
    assert weights[0] == weights[1]
