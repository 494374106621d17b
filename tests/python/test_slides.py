"""From images to features: encoders, formats, tissue and the cache."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import tissueformer as tf
import torch
import writers
from PIL import Image, ImageDraw, ImageFilter
from safetensors.torch import save_file
from slides import UM_PER_PX, make_slide, random_encoder
from support import PROGRAM, cli, refusal, saved

RAW = {"stain": "keep", "precision": "fp32", "quiet": True}


def features(spots, **options):
    spots = spots.copy()
    tf.histology.features(spots, **RAW | options)
    return spots.obsm["X_histology"]


def crops(image, spots, side):
    boxes = np.hstack([spots.obsm["spatial"] - side // 2, spots.obsm["spatial"] + side // 2])
    return np.stack([image.crop(tuple(box)) for box in boxes.astype(int)])


def as_timm(model):
    """A DINOv2 with registers, under timm's names. There the first token has no position."""
    weights = {}
    own = dict(model.state_dict())
    first, rest = own.pop("embeddings.position_embeddings").split([1, 256], dim=1)
    own["embeddings.cls_token"] = own["embeddings.cls_token"] + first
    for name, weight in own.items():
        if ".query." in name:
            weight = torch.cat([own[name.replace("query", p)] for p in ("query", "key", "value")])
        for old, new in {
            "embeddings.patch_embeddings.projection": "patch_embed.proj",
            "embeddings.register_tokens": "reg_token",
            "embeddings.": "",
            "encoder.layer": "blocks",
            "attention.attention.query": "attn.qkv",
            "attention.output.dense": "attn.proj",
            "layer_scale": "ls",
            "lambda1": "gamma",
            "weights_in": "fc1",
            "weights_out": "fc2",
            "layernorm": "norm",
        }.items():
            name = name.replace(old, new)
        weights[name] = weight
    return weights | {"pos_embed": rest.contiguous()}


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("ViT", {"intermediate_size": 128}),
        ("Dinov2", {"image_size": 518, "patch_size": 14, "num_attention_heads": 2}),
        ("Dinov2WithRegisters", {"image_size": 518, "patch_size": 14, "num_hidden_layers": 6}),
        ("Dinov2WithRegisters", {"patch_size": 14, "use_swiglu_ffn": True}),
        ("ResNet", {"embedding_size": 8, "hidden_sizes": [16, 32, 32, 64], "depths": [2, 1, 2, 1]}),
    ],
)
def test_features_equal_transformers(kind, shape):
    model = random_encoder(kind, **shape)
    model.save_pretrained("encoder")
    scale = {"mean": [0.7, 0.5, 0.6], "std": [0.2, 0.3, 0.25]}
    Path("encoder/preprocessor_config.json").write_text(
        json.dumps({f"image_{k}": v for k, v in scale.items()})
    )
    image, spots = make_slide(0)
    image.save("slide.png")
    spots = spots[[30, 31, 50, 68]]
    pixels = (crops(image, spots, 224) / 255 - scale["mean"]) / scale["std"]
    with torch.no_grad():
        output = model(torch.tensor(pixels).float().permute(0, 3, 1, 2), output_hidden_states=True)
    options = {"image": "slide.png", "um_per_px": 0.5, "encoder": "encoder"}
    if kind == "ResNet":
        np.testing.assert_allclose(
            features(spots, **options), output.pooler_output.flatten(1), atol=1e-3
        )
        return
    states = output.last_hidden_state
    expected = torch.cat(
        [states[:, 0], states[:, 1 + getattr(model.config, "num_register_tokens", 0) :].mean(1)], 1
    )
    np.testing.assert_allclose(features(spots, pooling="both", **options), expected, atol=1e-3)
    np.testing.assert_allclose(features(spots, pooling="cls", **options), states[:, 0], atol=1e-3)
    if shape.get("num_hidden_layers") == 6:
        norm, first = model.layernorm, 1 + model.config.num_register_tokens
        third, half = (norm(output.hidden_states[i]).detach()[:, first:] for i in (2, 3))
        middle = torch.cat([third.mean(1), half.mean(1), half.std(1, correction=0)], 1)
        np.testing.assert_allclose(features(spots, pooling="middle", **options), middle, atol=1e-3)
    if shape.get("use_swiglu_ffn"):
        save_file(as_timm(model), "encoder/model.safetensors")
        config = {"architecture": "vit_giant_patch14_reg4_dinov2", "pretrained_cfg": scale}
        Path("encoder/config.json").write_text(json.dumps(config))
        np.testing.assert_allclose(features(spots, pooling="both", **options), expected, atol=1e-3)


@pytest.fixture
def slide(encoder):
    """An image, its spots, and their features."""
    image, spots = make_slide(0)
    image.save("slide.png")
    return image, spots, features(spots, image="slide.png", um_per_px=UM_PER_PX, encoder=encoder)


