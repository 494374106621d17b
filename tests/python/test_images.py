"""The layouts of images, as tifffile writes them, and damage to them. The slide is simulated."""

import contextlib
import gzip
import json
import shutil
import struct
import subprocess
from pathlib import Path

import anndata
import h5py
import imagecodecs
import numpy as np
import pytest
import tifffile
import tissueformer as tf
from PIL import Image
from slides import make_slide
from support import PROGRAM, saved

IMAGE, SPOTS = make_slide(0, across=6, down=5)
RGB = np.array(IMAGE)
PLANES = RGB.transpose(2, 0, 1)
TILED = {"tile": (128, 128)}


@pytest.fixture(scope="module")
def features(encoder):
    def of(image, **options):
        spots = SPOTS[::3].copy()
        raw = {"stain": "keep", "precision": "fp32", "cache": "none", "quiet": True}
        options = {"um_per_px": 2, "encoder": encoder} | raw | options
        tf.histology.features(spots, image=image, **options)
        return spots.obsm["X_histology"]

    return of


def png(pixels):
    Image.fromarray(pixels).save("plain.png", compress_level=0)
    return "plain.png"


@pytest.fixture(scope="module")
def of_plain(features, tmp_path_factory):
    """The features of the image as a PNG, and with its red and blue swapped."""
    with contextlib.chdir(tmp_path_factory.mktemp("plain")):
        return [features(png(pixels), threads=2) for pixels in (RGB, RGB[..., ::-1])]


def tiff(pixels, name="he.tif", **options):
    tifffile.imwrite(name, pixels, **options)
    return name


def channels(order=(0, 1, 2), pixels=PLANES, described=None, **options):
    metadata = {"axes": "CYX"} | ({"Channel": described} if described else {})
    options |= {"photometric": "minisblack", "metadata": metadata}
    return tiff(pixels[list(order)], "he.ome.tif", **options)


def with_alpha(value):
    return np.dstack([RGB, np.full(RGB.shape[:2], value, np.uint8)])


def after_a_label():
    with tifffile.TiffWriter("he.ome.tif") as file:
        file.write(RGB[:60, :60], metadata={"Name": "label"})
        file.write(PLANES, photometric="minisblack", metadata={"axes": "CYX"})
    return "he.ome.tif"


def a_file_for_each_colour():
    """As in the examples of the OME-TIFF specification."""
    planes = "".join(
        f'<TiffData FirstC="{c}" IFD="0"><UUID FileName="{c}.ome.tif">urn:{c}</UUID></TiffData>'
        for c in range(3)
    )
    for c in range(3):
        xml = (
            f'<?xml version="1.0"?><!-- OME --><ome:OME xmlns:ome="ome" UUID="urn:{c}"><ome:Image>'
            f'<ome:Pixels DimensionOrder="XYZCT" SizeC="3">{planes}</ome:Pixels>'
            "</ome:Image></ome:OME>"
        )
        tiff(PLANES[c], f"{c}.ome.tif", description=xml, metadata=None)
    return "1.ome.tif"


def gzipped():
    Path("he.tif.gz").write_bytes(gzip.compress(Path(tiff(RGB, **TILED)).read_bytes(), 1))
    return "he.tif.gz"


def deep_png():
    Path("he.png").write_bytes(imagecodecs.png_encode(RGB.astype(np.uint16) * 16))
    return "he.png"


def jpeg_2000(compression, pixels=RGB, **options):
    lossless = {"compression": compression, "compressionargs": {"reversible": True}}
    return tiff(pixels, "he.ome.tif", **TILED | lossless | options)


