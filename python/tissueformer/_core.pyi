from typing import Any

from numpy.typing import NDArray

from ._columns import Column
from ._console import Console
from ._source import AnnDataSource

VERSION: str
MISSING_COLOUR: str

class InputError(ValueError): ...

def reference() -> str: ...
def run(
    command: str,
    options: str,
    inputs: list[str | AnnDataSource],
    objects: list[AnnDataSource],
    console: Console,
    /,
) -> tuple[
    str, dict[str, Column], tuple[dict[str, Column], dict[str, tuple[NDArray[Any], list[str]]], str]
]: ...
def map_data(
    source: AnnDataSource, options: str, /
) -> tuple[
    list[tuple[str, NDArray[Any], NDArray[Any], float, list[tuple[list[NDArray[Any]], str, bool]]]],
    NDArray[Any],
    list[str],
    list[str],
]: ...
