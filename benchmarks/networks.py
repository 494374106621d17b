"""The transformers beside tuned PyTorch. The two sides alternate, and each one's best counts."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import anndata
import numpy as np
import pandas as pd
import peers
import tissueformer
import torch
from histology import sheet
from measure import Timer, cli, sections, shared_data, simulated
from PIL import Image
from pretraining import geneformer

ROUNDS = 2
PRECISIONS = "bf16", "int8"
Rates = dict[str, float]


def best_of(measure: Callable[[], Rates]) -> pd.Series:
    return pd.DataFrame([measure() for _ in range(ROUNDS)]).max(numeric_only=True)


def show(job: str, ours: Rates, theirs: float, limit: float) -> None:
    """The limit is that of bf16 products, and twice as high in int8."""
    parts = [
        f"{name} {ours[name]:.3g} ({ours[name] / theirs:.2f}x, "
        f"{ours[name] / limit / (2 if name == 'int8' else 1):.0%} of its limit)"
        for name in PRECISIONS
    ]
    print(f"{job}: PyTorch {theirs:.3g} a second;", "; ".join(parts), flush=True)


def trained_per_second(command: str, *words: object, steps: int, batch: int, output: Path) -> float:
    cli(command, *words, "--steps", steps, "--batch-cells", batch, "--validation", 0, "-o", output)
    return batch / tissueformer.Model(output).config["training"]["median_step_seconds"]


def paper(folder: Path) -> None:
    peer = shared_data().parent / "peers/pytorch_peer.py"
    merfish = anndata.read_h5ad(sections("merfish_hypothalamus")[0])
    merfish[np.argsort(merfish.obsm["spatial"][:, 0])[:1500]].write_h5ad(folder / "merfish.h5ad")
    for data, cells in (simulated(folder, 1, 3000)[0], 3000), (folder / "merfish.h5ad", 1500):

        def measure(data: Path = data, cells: int = cells) -> Rates:
            command = [sys.executable, peer, data, "--mode", "tuned", "--repeats", "2"]
            rates: Rates = json.loads(subprocess.check_output(command))
            for name in PRECISIONS:
                words, model = [data, "--precision", name], folder / "paper"
                training = [*words, "--label", "region", "--preset", "paper", "--tile-groups", 1]
                rates[f"train {name}"] = trained_per_second(
                    "train", *training, steps=5, batch=256, output=model
                )
                rates[f"map {name}"] = (
                    cells / cli("predict", model, *words, "-o", folder / "out.csv").seconds
                )
            return rates

        best = best_of(measure)
        print(f"{best['tokens_per_cell']} tokens a cell; {best['bf16_gflops']} GFLOP/s in bf16")
        for job in "train", "map":
            ours = {name: best[f"{job} {name}"] for name in PRECISIONS}
            show(job, ours, best[f"{job}_cells_per_s"], best[f"{job}_limit"])


def avx2(folder: Path) -> None:
    """Both sides as on a CPU without AVX-512, where fp32 is the quickest that either has."""
    limits = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    (data,), model = simulated(folder, 1, 600), folder / "paper"
    with mock.patch.dict(os.environ, limits | {"MKL_ENABLE_INSTRUCTIONS": "AVX2"}):
        words = [data, "--label", "region", "--preset", "paper"]
        trained = trained_per_second("train", *words, steps=3, batch=128, output=model)
        mapped = 600 / cli("predict", model, data, "-o", folder / "out.csv").seconds
        print(f"ours trains {trained:.1f} and maps {mapped:.1f} cells a second", flush=True)
        subprocess.run([sys.executable, peers.__file__, "cpu", "64", "28", "fp32"], check=True)


def padded(folder: Path) -> None:
    """The way of the paper's own code."""
    peer, (data,) = shared_data().parent / "peers/pytorch_peer.py", simulated(folder, 1, 3000)
    words = ["--mode", "padded", "--batch-cells", "64", "--repeats", "1"]
    theirs = json.loads(subprocess.check_output([sys.executable, peer, data, *words]))
    words = [data, "--label", "region", "--preset", "paper"]
    trained_per_second("train", *words, steps=1, batch=32, output=folder / "paper")
    ours = 3000 / cli("predict", folder / "paper", data, "-o", folder / "out.csv").seconds
    print(f"map: {ours:.0f} against {theirs['map_cells_per_s']} cells a second")


