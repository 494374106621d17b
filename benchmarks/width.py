"""Every command, through the CLI and Python, on a small input, a large one and one ten times that.

The inputs are simulated, so that they can have any size. Python gets AnnData objects in memory.
"""

import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import scipy.sparse
import tissueformer
from histology import sheet
from measure import PROGRAM, Cost, cli, in_process, measure, save_encoder, shared_data, simulated
from PIL import Image
from scipy.spatial import KDTree

# Inputs, options, and the output's name.
Job = tuple[list[Path], dict[str, Any], str | None]
warnings.simplefilter("ignore")


def cell_jobs(folder: Path, cells: int) -> dict[str, Job]:
    files, label = simulated(folder, 2, cells // 2), {"label": "region"}
    model, encoder = {"model": folder / "model"}, {"layers": 2, "width": 64, "steps": 20}
    obs = anndata.read_h5ad(files[0], backed="r").obs
    xy = anndata.read_h5ad(files[0], backed="r").obsm["spatial"]
    pairs = pd.DataFrame(obs["region"].to_numpy()[KDTree(xy).query(xy[:5000], 2)[1]])
    border = ",".join(pairs[pairs[0] != pairs[1]].value_counts().index[0])
    return {
        "simulate": ([], {"brains": 2, "cells": cells // 2}, "brains"),
        "inspect": (files[:1], {}, None),
        "convert": (files, {}, "out.h5ad"),
        "train": (files, label | {"steps": 300}, "model"),
        "predict": (files, model, "out.h5ad"),
        "embed": (files, model, "out.h5ad"),
        "explain": (files, model, "why"),
        "evaluate": (files, label | {"steps": 100, "baseline_cells": 2000}, "scores"),
        "discover": (files, {"domains": 8}, "out.h5ad"),
        "map": (files, {"color": "region"}, "map.png"),
        "profile": (files, label | {"between": border, "cell_type": "cell_type"}, "profile"),
        "pretrain": (files, encoder, "encoder"),
    }


def spot_jobs(folder: Path, spots: int) -> dict[str, Job]:
    """Spots of 2,000 counts from real profiles, in sections of 200."""
    priors, rng = shared_data() / "priors", np.random.default_rng(0)
    profiles = priors / "wu2021_brca_9major_cp10k.tsv.gz"
    means = pd.read_csv(profiles, sep="\t", index_col=0).mean(axis=1)
    genes = rng.choice(len(means), spots * 2000, p=means / means.sum()).astype(np.int32)
    counts = scipy.sparse.csr_matrix(
        (np.ones(len(genes), np.float32), genes, np.arange(spots + 1) * 2000), (spots, len(means))
    )
    counts.sum_duplicates()
    section, place = np.divmod(np.arange(spots), 200)
    obs = pd.DataFrame({"section": section, "patient": section, "arm": section % 2}).astype(
        "category"
    )
    data = anndata.AnnData(counts, obs, pd.DataFrame(index=means.index))
    data.obsm["spatial"] = 100.0 * np.stack(np.divmod(place, 15), axis=1)
    data.write_h5ad(raw := folder / "spots.h5ad")
    cli("score", raw, "-o", scored := folder / "scored.h5ad")
    return {
        "score": ([raw], {}, "out.h5ad"),
        "communicate": ([raw], {"pairs": priors / "liana_consensus_human.tsv"}, "out.h5ad"),
        "deconvolve": ([raw], {"profiles": profiles}, "out.h5ad"),
        "moran": ([raw], {}, "out.csv"),
        "compare": ([scored], {"by": "arm"}, "comparison"),
        "context": ([scored], {}, "context"),
    }


def slide_jobs(folder: Path, patches: int) -> dict[str, Job]:
    """Two slides tiled from real tissue. A one-layer encoder leaves the other work in view."""
    import transformers

    shape = {
        "hidden_size": 384,
        "num_attention_heads": 6,
        "intermediate_size": 64,
        "patch_size": 56,
    }
    encoder = transformers.ViTModel(transformers.ViTConfig(num_hidden_layers=1, **shape))
    save_encoder(encoder, folder / "vit")
    piece = np.array(
        Image.open(sheet("her2st").parent / "images/C2.jpg").crop((5000, 5000, 6296, 6296))
    )
    side, rows = round(np.sqrt(patches / 2)), []
    source = anndata.read_h5ad(folder / "spots.h5ad")
    for number in range(2):
        tiled = np.tile(np.rot90(piece, number), (side // 8 + 1, side // 8 + 1, 1))
        Image.fromarray(tiled[: 162 * side, : 162 * side]).save(folder / f"{number}.jpg")
        spots = anndata.AnnData(
            source.X[np.arange(side**2) * (number + 1) % source.n_obs], var=source.var
        )
        spots.obsm["spatial"] = 81.0 + 162 * np.stack(np.divmod(np.arange(side**2), side), axis=1)
        spots.write_h5ad(folder / f"{number}.h5ad")
        rows.append(
            {
                "patient": number,
                "counts": f"{number}.h5ad",
                "image": f"{number}.jpg",
                "um_per_px": 0.69,
            }
        )
    pd.DataFrame(rows).to_csv(slides := folder / "slides.csv", index=False)
    options = {"encoder": folder / "vit", "cache": "none"}
    return {
        "histology features": ([slides], options, "out.h5ad"),
        "histology train": ([slides], options | {"steps": 200}, "he"),
        "histology predict": ([slides], options | {"model": folder / "he"}, "out.h5ad"),
        "histology evaluate": ([slides], options | {"steps": 200}, "he_scores"),
    }


def through_cli(folder: Path, command: str, job: Job) -> Cost:
    inputs, options, output = job
    words = [*command.split(), *([options["model"]] if "model" in options else []), *inputs]
    for name, value in options.items():
        words += [] if name == "model" else ["--" + name.replace("_", "-"), value]
    return cli(*words, *(["-o", folder / output] if output else []))


def through_python(folder: Path, command: str, job: Job) -> Cost:
    inputs, options, output = job
    objects = [anndata.read_h5ad(file) if file.suffix == ".h5ad" else file for file in inputs]
    verb = getattr(tissueformer.histology if " " in command else tissueformer, command.split()[-1])
    if command in ("simulate", "convert", "map") or " " in command:
        options = options | {"output": folder / str(output)}
    if objects:
        options = options | {"data": objects if len(objects) > 1 else objects[0]}
    return in_process(partial(verb, quiet=True, **options))


def peer_of(folder: Path, command: str, inputs: list[Path]) -> Callable[[], object] | None:
    """From files, with the libraries loaded. `scores`, `spatial_peers` and `vits` have more."""
    import matplotlib.pyplot as plt
    import scanpy

    def joined() -> anndata.AnnData:
        return anndata.concat([anndata.read_h5ad(file) for file in inputs])

    def draw() -> None:
        scanpy.pl.embedding(joined(), "spatial", color="region", show=False)
        plt.savefig(folder / "peer.png", dpi=200)

    return {"convert": lambda: joined().write_h5ad(folder / "peer.h5ad"), "map": draw}.get(command)


def width(folder: Path) -> None:
    """COMMANDS in the environment may list those to time, with commas."""
    print(f"--help: {min(measure(PROGRAM, '--help').seconds for _ in range(3)):.3f} s")
    wanted, rows = os.environ.get("COMMANDS", ""), {}
    for sizes in (4000, 1000, 100), (60_000, 2000, 400), (600_000, 20_000, 4000):
        jobs = (
            cell_jobs(folder, sizes[0]) | spot_jobs(folder, sizes[1]) | slide_jobs(folder, sizes[2])
        )
        for command, job in jobs.items():
            if wanted and command not in wanted.split(","):
                continue
            ours, python = through_cli(folder, command, job), through_python(folder, command, job)
            text = f"{ours.seconds:.2g} / {python.seconds:.2g} s, {ours.gigabytes:.2f} GB"
            if peer := peer_of(folder, command, job[0]):
                text += f" (peer {in_process(peer).seconds:.2g} s)"
            rows.setdefault(command, []).append(text)
            print(sizes, command, text, flush=True)
    for command, texts in rows.items():
        print(f"| `{command}` | {' | '.join(texts)} |")
