"""Signatures and docstrings, from the library's one definition of its commands."""

import json
import textwrap
from inspect import Parameter, Signature
from typing import Any

from . import _core

COMMANDS: dict[str, dict[str, Any]] = {spec["name"]: spec for spec in json.loads(_core.reference())}

_IN_PLACE = ("None", "Without ``output``, the results are added to the AnnData objects.")

# The type and meaning of what each function returns.
RESULTS = {
    "inspect": ("dict[str, Any]", "What ``inspect --json`` prints."),
    "convert": ("Path", "The file."),
    "simulate": ("list[Path]", "The files, one a brain."),
    "train": ("Model", "The model. Without ``output`` its folder is temporary."),
    "predict": (
        "DataFrame | None",
        "For a model of samples, a row for each. Without ``output``, the results are added to the "
        "AnnData objects.",
    ),
    "evaluate": ("DataFrame", "The rows of ``metrics.csv``. Without ``output`` no file is kept."),
    "discover": (
        "Model",
        "The model. Without ``output``, the domains are added to the AnnData objects, and without "
        "``model`` too its folder is temporary.",
    ),
    "explain": ("DataFrame", "The rows of ``genes.csv``. Without ``output`` no file is kept."),
    "map": ("Path", "The file."),
    "profile": ("DataFrame", "The rows of ``profile.csv``. Without ``output`` no file is kept."),
    "pretrain": ("Model", "The model. Without ``output`` its folder is temporary."),
    "embed": _IN_PLACE,
    "score": _IN_PLACE,
    "communicate": _IN_PLACE,
    "deconvolve": _IN_PLACE,
    "moran": ("DataFrame", "A row for each section and gene or score."),
    "compare": ("DataFrame", "The rows of ``comparison.csv``. Without ``output`` no file is kept."),
    "context": ("DataFrame", "The rows of ``context.csv``. Without ``output`` no file is kept."),
    "histology features": _IN_PLACE,
    "histology train": ("Model", "The model. Without ``output`` its folder is temporary."),
    "histology predict": (
        "DataFrame",
        "A row for each slide. Without ``output``, the results are added to the AnnData objects.",
    ),
    "histology evaluate": (
        "DataFrame",
        "The rows of ``metrics.csv``. Without ``output`` no file is kept.",
    ),
}

# These return their result, so they need no output.
TEMPORARY_OUTPUT = (
    "train",
    "evaluate",
    "explain",
    "profile",
    "pretrain",
    "compare",
    "context",
    "histology train",
    "histology evaluate",
)

_INPUTS = {
    "one": ("Input", "An AnnData object or a path."),
    "many": ("Input | Sequence[Input]", "AnnData objects or paths: one, or a list."),
}


def _type_of(option: dict[str, Any]) -> str:
    if option["form"] == "value_optional":
        return "bool | StrPath"
    if option["value_name"] == "INPUT":
        return _INPUTS["many" if option["type"] == "list" else "one"][0]
    if option["value_name"] == "TABLE":
        one = "StrPath | DataFrame"
        return f"{one} | Sequence[{one}]" if option["type"] == "list" else one
    if option["value_name"] in ("FILE", "DIR", "MODEL"):
        return "StrPath | Sequence[StrPath]" if option["type"] == "list" else "StrPath"
    if option["type"] == "ints":
        return "int | Sequence[int]"
    if option["choices"]:
        return f"Literal{json.dumps(option['choices'])}"
    return "str | Sequence[str]" if option["type"] == "list" else str(option["type"])


def parameters(command: str) -> list[tuple[Parameter, str]]:
    """A function's parameters in order, each with its help."""
    spec = COMMANDS[command]
    leading, keywords = [], []
    for option in spec["options"]:
        name, kind = option["name"], _type_of(option)
        if name == "json":
            continue
        if option["form"] == "positional" or (name == "output" and spec["inputs"] == "none"):
            parameter = Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=kind)
            leading.append((parameter, option["help"]))
            continue
        parameter = Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind)
        if option["form"] != "required" or (name == "output" and command in TEMPORARY_OUTPUT):
            kind += " | None" if option["default"] is None else ""
            parameter = parameter.replace(default=option["default"], annotation=kind)
        keywords.append((parameter, option["help"]))
    if spec["inputs"] in _INPUTS:
        kind, text = _INPUTS[spec["inputs"]]
        leading.append((Parameter("data", Parameter.POSITIONAL_OR_KEYWORD, annotation=kind), text))
    return leading + keywords


def signature(command: str) -> Signature:
    own = [parameter for parameter, _ in parameters(command)]
    return Signature(own, return_annotation=RESULTS[command][0])


def docstring(command: str) -> str:
    def entry(name: str, text: str) -> str:
        return f"{name}\n" + textwrap.indent(textwrap.fill(text, 88), "    ")

    entries = "\n".join(entry(parameter.name, text) for parameter, text in parameters(command))
    return (
        f"{COMMANDS[command]['summary']}\n\nParameters\n----------\n{entries}\n\n"
        f"Returns\n-------\n{entry(*RESULTS[command])}"
    )
