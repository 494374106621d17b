"""Pathway activity from H&E. ``make reference`` writes these functions' stubs."""

from ._dispatch import make_verb

features = make_verb("histology features")
train = make_verb("histology train")
predict = make_verb("histology predict")
evaluate = make_verb("histology evaluate")