def similarity(a, b):
    """Of each spot's departures from the mean."""
    return np.corrcoef((a - a.mean(0)).ravel(), (b - b.mean(0)).ravel())[0, 1]


def test_formats_and_scales_give_the_same_features(slide, encoder):
    image, spots, expected = slide
    image.convert("RGBA").save("alpha.PNG")
    image.save("plain.tif", dpi=(25_400 / UM_PER_PX,) * 2)
    np.testing.assert_array_equal(
        features(spots, image="alpha.PNG", um_per_px=2, encoder=encoder), expected
    )
    np.testing.assert_allclose(
        features(spots, image="plain.tif", encoder=encoder), expected, atol=1e-5
    )

    large = image.resize((8 * image.width, 8 * image.height), Image.Resampling.BICUBIC)
    large.save("large [1].jpg", quality=95)
    shutil.copy("large [1].jpg", "large.jpg")
    vips = PROGRAM.parents[2] / ".conda/bin/vips"
    for name, nested in ("pages.tif", ""), ("nested.tif", ",subifd"):
        subprocess.run([vips, "copy", "large.jpg", f"{name}[tile,pyramid{nested}]"], check=True)
    spots.obsm["spatial"] *= 8
    for name in "large [1].jpg", "pages.tif", "nested.tif":
        assert (
            similarity(features(spots, image=name, um_per_px=0.25, encoder=encoder), expected)
            > 0.98
        )


def test_instruments_place_their_spots(slide, encoder):
    image, spots, expected = slide

    def encoded(*words):
        cli(
            "histology",
            "features",
            *words,
            "--encoder",
            encoder,
            "--stain",
            "keep",
            "--precision",
            "fp32",
            "-o",
            "out.h5ad",
        )
        return anndata.read_h5ad("out.h5ad")[spots.obs_names].obsm["X_histology"]

    # By its lattice a full-size pixel is a micron. The small image has half the pixels.
    spots.obsm["spatial"] *= 2
    spots.X = scipy.sparse.csr_matrix(spots.X)
    image.save(Path(writers.visium(spots, "visium"), "spatial/tissue_hires_image.png"))
    places = pd.read_csv("visium/spatial/tissue_positions.csv")
    places["array_row"] = places["pxl_row_in_fullres"] / np.sqrt(3) / 50
    places["array_col"] = places["pxl_col_in_fullres"] / 50
    places.to_csv("visium/spatial/tissue_positions.csv", index=False)
    np.testing.assert_allclose(encoded("visium"), expected, atol=1e-4)

    # The H&E is turned by a right angle against Xenium's frame.
    to_xenium = np.array([[0, 1, 0], [-1, 0, image.width], [0, 0, 0.2125 / 2]]) * 2 / 0.2125
    pixels = np.column_stack([spots.obsm["spatial"] / 2, np.ones(spots.n_obs)])
    spots.obsm["spatial"] = 0.2125 * (pixels @ to_xenium.T)[:, :2]
    folder = writers.xenium(spots, "xenium")
    assert "--alignment" in refusal(
        "histology", "features", folder, "--image", "slide.png", "-o", "out.h5ad"
    )
    np.savetxt(f"{folder}/run_he_imagealignment.csv", to_xenium, delimiter=",")
    image.save(f"{folder}/run_he_image.ome.tif")
    np.testing.assert_allclose(encoded(folder), expected, atol=1e-4)
    assert len(np.unique(encoded(folder, "--bin-um", 336), axis=0)) == 12


def test_stored_patches_and_features_join_by_id_or_place(slide, encoder):
    image, spots, _ = slide
    order = np.random.default_rng(0).permutation(spots.n_obs)[:-8]
    barcodes = np.array(spots.obs_names[order], "S")[:, None]
    for folder in "st", "patches":
        Path("hest", folder).mkdir(parents=True)
    saved(spots, "hest/st/TENX1.h5ad")
    Path("hest/HEST_v1_1_0.csv").write_text("dataset_title,id,patient\nStudy,TENX1,patient 1\n")
    with h5py.File("hest/patches/TENX1.h5", "w") as file:
        file["img"], file["barcode"] = crops(image, spots[order], 224), barcodes
    with pytest.warns(UserWarning, match="8 of 108 spots have no patch"):
        tf.histology.features("hest", output="out.h5ad", encoder=encoder, **RAW)
    result = anndata.read_h5ad("out.h5ad")
    expected = features(spots, image="slide.png", um_per_px=0.5, encoder=encoder)
    assert set(result.obs["patient"]) == {"Study: patient 1"}
    assert set(np.flatnonzero(result.obs["has_patch"])) == set(order)
    inner = order[
        (spots.obsm["spatial"][order] > 112).all(1) & (spots.obsm["spatial"][order, 1] < 500)
    ]
    np.testing.assert_allclose(result.obsm["X_histology"][inner], expected[inner], atol=1e-4)

    with h5py.File("hest.h5", "w") as file:
        file["embeddings"], file["barcodes"] = expected[order], barcodes.astype(object)
    with h5py.File("trident.h5", "w") as file:
        file["features"], file["coords"] = (
            expected[order],
            spots.obsm["spatial"][order].astype(int) - 20,
        )
        file["coords"].attrs["patch_size_level0"] = 56
    for name in "hest.h5", "trident.h5":
        with pytest.warns(UserWarning, match="8 of 108"):
            np.testing.assert_array_equal(features(spots, features=name)[order], expected[order])


