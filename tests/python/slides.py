"""Simulated H&E with spots, and small encoders with random weights."""

import json
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scipy.ndimage
import torch
import transformers
from PIL import Image

UM_PER_PX = 2.0
PINK, PURPLE = np.array([230, 160, 205]), np.array([90, 60, 140])


def make_slide(seed, across=12, down=9):
    """Where nuclei are dense, the first 30 genes are high. Spots are 56 pixels apart."""
    rng = np.random.default_rng(seed)
    shape = 56 * (down + 2), 56 * (across + 6)
    field = scipy.ndimage.zoom(rng.normal(size=(5, 7)), np.divide(shape, (5, 7)), order=3)
    density = 1 / (1 + np.exp(-1.5 * field))
    grain = scipy.ndimage.gaussian_filter(rng.normal(size=shape), 1.5) * 5.3
    nuclei = np.clip(3 * (grain - 1.6 + 1.8 * density), 0, 1)[..., None]
    pixels = np.full((*shape, 3), 245.0)
    tissue = np.s_[56 : 56 * (down + 1), 56 : 56 * (across + 1)]
    pixels[tissue] = (PINK + nuclei * (PURPLE - PINK) + rng.normal(0, 4, (*shape, 1)))[tissue]
    xy = 84 + 56 * np.stack(np.divmod(np.arange(across * down), down), axis=1)
    truth = density[xy[:, 1], xy[:, 0]]
    shares = np.exp(np.random.default_rng(99).normal(0, 1, 600)) * np.ones((len(xy), 1))
    shares[:, :30] *= np.exp(2 * truth[:, None] - 1)
    rates = shares / shares.sum(1, keepdims=True) * 1500 * rng.lognormal(0, 0.3, (len(xy), 1))
    spots = anndata.AnnData(
        rng.poisson(rates).astype(np.float32),
        pd.DataFrame({"density": truth}, [f"spot{i}" for i in range(len(xy))]),
        pd.DataFrame(index=[f"GENE{i}" for i in range(600)]),
        obsm={"spatial": xy.astype(float)},
    )
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), spots


def write_cohort(folder, seeds):
    rows = []
    for seed in seeds:
        image, spots = make_slide(seed)
        image.save(Path(folder, f"s{seed}.png"))
        spots.write_h5ad(Path(folder, f"s{seed}.h5ad"))
        rows.append((f"s{seed}", f"p{seed}", f"s{seed}.h5ad", f"s{seed}.png", UM_PER_PX))
    sheet = Path(folder, "slides.csv")
    columns = ["section", "patient", "counts", "image", "um_per_px"]
    pd.DataFrame(rows, columns=columns).to_csv(sheet, index=False)
    return sheet


def save_encoder(model, folder):
    model.save_pretrained(folder)
    scale = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
    Path(folder, "preprocessor_config.json").write_text(json.dumps(scale))


def random_encoder(kind="ViT", seed=0, **shape):
    """New biases are zero and new gains one, which would hide a fault in either."""
    torch.manual_seed(seed)
    if kind != "ResNet":
        shape = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 1} | shape
    model = getattr(transformers, f"{kind}Model")(getattr(transformers, f"{kind}Config")(**shape))
    with torch.no_grad():
        for name, weight in model.state_dict().items():
            if weight.is_floating_point():
                weight += 0.02 * torch.randn_like(weight) * (10 if "running" in name else 1) / 2
    return model.eval()
