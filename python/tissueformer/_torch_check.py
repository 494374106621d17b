"""Refuses a torch other than the one we were built against: two LibTorch builds crash a process."""

import importlib
import importlib.util
import runpy
import sys
from importlib.resources import files
from pathlib import Path


def _installed_version() -> str | None:
    if "torch" not in sys.modules:
        spec = importlib.util.find_spec("torch")
        if spec is None or spec.origin is None:
            return None
        # Importing torch takes a second or more, and this one file takes no time.
        version_file = Path(spec.origin).with_name("version.py")
        if version_file.exists():
            return str(runpy.run_path(str(version_file))["__version__"])
    return str(importlib.import_module("torch").__version__)


_built_for = files("tissueformer").joinpath("torch-version.txt").read_text()
_installed = _installed_version()
if _installed not in (None, _built_for):
    raise ImportError(
        f"tissueformer was built for torch {_built_for}, but this environment has torch "
        f"{_installed}. Install torch {_built_for}, or build tissueformer again here."
    )
