"""Reading files, beside anndata and scanpy ."""

import gzip
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import anndata
import pandas as pd
import scanpy
import scipy.io
from measure import PROGRAM, Timer, sections, simulated

READER = PROGRAM.with_name("time_reading")


def write_mtx(adata: anndata.AnnData, folder: Path) -> None:
    folder.mkdir()
    scipy.io.mmwrite(folder / "matrix.mtx", adata.X.T.astype(int))
    with (
        (folder / "matrix.mtx").open("rb") as plain,
        gzip.open(folder / "matrix.mtx.gz", "wb", 4) as packed,
    ):
        shutil.copyfileobj(plain, packed)
    (folder / "matrix.mtx").unlink()
    features = pd.DataFrame(
        {"id": adata.var_names, "name": adata.var_names, "type": "Gene Expression"}
    )
    features.to_csv(folder / "features.tsv.gz", sep="\t", header=False, index=False)
    adata.obs[[]].to_csv(folder / "barcodes.tsv.gz", header=False)


def best_seconds(read: Callable[[Path], object], path: Path) -> float:
    times = []
    for _ in range(3):
        with Timer() as timer:
            read(path)
        times.append(timer.seconds)
    return min(times)


def reading(folder: Path) -> None:
    """Both sides load the matrix, names and annotations. Neither counts its start-up."""
    inputs = {
        "panel": simulated(folder, 1, 400_000)[0],
        "transcriptome": sections("asd_velmeshev_pfc")[0],
    }
    for name, source in inputs.items():
        adata = anndata.read_h5ad(source)
        adata.write_h5ad(folder / f"{name}.h5ad", compression="gzip")
        write_mtx(adata, folder / f"{name}.mtx")
        pd.DataFrame(adata.X.astype("i2").toarray(), adata.obs_names, adata.var_names).to_csv(
            folder / f"{name}.csv"
        )
        peers = {"h5ad": anndata.read_h5ad, "mtx": scanpy.read_10x_mtx, "csv": anndata.io.read_csv}
        for kind, peer in peers.items():
            path = folder / f"{name}.{kind}"
            ours = min(float(subprocess.check_output([READER, path])) for _ in range(3))
            theirs = best_seconds(peer, path)
            print(
                f"{name} {adata.shape}, {kind}: "
                f"{ours:.3f} s against {theirs:.3f} s, {theirs / ours:.1f}x"
            )
