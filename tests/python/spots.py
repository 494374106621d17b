"""Simulated spots with gene sets, and scanpy's way to normalise them."""

import anndata
import numpy as np
import pandas as pd
import scanpy
import scipy.sparse


def make_spots(seed=0, side=14, genes=600, depth=1500):
    """On a jittered grid. The first 30 genes rise from left to right."""
    rng = np.random.default_rng(seed)
    xy = np.stack(np.divmod(np.arange(side**2), side), axis=1) + rng.uniform(
        -0.2, 0.2, (side**2, 2)
    )
    shares = np.exp(np.random.default_rng(99).normal(0, 1.2, genes)) * np.ones((side**2, 1))
    shares[:, :30] *= np.exp(2 * xy[:, :1] / side - 1)
    rates = shares / shares.sum(1, keepdims=True) * depth * rng.lognormal(0, 0.4, (side**2, 1))
    return anndata.AnnData(
        scipy.sparse.csr_matrix(rng.poisson(rates).astype(np.float32)),
        obs=pd.DataFrame(index=[f"s{seed}_{i}" for i in range(side**2)]),
        var=pd.DataFrame(index=[f"GENE{i}" for i in range(genes)]),
        obsm={"spatial": 100 * xy},
    )


def make_network(genes=600, sets=12, weighted=True):
    """set00 holds the genes that rise."""
    rng = np.random.default_rng(5)
    members = [range(30), *(rng.choice(genes, rng.integers(8, 60), False) for _ in range(sets - 1))]
    rows = [(f"set{k:02}", f"GENE{g}") for k, own in enumerate(members) for g in own]
    network = pd.DataFrame(rows, columns=["source", "target"])
    return network.assign(weight=rng.normal(0.5, 1, len(rows))) if weighted else network


def normalised(adata):
    adata = adata.copy()
    adata.X = adata.X.astype(float)
    scanpy.pp.normalize_total(adata, target_sum=1e4)
    scanpy.pp.log1p(adata)
    return adata


def assert_same_table(ours, theirs, atol=1e-4, rtol=0.0):
    assert list(ours.columns) == list(theirs.columns)
    np.testing.assert_allclose(ours, theirs, atol=atol, rtol=rtol)