def dicom():
    """One uncompressed frame of VL Whole Slide Microscopy, in explicit little-endian."""

    def element(tag, kind, value):
        value = (
            struct.pack({"US": "<H", "UL": "<I"}[kind], value) if kind in ("US", "UL") else value
        )
        value += (b"\0" if kind == "UI" else b" ") * (len(value) % 2)
        size = struct.pack("<xxI" if kind == "OB" else "<H", len(value))
        return struct.pack("<HH", tag >> 16, tag & 0xFFFF) + kind.encode() + size + value

    whole_slide, (height, width, _) = b"1.2.840.10008.5.1.4.1.1.77.1.6", RGB.shape
    head = element(0x20002, "UI", whole_slide) + element(0x20010, "UI", b"1.2.840.10008.1.2.1")
    body = [
        (0x80008, "CS", b"ORIGINAL\\PRIMARY\\VOLUME\\NONE"),
        (0x80016, "UI", whole_slide),
        (0x80018, "UI", b"1.2.3.1"),
        (0x20000E, "UI", b"1.2.3"),
        (0x209311, "CS", b"TILED_FULL"),
        (0x280002, "US", 3),
        (0x280004, "CS", b"RGB"),
        (0x280006, "US", 0),
        (0x280008, "IS", b"1"),
        (0x280010, "US", height),
        (0x280011, "US", width),
        *((0x280100 + i, "US", value) for i, value in enumerate([8, 8, 7, 0])),
        (0x480006, "UL", width),
        (0x480007, "UL", height),
        (0x7FE00010, "OB", RGB.tobytes()),
    ]
    start = bytes(128) + b"DICM" + element(0x20000, "UL", len(head)) + head
    Path("he.dcm").write_bytes(start + b"".join(element(*each) for each in body))
    return "he.dcm"


LOSSLESS = {
    "strips": lambda: tiff(RGB, compression="lzw", predictor=True, rowsperstrip=37),
    "big tiles": lambda: tiff(RGB, bigtiff=True, byteorder=">", compression="zlib", **TILED),
    "differences": lambda: tiff(RGB, compression="zlib", predictor=True, rowsperstrip=37),
    "planar strips": lambda: tiff(PLANES, photometric="rgb", rowsperstrip=37),
    "planar tiles": lambda: tiff(PLANES, "he.ome.tif", photometric="rgb", **TILED),
    "pages": lambda: tiff(PLANES, photometric="minisblack"),
    "ImageJ": lambda: tiff(PLANES.astype(np.uint16) * 257, imagej=True, metadata={"axes": "CYX"}),
    "channels": lambda: channels(compression="zstd", **TILED),
    "named": lambda: channels((2, 0, 1), described={"Name": ["Blue", "HE_R", "green"]}),
    "coloured": lambda: channels((2, 1, 0), described={"Color": [65535, 16711935, -16776961]}),
    "beside DAPI": lambda: channels((1, 0, 1, 2), described={"Name": ["DAPI", "R", "G", "B"]}),
    "after a label": after_a_label,
    "three files": a_file_for_each_colour,
    "16 bits": lambda: tiff(RGB.astype(np.uint16) * 257, byteorder=">"),
    "12 in 16 bits": lambda: channels(pixels=PLANES.astype(np.uint16) * 16, **TILED),
    "8 in 16 bits": lambda: tiff(PLANES.astype(np.uint16), photometric="rgb"),
    "12 bits": lambda: tiff(RGB.astype(np.uint16) * 16, bitspersample=12),
    "12 bits in a PNG": deep_png,
    "floats": lambda: tiff((RGB / 255).astype(np.float32), photometric="rgb"),
    "alpha": lambda: tiff(with_alpha(255), extrasamples=["unassalpha"], **TILED),
    "padding": lambda: tiff(with_alpha(0), extrasamples=["unspecified"]),
    **{f"JPEG 2000 {c}": lambda c=c: jpeg_2000(c) for c in (34712, 33003, 33004, 33005)},
    "JPEG 2000 planes": lambda: jpeg_2000(34712, PLANES, photometric="rgb"),
    "JPEG 2000 deep": lambda: jpeg_2000(34712, RGB.astype(np.uint16) * 16),
    "no ending": lambda: shutil.move(tiff(RGB), "scan"),
    "gzip": gzipped,
    "DICOM": dicom,
}


