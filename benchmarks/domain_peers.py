"""Domains of single sections beside BANKSY and STAGATE, each given the true number of domains.

They need `pip install pybanksy omicverse torch_geometric pymclustR scikit-misc`. STAGATE has no
package of its own on PyPI, so this is the copy of STAGATE_pyG that OmicVerse carries.
"""

import contextlib
import functools
import io
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scanpy as sc
import scipy.sparse
import tissueformer as tf
from measure import sections
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score


def normalised(counts: anndata.AnnData, genes: int, total: float | None) -> anndata.AnnData:
    data = counts.copy()
    if data.n_vars > genes:
        sc.pp.highly_variable_genes(data, flavor="seurat_v3", n_top_genes=genes)
    sc.pp.normalize_total(data, target_sum=total)
    return data[:, data.var["highly_variable"]].copy() if data.n_vars > genes else data


def banksy(counts: anndata.AnnData, domains: int, mixing: float) -> np.ndarray:
    """The steps of `run_banksy_multiparam` without its plots. It searches Leiden's resolution."""
    from banksy.cluster_methods import run_Leiden_partition
    from banksy.embed_banksy import generate_banksy_matrix
    from banksy.initialize_banksy import initialize_banksy
    from banksy_utils.umap_pca import pca_umap

    data = normalised(counts, 2000, None)
    data.X = scipy.sparse.csr_matrix(data.X).toarray()
    data.obs[["x", "y"]] = data.obsm["spatial"][:, :2]
    no_plots = {"plt_edge_hist": False, "plt_nbr_weights": False, "plt_theta": False}
    graphs = initialize_banksy(data, ("x", "y", "spatial"), num_neighbours=15, **no_plots)
    graphs, _ = generate_banksy_matrix(data, graphs, [mixing], max_m=1)
    pca_umap(graphs, pca_dims=[20], plt_remaining_var=False)
    found, _ = run_Leiden_partition(graphs, [], match_labels=False, max_labels=domains)
    return found["labels"].iloc[0].dense


def stagate(counts: anndata.AnnData, domains: int) -> np.ndarray:
    """The tutorial's radius gives a Visium spot six neighbours, so here it does so on any data."""
    from omicverse.external import STAGATE_pyG

    data = normalised(counts, 3000, 1e4)
    sc.pp.log1p(data)
    xy = data.obsm["spatial"]
    radius = 1.1 * np.median(KDTree(xy).query(xy, 7)[0][:, -1])
    STAGATE_pyG.Cal_Spatial_Net(data, rad_cutoff=radius)
    return STAGATE_pyG.mclust_R(STAGATE_pyG.train_STAGATE(data), domains).obs["mclust"].to_numpy()


def ours(counts: anndata.AnnData, domains: int) -> np.ndarray:
    data = counts.copy()
    tf.discover(data, domains=domains, quiet=True)
    return data.obs["domain"].cat.codes.to_numpy()


METHODS = {
    "tissueformer": ours,
    "BANKSY 0.2": functools.partial(banksy, mixing=0.2),
    "BANKSY 0.8": functools.partial(banksy, mixing=0.8),
    "STAGATE": stagate,
}


def domain_peers(folder: Path) -> None:
    """STAGATE takes over 20 minutes for a large section, so there is only one of those."""
    cohorts = {
        "STARmap": sections("starmap_mpfc"),
        "HER2ST": sections("her2st_regions"),
        "DLPFC": [file for file in sections("dlpfc") if file.stem == "151673"],
    }
    with contextlib.redirect_stdout(io.StringIO()):
        # Its first call compiles parts of its libraries.
        banksy(anndata.read_h5ad(cohorts["STARmap"][0]), 4, 0.2)
    for name, files in cohorts.items():
        rows = []
        for file in files:
            counts = anndata.read_h5ad(file)
            regions = counts.obs["region"].cat.codes.to_numpy()
            known = regions >= 0
            for method, find in METHODS.items():
                start = time.process_time()
                with contextlib.redirect_stdout(io.StringIO()):
                    found = find(counts, len(set(regions[known])))
                seconds = time.process_time() - start
                index = adjusted_rand_score(regions[known], found[known])
                rows.append({"method": method, "ARI": index, "CPU seconds": seconds})
        print(name, pd.DataFrame(rows).groupby("method").mean().round(3), sep="\n", flush=True)