def test_a_grid_leaves_out_glass_ink_and_blur(encoder):
    image, spots = make_slide(0)
    blurred = (56, 56, 224, 224)
    image.paste(image.crop(blurred).filter(ImageFilter.GaussianBlur(3)), blurred)
    pen = ImageDraw.Draw(image)
    for x, colour in (
        (308, (20, 130, 70)),
        (420, (30, 70, 190)),
        (532, (15, 15, 20)),
        (868, (30, 70, 190)),
    ):
        pen.line([(x, 0), (x, image.height)], colour, 30)
    image.save("slide.png")
    tf.histology.features(
        "slide.png", um_per_px=UM_PER_PX, encoder=encoder, output="out.h5ad", quiet=True
    )
    x, y = spots.obsm["spatial"].T
    clean = ~np.isin(x, [308, 420, 532]) & ((x > 224) | (y > 224))
    found = anndata.read_h5ad("out.h5ad").obsm["spatial"]
    assert set(map(tuple, found)) == set(map(tuple, spots.obsm["spatial"][clean]))
    assert Image.open("out.overlays/1-slide.jpg").width == 1200


def test_scanners_slides_are_read(shared_data, encoder):
    folder = shared_data / "histology/wsi"
    words = ["histology", "features", "--encoder", encoder, "-o", "out.h5ad"]
    assert "pixels of 0.499 microns" in cli(*words, folder / "CMU-1-Small-Region.svs").stderr
    assert 30 < anndata.read_h5ad("out.h5ad").n_obs < 70
    assert "--um-per-px" in refusal(*words, folder / "tcga-cr-7395-01a-01-ts1.svs")
    cli(*words, folder / "tcga-cr-7395-01a-01-ts1.svs", "--um-per-px", 0.5)


def test_mistakes_are_named(slide, encoder):
    image, spots, _ = slide

    def run(*more, data=spots):
        return refusal(
            "histology", "features", saved(data), "--encoder", encoder, "-o", "out.h5ad", *more
        )

    assert "no H&E" in run()
    image.save("printed.tif", dpi=(300, 300))
    assert "size of its pixels is not known" in run("--image", "printed.tif")
    assert "Check the pixel size" in run("--image", "slide.png", "--um-per-px", 50)
    Path("cut.png").write_bytes(Path("slide.png").read_bytes()[:50_000])
    assert "cannot be read" in run("--image", "cut.png", "--um-per-px", 2)
    Path("text.png").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    assert "not a JPEG" in run("--image", "text.png", "--um-per-px", 2)
    doubled = spots.copy()
    doubled.obsm["spatial"] *= 2
    assert "miss the tissue" in run("--image", "slide.png", "--um-per-px", 2, data=doubled)
    swapped = spots.copy()
    swapped.obsm["spatial"] = spots.obsm["spatial"][:, ::-1]
    assert "x across" in run("--image", "slide.png", "--um-per-px", 2, data=swapped)
    assert Path("out.h5ad.spots.jpg").exists()
    assert not Path("out.h5ad").exists()
    Path("swin").mkdir()
    Path("swin/config.json").write_text('{"model_type": "swin"}')
    words = ["histology", "features", "slide.png", "-o", "out.h5ad"]
    assert "TRIDENT" in refusal(*words, "--encoder", "swin")


def test_a_killed_run_goes_on_from_its_cache(encoder):
    image = make_slide(0, 40, 30)[0]
    image.save("slide.png", compress_level=1)
    words = ["histology", "features", "slide.png", "--um-per-px", "2", "--encoder", encoder]
    cli(*words, "--cache", "none", "-o", "whole.h5ad")
    with subprocess.Popen([PROGRAM, *words, "--cache", "kept", "-o", "out.h5ad", "--quiet"]) as run:
        while run.poll() is None and not list(Path().glob("kept/*/*/0.safetensors")):
            time.sleep(0.01)
        run.kill()
    assert "come from the cache" in cli(*words, "--cache", "kept", "-o", "out.h5ad").stderr
    results = [anndata.read_h5ad(name).obsm["X_histology"] for name in ("whole.h5ad", "out.h5ad")]
    np.testing.assert_array_equal(*results)
    image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save("slide.png", compress_level=1)
    assert "the cache" not in cli(*words, "--cache", "kept", "-o", "out.h5ad").stderr