@pytest.mark.parametrize("layout", LOSSLESS)
def test_each_layout_gives_the_same_pixels(features, of_plain, layout):
    file = LOSSLESS[layout]()
    np.testing.assert_array_equal(features(file, threads=2), of_plain[0])


@pytest.mark.parametrize("layout", ["no ending", "gzip", "DICOM"])
def test_an_input_is_known_for_an_image(encoder, layout):
    options = {"um_per_px": 2, "encoder": encoder, "output": "out.h5ad", "quiet": True}
    tf.histology.features(LOSSLESS[layout](), **options)
    assert anndata.read_h5ad("out.h5ad").n_obs == SPOTS.n_obs


def coded_tiles(encode, compression, photometric):
    padded = np.pad(RGB, ((0, 128), (0, 128), (0, 0)))
    corners = [(y, x) for y in range(0, RGB.shape[0], 128) for x in range(0, RGB.shape[1], 128)]
    tiles = (encode(padded[y : y + 128, x : x + 128]) for y, x in corners)
    tiff(tiles, shape=RGB.shape, dtype=np.uint8, compression=compression, **TILED)
    with tifffile.TiffFile("he.tif", mode="r+b") as file:
        file.pages[0].tags["PhotometricInterpretation"].overwrite(photometric)
    return "he.tif"


def bare_ycbcr(tile):
    luma_and_chroma = np.array(Image.fromarray(tile).convert("YCbCr"))
    return imagecodecs.jpeg2k_encode(luma_and_chroma, codecformat="j2k", mct=False)


def by_vips(options):
    vips = PROGRAM.parents[2] / ".conda/bin/vips"
    subprocess.run([vips, "copy", png(RGB), f"he.tif[{options}]"], check=True)
    return "he.tif"


def by_pillow(mode):
    IMAGE.convert(mode, palette=Image.Palette.ADAPTIVE).save("he.tif")
    return "he.tif"


LOSSY = {
    "JPEG": lambda: tiff(RGB, compression="jpeg", **TILED),
    "JPEG strips": lambda: tiff(RGB, compression="jpeg", rowsperstrip=48),
    "JPEG channels": lambda: channels(compression="jpeg", **TILED),
    "JPEG in RGB": lambda: by_vips("tile,compression=jpeg,Q=95"),
    "JFIF marked as RGB": lambda: coded_tiles(imagecodecs.jpeg8_encode, "jpeg", 2),
    "Aperio's YCbCr": lambda: coded_tiles(bare_ycbcr, 33003, 2),
    "JPEG 2000 in YCbCr": lambda: coded_tiles(bare_ycbcr, 34712, 6),
    "JPEG 2000 by libvips": lambda: by_vips("tile,compression=jp2k,Q=50"),
    **{mode: lambda mode=mode: by_pillow(mode) for mode in ("P", "CMYK", "YCbCr")},
}


@pytest.mark.parametrize("layout", LOSSY)
def test_lossy_layouts_keep_their_colours(features, of_plain, layout):
    expected, swapped = of_plain
    error = np.abs(features(LOSSY[layout]()) - expected).mean()
    assert error < 0.1 * np.abs(swapped - expected).mean()


