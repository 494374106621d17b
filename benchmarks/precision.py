"""What lower precision changes, and what sharing encodings gains, on real data."""

from pathlib import Path

import anndata
import numpy as np
import tissueformer
from histology import sheet
from measure import sections
from PIL import Image

PRECISIONS = "fp32", "bf16", "int8"


def small_encoder(files: list[Path], layers: int, width: int, steps: int) -> tissueformer.Model:
    """The paper's own would take hours to train on a CPU."""
    return tissueformer.pretrain(files, layers=layers, width=width, steps=steps, quiet=True)


def labels(model: tissueformer.Model, file: Path, precision: str) -> tuple[np.ndarray, float]:
    cells = anndata.read_h5ad(file)
    tissueformer.predict(model, cells, precision=precision, quiet=True)
    predicted = cells.obs["region_pred"].to_numpy()
    return predicted, np.mean(predicted == cells.obs["region"].to_numpy())


def show_cosines(name: str, rows: dict[str, np.ndarray]) -> None:
    units = {key: each / np.linalg.norm(each, axis=1, keepdims=True) for key, each in rows.items()}
    for precision in PRECISIONS[1:]:
        cosines = (units[precision] * units["fp32"]).sum(1)
        print(f"{name}, {precision}: cosine {cosines.mean():.5f}, least {cosines.min():.5f}")


def precision(folder: Path) -> None:
    *files, query = sections("starmap_mpfc")
    encoder = small_encoder(files, 2, 256, 100)
    options = {"label": "region", "steps": 250, "batch_cells": 384, "validation": 0, "quiet": True}
    model = tissueformer.train(files, init=encoder, tile_groups=2, learning_rate=4e-4, **options)
    exact = labels(model, query, "fp32")[0]
    embeddings = {}
    for name in PRECISIONS:
        predicted, accuracy = labels(model, query, name)
        print(f"labels, {name}: {np.mean(predicted == exact):.2%} agree; accuracy {accuracy:.4f}")
        cells = anndata.read_h5ad(query)
        tissueformer.embed(encoder, cells, precision=name, embedding_layer=2, quiet=True)
        embeddings[name] = cells.obsm["X_tissueformer"]
    show_cosines("cells", embeddings)

    piece, output = folder / "piece.png", folder / "out.h5ad"
    Image.open(sheet("her2st").parent / "images/C2.jpg").crop((4500, 4500, 5700, 5700)).save(piece)
    for vit in "facebook/dinov2-small", "google/vit-base-patch16-224":
        features = {}
        for name in PRECISIONS:
            options = {
                "encoder": vit,
                "pooling": "both",
                "precision": name,
                "cache": "none",
                "quiet": True,
            }
            tissueformer.histology.features(piece, um_per_px=0.69, output=output, **options)
            features[name] = anndata.read_h5ad(output).obsm["X_histology"]
        show_cosines(f"{vit}, {len(features['fp32'])} patches", features)


def tiles(folder: Path) -> None:
    """Accuracy on a held-out mouse, against the time spent in steps of 16 groups."""
    *files, query = sections("starmap_mpfc")
    options = {"label": "region", "batch_cells": 512, "validation": 0, "quiet": True}
    encoder = small_encoder(files, 3, 128, 100)
    for groups, steps in (1, 90), (4, 180), (1, 180), (4, 360):
        model = tissueformer.train(files, init=encoder, steps=steps, tile_groups=groups, **options)
        seconds = steps * model.config["training"]["median_step_seconds"]
        accuracy = labels(model, query, "bf16")[1]
        print(f"tiles of {groups}, {steps} steps: {accuracy:.3f} in {seconds:.0f} s", flush=True)
