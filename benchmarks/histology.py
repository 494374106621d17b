"""Models of H&E: accuracy, stains, and the speed of features."""

import subprocess
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import tissueformer
from measure import PROGRAM, cli, save_encoder, shared_data
from PIL import Image

COHORTS = ["her2st", "mob_stahl2016"]
Image.MAX_IMAGE_PIXELS = None


def sheet(cohort: str) -> Path:
    return shared_data() / "histology" / cohort / "slides.tsv"


def held_out(cohort: str, seeds: int, **options: Any) -> pd.DataFrame:
    runs = pd.concat(
        tissueformer.histology.evaluate(sheet(cohort), seed=seed, quiet=True, **options)
        for seed in range(seeds)
    )
    return runs.groupby(["method", "fold"])[["pcc", "pcc_depth_adjusted", "noise_ceiling"]].mean()


def pathways(folder: Path) -> None:
    for cohort in COHORTS:
        folds = held_out(cohort, 3)
        print(cohort, folds.round(3), folds.groupby("method").mean().round(3), sep="\n")


def ablations(folder: Path) -> None:
    flows = ["p2p", "p2h", "h2p", "h2h"]
    changes: dict[str, dict[str, Any]] = {"the default": {}, "no flows": {"flows": "none"}}
    changes |= {f"no {flow}": {"flows": set(flows) - {flow}} for flow in flows}
    changes |= {
        "random tokens": {"token_start": "random"},
        "ResNet-50": {"encoder": "microsoft/resnet-50"},
    }
    for name, options in changes.items():
        means = [held_out(cohort, 1, **options).loc["tissueformer"].mean() for cohort in COHORTS]
        print(name, *(f"{mean['pcc']:.3f} ({mean['pcc_depth_adjusted']:.3f})" for mean in means))


def new_slides(folder: Path) -> None:
    """Each patient's slides by a model of the others: whole, cropped, and at a wrong scale."""
    rows = pd.read_csv(sheet("her2st"), sep="\t")
    for column in "counts", "spots", "image":
        rows[column] = [sheet("her2st").parent / file for file in rows[column]]
    output = folder / "out.h5ad"
    for patient, own in rows.groupby("patient"):
        rows.drop(own.index).to_csv(folder / "training.csv", index=False)
        model = tissueformer.histology.train(folder / "training.csv", quiet=True)
        own[:1].to_csv(folder / "slide.csv", index=False)
        tissueformer.histology.predict(model, folder / "slide.csv", output=output, quiet=True)
        spots = anndata.read_h5ad(output)
        spots = spots[spots.obs["has_patch"]].copy()
        whole, xy = spots.obsm["score_module_pred"], spots.obsm["spatial"]
        options = {"image": own["image"].iloc[0], "quiet": True}
        um_per_px, figures = own["um_per_px"].iloc[0], []
        for corner in [1, 1], [1, -1], [-1, 1], [-1, -1]:
            quarter = spots[((xy - np.median(xy, 0)) * corner > 0).all(1)].copy()
            tissueformer.histology.predict(model, quarter, um_per_px=um_per_px, **options)
            crop = quarter.obsm["score_module_pred"]
            shift = (crop - whole.loc[crop.index]).mean().abs() / whole.std()
            figures.append((crop.corrwith(whole).mean(), crop.corrwith(whole).min(), shift.mean()))
        r, least, shift = np.array(figures).T
        print(
            f"{patient}: crops r {r.mean():.3f}, least {least.min():.3f}, shift {shift.mean():.2f}"
        )
        shares = {"as scanned": spots.obs["unfamiliar"].mean()}
        for factor in 0.25, 4:
            scaled = spots[::4].copy()
            tissueformer.histology.predict(model, scaled, um_per_px=factor * um_per_px, **options)
            shares[f"pixel size x {factor}"] = scaled.obs["unfamiliar"].mean()
        print(f"{patient}: unfamiliar", pd.Series(shares).round(2).to_dict(), flush=True)


def stains(folder: Path) -> None:
    """A held-out patient's slide, with its hue turned by 18 degrees and its brightness changed."""
    rows = pd.read_csv(sheet("her2st"), sep="\t")
    for column in "counts", "spots", "image":
        rows[column] = [sheet("her2st").parent / file for file in rows[column]]
    rows.query("patient != 'C'").to_csv(folder / "training.csv", index=False)
    model = tissueformer.histology.train(folder / "training.csv", quiet=True)
    slide = rows.query("section == 'C2'")
    hue, saturation, value = Image.open(slide["image"].item()).convert("HSV").split()
    predictions = []
    for turn, gain in (0, 1.0), (13, 0.8), (-13, 1.1):
        turned = hue.point([(i + turn) % 256 for i in range(256)])
        dimmed = value.point([min(round(i * gain), 255) for i in range(256)])
        Image.merge("HSV", [turned, saturation, dimmed]).convert("RGB").save(
            folder / "shifted.jpg", quality=95
        )
        slide.assign(image=folder / "shifted.jpg").to_csv(folder / "slide.csv", index=False)
        tissueformer.histology.predict(
            model, folder / "slide.csv", output=folder / "out.h5ad", quiet=True
        )
        predictions.append(anndata.read_h5ad(folder / "out.h5ad").obsm["score_module_pred"])
        r = predictions[0].corrwith(predictions[-1])
        print(f"hue {turn * 360 / 256:+.0f}, gain {gain}: r {r.mean():.3f}, least {r.min():.3f}")


def whole_slide(folder: Path) -> None:
    """Tiled from one piece of tissue. A one-layer encoder of the default's width keeps it short."""
    import transformers

    shape = {
        "hidden_size": 384,
        "num_attention_heads": 6,
        "intermediate_size": 64,
        "patch_size": 56,
    }
    encoder = transformers.ViTModel(transformers.ViTConfig(num_hidden_layers=1, **shape))
    save_encoder(encoder, folder / "encoder")
    options = ["--encoder", folder / "encoder", "--cache", folder / "cache"]
    cli("histology", "train", sheet("mob_stahl2016"), *options, "-o", folder / "model")
    Image.open(sheet("her2st").parent / "images/C2.jpg").crop((5000, 5000, 7000, 7000)).save(
        folder / "piece.png"
    )
    vips, slide = PROGRAM.parents[2] / ".conda/bin/vips", folder / "slide.tif"
    subprocess.run(
        [
            vips,
            "replicate",
            folder / "piece.png",
            f"{slide}[tile,pyramid,bigtiff,compression=jpeg]",
            "25",
            "25",
        ],
        check=True,
    )
    words = [
        "histology",
        "predict",
        folder / "model",
        slide,
        "--um-per-px",
        0.5,
        *options,
        "-o",
        folder / "out.h5ad",
        "--report",
    ]
    print("50,000 x 50,000 pixels:", cli(*words))
    print("again, from the cache:", cli(*words))
    print(anndata.read_h5ad(folder / "out.h5ad").n_obs, "patches")
