"""Settings that a run learns from its own held-out donors. The tissue is simulated."""

import anndata
import numpy as np
import pytest
import scipy.sparse
import tissueformer as tf
from safetensors.numpy import load_file
from support import accuracy, cli, make_section, predicted, saved


def patient(seed, batch_effect, cells=900):
    section, rng = make_section(seed, cells), np.random.default_rng(seed)
    rates = section.X.toarray() * np.exp(rng.normal(0, batch_effect, section.n_vars))
    section.X = scipy.sparse.csr_matrix(rng.poisson(4 * rates).astype(np.float32))
    section.obs["donor"] = f"p{seed}"
    return section


def trained(sections, **options):
    return tf.train(sections, label="region", steps=40, output="model", quiet=True, **options)


@pytest.mark.parametrize(("batch_effect", "centred"), [(0, False), (0.2, False), (1.2, True)])
def test_sections_are_centred_only_where_donors_differ_much(batch_effect, centred):
    model = trained([patient(seed, batch_effect) for seed in range(5)])
    assert model.config["architecture"].get("centred", False) == centred
    assert accuracy(predicted("model", patient(9, batch_effect))) > 0.85


def test_a_centred_model_flags_a_single_region():
    assert trained([patient(seed, 1.2) for seed in range(5)]).config["architecture"]["centred"]
    whole = patient(9, 1.2)
    assert predicted("model", whole).obs["region_unfamiliar"].mean() < 0.1
    log = cli(
        "predict", "model", saved(whole[whole.obs["region"] == "L4"]), "-o", "crop.h5ad"
    ).stderr
    assert "as a single region would" in log
    crop = anndata.read_h5ad("crop.h5ad").obs
    assert crop["region_unfamiliar"].all()
    assert crop["region_confidence"].mean() < 0.45


def test_the_scale_can_be_set_and_is_told_in_the_unit_of_the_positions():
    section = make_section(0)
    section.obsm["spatial"] = 100 * np.floor(section.obsm["spatial"] * 0.03)
    words = [saved(section), "--label", "region", "--steps", 5, "--group-size", 8]
    # On a square grid, the eighth nearest spot is a diagonal neighbour.
    assert "of 8 cells has a radius of about 141.4" in cli("train", *words, "-o", "model").stderr


def test_components_pass_over_genes_that_only_tell_donors_apart():
    sections = []
    for seed in range(4):
        section, rng = patient(seed, 0), np.random.default_rng(100 + seed)
        own = rng.poisson(0.05 * np.exp(rng.normal(0, 1, 600)), (900, 600)).astype(np.float32)
        other = anndata.AnnData(own, obs=section.obs[[]])
        sections.append(anndata.concat([section, other], axis="var", merge="first"))
    genes = np.array(trained(sections, validation=0).config["genes"])
    read = genes[np.abs(load_file("model/model.safetensors")["linear.components"]).sum(1) > 0]
    assert len(read) < 50
    assert sum(gene.startswith("Gene") for gene in read) > 15


def test_a_large_donor_counts_no_more_than_a_small_one():
    """One large donor names two regions the other way round from three small ones."""
    large = patient(0, 0, cells=6400)
    large.obs["region"] = large.obs["region"].map({"L1": "L4", "L2/3": "L2/3", "L4": "L1"})
    trained([large, *(patient(seed, 0, cells=400) for seed in (1, 2, 3))], validation=0)
    assert accuracy(predicted("model", patient(9, 0))) > 0.7


@pytest.mark.filterwarnings("ignore:.*unlike any")
def test_regions_that_differ_in_each_donor_give_chance_confidence():
    def own_regions(seed):
        section = patient(seed, 0)
        section.X = section.X[:, np.random.default_rng(seed).permutation(section.n_vars)]
        return section

    model = tf.train([own_regions(seed) for seed in range(8)], label="region", quiet=True)
    new = anndata.concat([own_regions(seed) for seed in range(10, 16)])
    tf.predict(model, new, quiet=True)
    assert new.obs["region_confidence"].mean() < 0.5


def test_validation_stands_beside_chance_and_the_linear_model():
    files = [saved(patient(seed, 0), f"{seed}.h5ad") for seed in range(3)]
    log = cli("train", *files, "--label", "region", "--steps", 40, "-o", "model").stderr
    scores = tf.Model("model").config["training"]["validation"]
    assert scores["chance_accuracy"] == pytest.approx(1 / 3)
    assert scores["linear_accuracy"] > 0.9
    assert f"scores 0.333, and a linear model {scores['linear_accuracy']:.3f}" in log
