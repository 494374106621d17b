"""The commands as functions. ``make reference`` writes their stubs to ``_verbs.pyi``."""

from ._dispatch import make_verb

inspect = make_verb("inspect")
convert = make_verb("convert")
simulate = make_verb("simulate")
train = make_verb("train")
predict = make_verb("predict")
evaluate = make_verb("evaluate")
discover = make_verb("discover")
explain = make_verb("explain")
map = make_verb("map")
profile = make_verb("profile")
pretrain = make_verb("pretrain")
embed = make_verb("embed")
score = make_verb("score")
communicate = make_verb("communicate")
deconvolve = make_verb("deconvolve")
moran = make_verb("moran")
compare = make_verb("compare")
context = make_verb("context")
