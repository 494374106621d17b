"""Long cells, large steps, and corpora larger than memory."""

import json
import shutil
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scipy.sparse
from measure import cli, shared_data, simulated


def geneformer(folder: Path) -> Path:
    """The real configuration and dictionaries of the 12-layer Geneformer, with random weights."""
    from transformers import BertConfig, BertForMaskedLM

    source, model = shared_data() / "geneformer", folder / "geneformer"
    config = BertConfig(**json.loads((source / "config_12L_30M.json").read_text()))
    BertForMaskedLM(config).save_pretrained(model)
    for file in source.glob("*.pkl"):
        shutil.copyfile(file, model / file.name)
    return model


def long_cells(folder: Path) -> None:
    counts = np.random.default_rng(0).poisson(3, (8, 6000)).astype(np.float32)
    genes = pd.DataFrame(index=[f"Gene{i}" for i in range(6000)])
    anndata.AnnData(scipy.sparse.csr_matrix(counts), var=genes).write_h5ad(folder / "long.h5ad")
    options = ["--layers", 12, "--width", 512, "--steps", 2, "--batch-cells", 1, "--validation", 0]
    for tokens in 1024, 2048, 4096:
        words = [*options, "--max-tokens", tokens, "-o", folder / "long"]
        print(tokens, "tokens:", cli("pretrain", folder / "long.h5ad", *words))
    (brain,) = simulated(folder, 1, 20_000)
    options = ["--label", "region", "--preset", "paper", "--steps", 1, "--batch-cells", 4096]
    print(
        "a step of 4,096 cells:",
        cli("train", brain, *options, "--validation", 0, "-o", folder / "step"),
    )
    nuclei = anndata.read_h5ad(shared_data() / "cells/asd_velmeshev_pfc/asd_pfc.h5ad")[::100]
    nuclei.write_h5ad(folder / "nuclei.h5ad")
    cost = cli("embed", geneformer(folder), folder / "nuclei.h5ad", "-o", folder / "out.h5ad")
    tokens = np.minimum(nuclei.X.getnnz(1), 2048).mean()
    print(f"embed {nuclei.n_obs} nuclei of about {tokens:.0f} tokens:", cost)


def corpus(folder: Path) -> None:
    brains = simulated(folder, 10, 400_000)
    options = ["--layers", 2, "--width", 64, "--steps", 20, "-o", folder / "pretrained"]
    for count in 1, 10:
        print(count * 400_000, "cells:", cli("pretrain", *brains[:count], *options))
