"""A trained model, which is a folder."""

import json
import os
import shutil
from pathlib import Path
from typing import Any


class Model(os.PathLike[str]):
    """A model folder. It can be given wherever the folder's path can.

    Parameters
    ----------
    path
        A folder that ``train``, ``discover`` or ``pretrain`` wrote.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.config: dict[str, Any] = json.loads((self.path / "config.json").read_bytes())

    @property
    def label(self) -> str | None:
        """The column that it was trained on, unless it is only pretrained."""
        label: str | None = self.config.get("label")
        return label

    @property
    def classes(self) -> list[str]:
        """The labels that it gives, in the order of the probabilities' columns."""
        return list(self.config.get("classes", []))

    @property
    def validation(self) -> dict[str, Any] | None:
        """What was held out in training, and the scores on it."""
        scores: dict[str, Any] | None = self.config["training"]["validation"]
        return scores

    def save(self, path: str | os.PathLike[str]) -> "Model":
        """Copy it to a new folder. A model trained without ``output`` is otherwise temporary."""
        return Model(shutil.copytree(self.path, path))

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        if "targets" in self.config:
            return f"Model of H&E in {self.path}"
        if self.label is None:
            return f"Pretrained model in {self.path}"
        classes = f" with {len(self.classes)} classes" if self.classes else ""
        return f"Model of {self.label!r}{classes}, in {self.path}"
