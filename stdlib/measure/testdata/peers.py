"""Write what scikit-image, SciPy and NumPy make of patterns and photos in peers.json.

Run it in this folder: python peers.py FOLDER_OF_PHOTOS

peers_test.go makes the same patterns, and sums up its results in the same way. The peers get the
very values that sheen holds, and work on them in double precision.
"""

import json
import sys
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage, stats
from skimage import color, feature, filters, morphology, segmentation, transform

Array = NDArray[Any]
SIZES = [(1, 1), (1, 7), (6, 1), (2, 2), (3, 5), (32, 32), (67, 41), (130, 259)]


def scramble(count: int, salt: int) -> Array:
    """Numbers from 0 to 255 that look random."""
    h = (np.arange(count, dtype=np.uint32) + np.uint32(salt)) * np.uint32(2654435761)
    return np.asarray(((h ^ (h >> 15)) * np.uint32(2246822519)) >> 24, np.int64)


def pattern(width: int, height: int) -> Array:
    """Noisy rings in 8 bits."""
    y, x, c = np.indices((height, width, 3))
    rings = ((x - 9 - 2 * c) ** 2 + 2 * (y - 5) ** 2) // (150 + 8 * x) % 4
    return np.asarray(50 * rings + scramble(x.size, 1).reshape(x.shape) // 5)


def sketch(image: Array) -> list[float]:
    """Two sums with random signs, which a fault in any pixel would move."""
    values = image.ravel()
    signs = (scramble(values.size, salt) // 128 * 2 - 1 for salt in (7, 1 << 24))
    return [float(values @ s / np.sqrt(values.size)) for s in signs]


def checksum(labels: Array) -> list[float]:
    """The count and CRC of labels, renumbered in order of first appearance."""
    _, first, inverse = np.unique(labels.ravel(), True, True)
    renumbered = np.argsort(np.argsort(first))[inverse].astype("<u4")
    return [len(first), zlib.crc32(renumbered.tobytes())]


def area(image: Array, width: int, height: int) -> Array:
    for axis, count in enumerate((height, width)):
        parts = np.split(np.repeat(image, count, axis), count, axis)
        image = np.stack([part.mean(axis) for part in parts], axis)
    return image


def filtered(m: Array) -> Iterator[tuple[str, Array]]:
    height, width = m.shape[:2]
    for name, size in {"smaller": (17, 10), "larger": (height + 9, 2 * width)}.items():
        yield f"resize {name}", transform.resize(m, size)
        plain = transform.resize(m, size, anti_aliasing=False, mode="edge")
        yield f"bilinear {name}", plain
    yield "area", area(m, 10, 17)
    yield "nearest", transform.resize(m, (17, 11), order=0, anti_aliasing=False)
    for mode in ("reflect", "wrap", "nearest", "constant"):
        yield f"blur {mode}", ndimage.gaussian_filter(m, 1.7, mode=mode, axes=(0, 1))
    yield "shift", ndimage.shift(m, (-2, 3, 0), order=0)
    disc = morphology.disk(4)[..., None]
    yield "erode disc", morphology.erosion(m, disc, mode="ignore")
    yield "dilate disc", morphology.dilation(m, disc, mode="ignore")
    yield "erode box", ndimage.grey_erosion(m, size=(2, 2, 1))
    yield "dilate box", ndimage.grey_dilation(m, size=(3, 4, 1), mode="nearest")
    for degrees in (37, -90):
        yield f"rotate {degrees}", transform.rotate(m, degrees, clip=False)


def moments(values: Array) -> list[float]:
    v = values.ravel()
    if np.ptp(v) == 0:
        return [v[0], 0]
    return [v.mean(), v.var(), stats.skew(v), stats.kurtosis(v, fisher=False)]


def orientations(grey: Array) -> Array:
    """In seven bins, of whose limits only 180 degrees is a likely angle."""
    h, v = (
        np.round(scharr(grey)[1:-1, 1:-1], 12) + 0.0
        for scharr in (filters.scharr_h, filters.scharr_v)
    )
    angles = np.arctan2(v, h)[(h != 0) | (v != 0)]
    return np.asarray(np.histogram(angles, 7, (-np.pi, np.pi))[0] / h.size)


def segment(image: Array, **options: float) -> list[float]:
    """With ties in order of index, which NumPy's default sort leaves to the processor."""
    with mock.patch("numpy.argsort", partial(np.argsort, kind="stable")):
        labels = segmentation.felzenszwalb(image, **options)
    return checksum(labels)


def measured(m: Array) -> Iterator[tuple[str, Any]]:
    grey, green = m @ [0.299, 0.587, 0.114], m[..., 1].copy()
    yield "luminance", moments(grey)
    yield "saturation", moments(color.rgb2hsv(m)[..., 1])
    yield "contrast", [grey.std()]
    yield "histogram", np.histogram(green, 8, (0, 1))[0] / green.size
    if min(green.shape) >= 3:
        yield "orientations", orientations(green)
    yield "edge density", [feature.canny(grey, 2).mean()]
    yield "canny", checksum(feature.canny(green, 2))
    yield "canny fine", checksum(feature.canny(green, 0.7, 0.05, 0.3))
    yield "segment colour", segment(m, scale=100)
    yield "segment grey", segment(green, scale=30, sigma=1.5, min_size=5)


def main(photos: Path) -> None:
    inputs = {f"{w}x{h}": pattern(w, h) for w, h in SIZES}
    for path in sorted(photos.glob("*.png")):
        inputs[path.name] = np.asarray(Image.open(path).convert("RGB"))
    lines = []
    for name, levels in inputs.items():
        m = (levels.astype(np.float32) / np.float32(255)).astype(np.float64)
        results = {case: sketch(image) for case, image in filtered(m)}
        results.update(measured(m))
        short = {k: [float(f"{v:.10g}") for v in r] for k, r in results.items()}
        lines.append(f"{json.dumps(name)}: {json.dumps(short)}")
    Path("peers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
