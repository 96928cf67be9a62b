"""PNG and JPEG, against Pillow."""

import io
import re

import numpy as np
import pytest
from harness import tool_fixture  # noqa: F401

Image = pytest.importorskip("PIL.Image")
ImageOps = pytest.importorskip("PIL.ImageOps")

COLOURS = np.array([[200, 30, 40], [10, 120, 250], [250, 240, 20]], np.uint8)
PATCHES = COLOURS[np.kron([[0, 1, 1], [2, 0, 1]], np.ones((16, 16), int))]


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def pixels(content, mode="RGBA"):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert(mode))


@pytest.fixture(autouse=True)
def needs_codecs(tool):
    if b"Pictures: PNG, JPEG" not in tool.run("info"):
        pytest.skip("built without libpng or libjpeg")


def test_the_palette_and_the_quantised_picture(tool):
    noisy = PATCHES + np.random.default_rng(0).integers(6, size=PATCHES.shape, dtype=np.uint8)
    tool.write("in.png", saved(Image.fromarray(noisy), "PNG"))
    result = tool.json("fit in.png -k 3 -o out.png --labels l --model m")
    assert result["columns"] == ["red", "green", "blue"] and tool.notes == ""
    palette = np.round(result["centroids"]).astype(np.uint8)
    assert result["palette"] == ["#" + bytes(colour).hex() for colour in palette]
    assert re.findall(r"#\w+", tool.run("fit in.png -k 3").decode()) == result["palette"]
    expected = palette[tool.labels("l")].reshape(noisy.shape)
    assert (pixels(tool.read("out.png"), "RGB") == expected).all()
    assert Image.open(tool.folder / "out.png").mode == "P"
    assert tool.run("predict in.png --model m -o -") == tool.read("out.png")
    tool.run("fit in.png -k 3 -o out.jpg --report r.html")
    assert abs(pixels(tool.read("out.jpg"), "RGB").astype(int) - expected).mean() < 2
    assert result["palette"][0].encode() in tool.read("r.html")


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *[("PNG", mode, {}) for mode in ("1", "L", "LA", "P", "RGBA")],
        ("PNG", "P", {"transparency": 0}),
        *[("JPEG", mode, {}) for mode in ("L", "RGB", "CMYK")],
        ("JPEG", "RGB", {"progressive": True}),
    ],
)
def test_kinds_of_picture(tool, kind, mode, options):
    picture = Image.fromarray(PATCHES).convert(mode, palette=Image.Palette.ADAPTIVE)
    if mode.endswith("A"):
        picture.putalpha(Image.fromarray(np.tile(np.uint8([0, 90, 255]), (32, 16))))
    content = saved(picture, kind, subsampling=0, **options)
    expected = pixels(content).astype(int)
    seen = expected[..., 3] > 0
    k = len(np.unique(expected[seen][:, :3], axis=0))
    found = pixels(tool.run("fit - -o - --labels l -k", k, input=content))
    assert (found[..., 3] == expected[..., 3]).all() and abs(found - expected)[seen].max() <= 1
    assert ((np.array(tool.labels("l")) >= 0) == seen.ravel()).all()
    assert ("as transparent" in tool.notes) == (not seen.all())


def test_sixteen_bits_and_more_colours_than_a_palette_holds(tool):
    deep = saved(Image.fromarray(np.uint16([[257 * 40, 257 * 200]])), "PNG")
    assert sorted(tool.json("fit - -k 2", input=deep)["palette"]) == ["#282828", "#c8c8c8"]
    noise = np.random.default_rng(0).integers(256, size=(15, 20, 3), dtype=np.uint8)
    written = tool.run("fit - -k 300 -o -", input=saved(Image.fromarray(noise), "PNG"))
    assert (pixels(written, "RGB") == noise).all()


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_picture_is_turned_as_its_exif_says(tool, kind):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif.endian = "<>"[orientation % 2]
        exif[0x112] = orientation
        content = saved(Image.fromarray(PATCHES), kind, exif=exif, subsampling=0)
        found = pixels(tool.run("fit - -k 3 -o -", input=content))
        assert abs(found - pixels(content).astype(int)).max() <= 1


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_truncated_picture_is_an_error(tool, kind):
    content = saved(Image.fromarray(PATCHES), kind)
    for size in (12, len(content) // 2, len(content) - 30):
        assert re.search(f"cut is .*truncated.* {kind}", tool.refusal(content[:size], name="cut"))


def test_what_cannot_be_a_picture(tool):
    picture = Image.fromarray(PATCHES)
    tool.write("in.png", saved(picture, "PNG"))
    assert "colours would be lost" in tool.error("fit in.png -k 2 -o in.png")
    assert "Euclidean" in tool.error("fit in.png -k 2 -o out.png --metric cosine")
    assert "only one PNG" in tool.error("fit in.png in.png -k 2 -o out.png")
    assert "only one PNG" in tool.refusal("1\n2\n", "-o out.png")
    for kind in ("GIF", "TIFF", "BMP"):
        assert "save it as PNG" in tool.refusal(saved(picture, kind))
    assert "every pixel is transparent" in tool.refusal(saved(Image.new("RGBA", (2, 2)), "PNG"))
    huge = bytearray(saved(picture, "JPEG"))
    size = huge.index(b"\xff\xc0") + 5
    huge[size : size + 4] = b"\xf0\x00\xf0\x00"
    assert "61440 by 61440 pixels; the limit" in tool.refusal(huge)
    tool.run("fit in.png -k 1 -o out.csv")
    assert tool.read("out.csv").startswith(b"red,green,blue,cluster\n200,30,40,0\n")
