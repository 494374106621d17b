"""Corpora larger than memory."""

import json
import shutil
from pathlib import Path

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


def corpus(folder: Path) -> None:
    brains = simulated(folder, 10, 400_000)
    options = ["--layers", 2, "--width", 64, "--steps", 20, "-o", folder / "pretrained"]
    for count in 1, 10:
        print(count * 400_000, "cells:", cli("pretrain", *brains[:count], *options))