def long_cells(folder: Path) -> None:
    """Simulated cells that fill the 12-layer Geneformer's 2,048 tokens."""
    peers.keep_freed_memory()
    model, cells, tokens, vocabulary = geneformer(folder), 48, 2048, 25_426
    genes = pd.read_pickle(model / "gene_median_dictionary.pkl")
    counts = np.random.default_rng(0).poisson(3, (cells, 6000)).astype(np.float32)
    data = folder / "long.h5ad"
    anndata.AnnData(counts, var=pd.DataFrame(index=list(genes)[:6000])).write_h5ad(data)

    def measure() -> Rates:
        rates = {
            "products": peers.product_rate(),
            "embed": peers.embed_rate(vocabulary, tokens),
            "pretrain": peers.pretrain_rate(vocabulary, tokens, 2),
        }
        for name in PRECISIONS:
            words = [data, "--precision", name]
            cost = cli("embed", model, *words, "-o", folder / "out.h5ad")
            rates[f"embed {name}"] = cells / cost.seconds
            rates[f"pretrain {name}"] = trained_per_second(
                "pretrain", *words, "--init", model, steps=4, batch=2, output=folder / "further"
            )
        return rates

    best = best_of(measure)
    layer = tokens * (16 * 512**2 + 4 * tokens * 512)
    last = 0.15 * (layer + 2 * tokens * 512 * vocabulary) + 0.85 * tokens * 4 * 512**2
    for job, operations in ("embed", 11 * layer), ("pretrain", 3 * (11 * layer + last)):
        ours = {name: best[f"{job} {name}"] for name in PRECISIONS}
        show(job, ours, best[job], best["products"] / operations)


def vits(folder: Path) -> None:
    """From a JPEG to its patches' features: our whole command, against a model that is loaded."""
    peers.keep_freed_memory()
    file, side = folder / "piece.jpg", round(112 / 0.69)
    whole = Image.open(sheet("her2st").parent / "images/C2.jpg")
    for encoder, width, patch, pixels in (
        ("facebook/dinov2-small", 384, 14, 4000),
        ("google/vit-base-patch16-224", 768, 16, 2900),
    ):
        whole.crop((3200, 3200, 3200 + pixels, 3200 + pixels)).save(file, quality=90)
        model = peers.Vit(width, patch).bfloat16()

        def measure(encoder: str = encoder, model: peers.Vit = model) -> Rates:
            words = [file, "--um-per-px", 0.69, "--encoder", encoder, "--cache", "none"]
            words += ["--pooling", "both", "--stain", "keep", "-o", folder / "out.h5ad"]
            seconds = {
                name: cli("histology", "features", *words, "--precision", name).seconds
                for name in PRECISIONS
            }
            corners = np.round(anndata.read_h5ad(folder / "out.h5ad").obsm["spatial"] - side / 2)
            with Timer() as theirs, torch.inference_mode():
                image = Image.open(file)
                for some in np.array_split(corners, len(corners) // 8):
                    crops = [image.crop((*at, *(at + side))).resize((224, 224)) for at in some]
                    model((torch.tensor(np.stack(crops)).permute(0, 3, 1, 2) / 64 - 2).bfloat16())
            seconds["theirs"] = theirs.seconds
            rates = {name: len(corners) / each for name, each in seconds.items()}
            return rates | {"products": peers.product_rate()}

        best, tokens = best_of(measure), (224 // patch) ** 2 + 1
        operations = 12 * tokens * (24 * width**2 + 4 * tokens * width)
        show(encoder, best.to_dict(), best["theirs"], best["products"] / operations)
