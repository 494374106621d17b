"""The required accuracy. These are development sets: the default preset was tuned on them."""

import anndata
import numpy as np
import pandas as pd
import pytest
import tissueformer
from scipy.spatial import KDTree
from support import cli, predicted


def test_held_out_sections_beat_the_linear_baselines(shared_data):
    """test_tutorial.py requires the same of MERFISH, which the tutorial evaluates."""
    files = sorted((shared_data / "cells/starmap_mpfc").glob("*.h5ad"))
    cli("evaluate", *files, "--label", "region", "-o", "out")
    means = pd.read_csv("out/metrics.csv").groupby("method")["accuracy"].mean()
    assert means["tissueformer"] >= 0.945
    assert means.idxmax() == "tissueformer"


def test_tumour_regions_carry_over_to_new_patients(shared_data):
    files = sorted((shared_data / "cells/her2st_regions").glob("*.h5ad"))
    cli("evaluate", *files, "--label", "region", "--baselines", "none", "-o", "out")
    ours = pd.read_csv("out/metrics.csv").query("method == 'tissueformer'")
    assert ours["accuracy"].mean() >= 0.62
    assert ours["balanced_accuracy"].mean() >= 0.43
    assert ours["accuracy"].min() >= 0.3


def test_a_model_of_breast_cancers_flags_a_brain_but_not_a_new_patient(shared_data):
    files = sorted((shared_data / "cells/her2st_regions").glob("*.h5ad"))
    tumours = [anndata.read_h5ad(file) for file in files]
    brain = anndata.read_h5ad(shared_data / "cells/dlpfc/151673.h5ad")
    genes = brain.var_names.intersection(tumours[0].var_names)
    new, *known = (tumour[:, tumour.var_names.isin(genes)].copy() for tumour in tumours)
    tissueformer.train(known, label="region", steps=1, validation=0, output="model", quiet=True)
    assert predicted("model", brain).obs["region_unfamiliar"].all()
    assert predicted("model", new).obs["region_unfamiliar"].mean() < 0.05


def test_a_few_labels_of_cell_types_are_not_spread_as_regions(shared_data):
    """Self-training on them gives 0.3."""
    cells = anndata.read_h5ad(shared_data / "cells/merfish_hypothalamus/bregma_m0.04.h5ad")
    types = cells.obs["cell_type"]
    shuffled = types.sample(frac=1, random_state=0)
    cells.obs["few"] = shuffled.groupby(shuffled, observed=True).head(20)
    tissueformer.train(cells, label="few", output="model", quiet=True)
    assert np.mean(predicted("model", cells).obs["few_pred"].astype(str) == types) > 0.65


@pytest.mark.parametrize(
    ("name", "size", "centred"), [("her2st_regions", 8, True), ("merfish_hypothalamus", 32, False)]
)
def test_the_settings_suit_the_tissue(shared_data, name, size, centred):
    files = sorted((shared_data / "cells" / name).glob("*.h5ad"))
    model = tissueformer.train(files, label="region", steps=1, validation=0, quiet=True)
    chosen = model.config["architecture"]
    assert (chosen["group_size"], chosen.get("centred", False)) == (size, centred)


@pytest.mark.parametrize("name", ["merfish_hypothalamus", "starmap_mpfc"])
def test_cropping_changes_few_labels_away_from_the_cut(shared_data, name):
    *files, last = sorted((shared_data / "cells" / name).glob("*.h5ad"))
    model = tissueformer.train(files, label="region", validation=0)
    whole = anndata.read_h5ad(last)
    tissueformer.predict(model, whole)
    xy, regions = whole.obsm["spatial"], whole.obs["region"]
    neighbours = KDTree(xy).query(xy, 32)[1]
    names = regions.value_counts().index
    crops = [[name] for name in names] + [names[i : i + 2] for i in range(len(names) - 1)]
    checked = 0
    for crop in crops:
        kept = regions.isin(crop).to_numpy()
        away = kept[neighbours].all(1)[kept]
        if away.sum() >= 100:
            part = whole[kept].copy()
            tissueformer.predict(model, part)
            assert (
                np.mean((part.obs["region_pred"] != whole.obs["region_pred"][kept])[away]) <= 0.05
            )
            checked += 1
    assert checked >= 4
