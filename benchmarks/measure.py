"""Runs programs and measures them."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parent.parent / "build/bin/tissueformer"


@dataclass
class Cost:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def measure(*words: object) -> Cost:
    """The wall time and peak memory of a command. A small launcher keeps our own memory out."""
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, *map(str, words)]
    seconds, kilobytes = subprocess.check_output(command, text=True).split()
    return Cost(float(seconds), int(kilobytes) * 1024 / 1e9)


def in_process(job: Callable[[], object]) -> Cost:
    """The time of a call, and how far it raised this process's memory."""

    def kilobytes(field: str) -> int:
        return int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS:")
    with Timer() as timer:
        job()
    return Cost(timer.seconds, (kilobytes("VmHWM:") - before) * 1024 / 1e9)


def cli(*words: object) -> Cost:
    return measure(PROGRAM, *words, "--quiet")


def shared_data() -> Path:
    if "TISSUEFORMER_TEST_DATA" not in os.environ:
        raise LookupError("TISSUEFORMER_TEST_DATA does not name the folder of public test data")
    return Path(os.environ["TISSUEFORMER_TEST_DATA"])


def sections(name: str) -> list[Path]:
    return sorted((shared_data() / "cells" / name).glob("*.h5ad"))


def simulated(folder: Path, brains: int, cells: int) -> list[Path]:
    output = folder / f"simulated-{brains}-{cells}"
    if not output.exists():
        cli("simulate", "-o", output, "--brains", brains, "--cells", cells)
    return sorted(output.glob("*.h5ad"))


def save_encoder(model: Any, folder: Path) -> None:
    """Saves a transformers model with random weights, so that it can serve as an encoder."""
    model.save_pretrained(folder)
    scale = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(scale))


class Timer:
    def __enter__(self) -> "Timer":
        self._start = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._start
