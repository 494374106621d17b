"""Label tissue and score pathways from spatial transcriptomics.

The functions are the commands of the ``tissueformer`` program, with the same options::

    model = tissueformer.train(reference, label="region")
    tissueformer.predict(model, query)
    tissueformer.pl.map(query, color="region_pred")
"""

from . import _torch_check  # noqa: F401 - it must run before the library loads

# isort: split
from . import histology, pl
from ._core import VERSION as __version__
from ._core import InputError
from ._model import Model
from ._verbs import (
    score,
    communicate,
    deconvolve,
    moran,
    compare,
    context,
    convert,
    embed,
    evaluate,
    inspect,
    map,
    predict,
    pretrain,
    profile,
    simulate,
    train,
)

__all__ = [
    "InputError",
    "Model",
    "__version__",
    "convert",
    "score",
    "communicate",
    "deconvolve",
    "moran",
    "compare",
    "context",
    "embed",
    "evaluate",
    "histology",
    "inspect",
    "map",
    "pl",
    "predict",
    "pretrain",
    "profile",
    "simulate",
    "train",
]