@pytest.mark.parametrize("photometric", ["rgb", "minisblack"])
def test_a_pyramid_is_read_at_the_level_that_fits(features, photometric):
    """Its full size is blank, and so is not what was read."""
    size = {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm"}
    axes = {"axes": "SYX" if photometric == "rgb" else "CYX"}
    options = {"photometric": photometric, "compression": "zlib", **TILED}
    with tifffile.TiffWriter("he.ome.tif") as file:
        blank = np.zeros((3, 2 * RGB.shape[0], 2 * RGB.shape[1]), np.uint8)
        file.write(blank, subifds=1, metadata=size | axes, **options)
        file.write(PLANES, subfiletype=1, **options)
    expected = features(png(RGB), um_per_px=0.5)
    SPOTS.obsm["spatial"] *= 2
    try:
        np.testing.assert_array_equal(features("he.ome.tif", um_per_px=None), expected)
    finally:
        SPOTS.obsm["spatial"] /= 2


def test_what_is_transparent_or_skipped_is_white(features):
    white, clear = RGB.copy(), with_alpha(255)
    white[128:192, 128:192], clear[128:192, 128:192] = 255, 0
    expected = features(png(white))
    for kind in "assocalpha", "unassalpha":
        np.testing.assert_array_equal(features(tiff(clear, extrasamples=[kind])), expected)
    corners = [(y, x) for y in range(0, RGB.shape[0], 64) for x in range(0, RGB.shape[1], 64)]
    deep = RGB.astype(np.uint16) * 16
    tiles = (None if y == x == 128 else deep[y : y + 64, x : x + 64] for y, x in corners)
    sparse = tiff(tiles, shape=RGB.shape, dtype=np.uint16, tile=(64, 64))
    np.testing.assert_array_equal(features(sparse), expected)


@pytest.mark.parametrize("compression", ["zlib", "lzw", "zstd", "packbits", "jpeg", "jpeg2000"])
@pytest.mark.parametrize("blocks", [TILED, {"rowsperstrip": 16}])
def test_one_damaged_block_is_refused(features, compression, blocks):
    with tifffile.TiffFile(tiff(RGB, compression=compression, **blocks)) as file:
        start, size = file.pages[0].dataoffsets[7], file.pages[0].databytecounts[7]
    with open("he.tif", "r+b") as file:
        file.seek(start + size // 2)
        file.write(bytes(size - size // 2))
    with pytest.raises(tf.InputError, match=r"damaged.*the (tile|strip) at pixel \d+, 1\d\d"):
        features("he.tif", threads=2)


@pytest.mark.parametrize("name", ["he.png", "he.jpg", "he.tif", "he.dcm"])
def test_files_that_are_cut_short_or_have_a_hole_are_refused(features, name):
    writers = {"he.tif": lambda: tiff(RGB, compression="zlib", **TILED), "he.dcm": dicom}
    writers.get(name, lambda: IMAGE.save(name))()
    features(name)
    whole = Path(name).read_bytes()
    half = len(whole) // 2
    holed = whole[:half] + bytes(3000) + whole[half + 3000 :]
    # Nothing tells zeros from pixels that are not compressed.
    for damaged in [whole[:half]] if name == "he.dcm" else [whole[:half], holed]:
        Path(name).write_bytes(damaged)
        with pytest.raises(tf.InputError, match="damaged or cut short"):
            features(name)


def test_tiles_that_a_damaged_header_lacks_are_not_taken_for_glass(features):
    with tifffile.TiffFile(tiff(RGB, compression="zlib", **TILED), mode="r+b") as file:
        file.pages[0].tags["ImageLength"].overwrite(900)
    with pytest.raises(tf.InputError, match=r"damaged.*TileOffsets"):
        features("he.tif")


def test_what_is_not_h_and_e_is_refused(features):
    def cause(file):
        with pytest.raises(tf.InputError) as error:
            features(file)
        return str(error.value)

    assert "JPEG XL" in cause(tiff(RGB, compression="jpegxl", compressionargs={"effort": 1}))
    assert "(DAPI, CD3, CD8)" in cause(channels(described={"Name": ["DAPI", "CD3", "CD8"]}))
    assert "4 channels" in cause(channels((0, 1, 2, 0)))
    assert "1 channel," in cause(tiff(PLANES[0]))
    assert "fluorescence" in cause(png(255 - RGB))
    assert "fluorescence" in cause(channels(pixels=(255 - PLANES).astype(np.uint16) * 20))
    assert "grey" in cause(png(RGB[..., [1, 1, 1]]))
    IMAGE.save("alone.mrxs", "JPEG")
    assert "its folder of the same name" in cause("alone.mrxs")
    a_file_for_each_colour()
    Path("2.ome.tif").unlink()
    assert "2.ome.tif, which is missing" in cause("0.ome.tif")


@pytest.mark.parametrize(
    ("folder", "mean", "deviation", "pooling"),
    [
        ("midnight", [0.5] * 3, [0.5] * 3, "both"),
        ("H-optimus-0", [0.707223, 0.578729, 0.703617], [0.211883, 0.230117, 0.177517], "cls"),
        ("hibou-b", [0.7068, 0.5755, 0.722], [0.195, 0.2316, 0.1816], "cls"),
        ("models--owkin--phikon/snapshots/0", [0.485, 0.456, 0.406], [0.229, 0.224, 0.225], "cls"),
    ],
)
def test_an_encoder_is_known_by_its_name(features, encoder, folder, mean, deviation, pooling):
    for name in folder, "stated":
        shutil.copytree(encoder, name, ignore=shutil.ignore_patterns("preprocessor*"))
    with pytest.raises(tf.InputError, match="does not say how it scales pixels"):
        features(png(RGB), encoder="stated")
    scale = {"image_mean": mean, "image_std": deviation}
    Path("stated/preprocessor_config.json").write_text(json.dumps(scale))
    expected = features("plain.png", encoder="stated", pooling=pooling)
    np.testing.assert_array_equal(features("plain.png", encoder=folder), expected)


def test_stored_features_must_be_of_one_size_of_patch():
    for name, pixels, magnification in ("a", 256, 20), ("b", 512, 40), ("c", 512, 20):
        with h5py.File(f"{name}.h5", "w") as file:
            file["features"], file["coords"] = np.eye(4), 512 * np.eye(4, 2, dtype=int)
            file["coords"].attrs.update(patch_size=pixels, target_magnification=magnification)
    tf.histology.features(["a.h5", "b.h5"], output="out.h5ad", quiet=True)
    with pytest.raises(tf.InputError, match="256 microns wide, and those of a of 128"):
        tf.histology.features(["a.h5", "c.h5"], output="out.h5ad", quiet=True)


def hest_patients(ids):
    for folder in "st", "patches":
        Path("hest", folder).mkdir(parents=True, exist_ok=True)
    for name in ids:
        saved(SPOTS[:3, :5].copy(), f"hest/st/{name}.h5ad")
    obs = anndata.read_h5ad(tf.convert("hest", output="out.h5ad", quiet=True)).obs
    return sorted(sorted(set(own)) for _, own in obs.groupby("patient", observed=True)["section"])


def test_hests_patients_span_titles_and_pool_the_unnamed():
    rows = [
        "TENX94,Pre-designed,patient 3,1/22/23,Breast",
        "TENX95,Pre-designed,patient 2,1/22/23,Breast",
        "TENX96,Add-on,patient 3,1/22/23,Breast",
        "TENX97,Add-on,patient 2,1/22/23,Breast",
        "TENX13,Block A Section 1,,6/23/20,Breast",
        "TENX14,Block A Section 2,,6/23/20,Breast",
        "TENX15,Heart,,6/23/20,Heart",
        "NCBI1,Study,,,Breast",
        "NCBI2,Study,,,Breast",
        "NCBI3,Study,Patient 2,,Breast",
        "ZEN1,Another,Patient 2,,Breast",
    ]
    Path("hest").mkdir()
    header = "id,dataset_title,patient,data_publication_date,organ"
    Path("hest/HEST_v1_1_0.csv").write_text("\n".join([header, *rows]))
    assert hest_patients(row.split(",")[0] for row in rows) == [
        ["NCBI1", "NCBI2"],
        ["NCBI3"],
        ["TENX13", "TENX14"],
        ["TENX15"],
        ["TENX94", "TENX96"],
        ["TENX95", "TENX97"],
        ["ZEN1"],
    ]


def test_hest_benchs_folds_are_its_patients():
    Path("hest/splits").mkdir(parents=True)
    Path("hest/splits/test_0.csv").write_text("sample_id,expr_path\nMEND1,a\nMEND2,b\n")
    Path("hest/splits/test_1.csv").write_text("sample_id,expr_path\nMEND3,c\n")
    assert hest_patients(["MEND1", "MEND2", "MEND3"]) == [["MEND1", "MEND2"], ["MEND3"]]
