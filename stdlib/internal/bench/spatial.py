"""Time scikit-image, SciPy and NumPy on one case of spatial.go, in single precision."""

import json
import multiprocessing
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage import feature, filters, metrics, morphology, segmentation, transform
from timing import seconds

Array = NDArray[Any]
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
DISC = morphology.disk(3)[..., None]


def grey(image: Array) -> Array:
    flat: Array = image.reshape(-1, 3) @ LUMA
    return flat.reshape(image.shape[:2])


def quarter(image: Array, **options: Any) -> Array:
    """Resize a channel at a time, which is faster than all three at once."""
    size = (len(image) // 4,) * 2
    return np.dstack(
        [transform.resize(image[..., c], size, **options) for c in range(3)]
    )


def moments(values: Array) -> list[float]:
    """By dot products, which is several times as fast as scipy.stats."""
    mean = values.mean()
    d = values.ravel() - mean
    square = d * d
    m2, m3, m4 = (float(v) / d.size for v in (d @ d, square @ d, square @ square))
    return [float(mean), m2, m3 / m2**1.5, m4 / m2**2]


def saturation(image: Array) -> Array:
    red, green, blue = image[..., 0], image[..., 1], image[..., 2]
    most = np.maximum(np.maximum(red, green), blue)
    spread = most - np.minimum(np.minimum(red, green), blue)
    return np.asarray(np.divide(spread, most, out=spread, where=most > 0))


def orientations(image: Array) -> Array:
    g = grey(image)
    angles = np.arctan2(filters.scharr_v(g), filters.scharr_h(g))[1:-1, 1:-1]
    return np.asarray(np.histogram(angles, 50, (-np.pi, np.pi))[0])


def coverage(image: Array, diffuse: Array) -> float:
    excess = grey(image) - grey(np.clip(diffuse, 0, 1))
    return float(np.count_nonzero(excess > 4 / 255) / excess.size)


def segment(image: Array) -> Array:
    return np.asarray(segmentation.felzenszwalb(image, scale=100))


def distance(a: Array, b: Array) -> float:
    overlaps = metrics.contingency_table(a, b)
    sizes = overlaps.sum(axis=0), overlaps.sum(axis=1), overlaps.data
    joined = [float(np.square(n).sum()) for n in sizes]
    return (joined[0] + joined[1] - 2 * joined[2]) / (a.size * (a.size - 1))


CASES: dict[str, Callable[..., Any]] = {
    "resize to a quarter": quarter,
    "resize bilinear": lambda m: quarter(m, anti_aliasing=False, mode="edge"),
    "blur, sigma 2": lambda m: ndimage.gaussian_filter(m, 2, axes=(0, 1)),
    "erode, disc 3": lambda m: ndimage.grey_erosion(m, footprint=DISC),
    "dilate, box 2": lambda m: ndimage.grey_dilation(m, size=(2, 2, 1)),
    "rotate": lambda m: transform.rotate(m, 30, clip=False),
    "moments": lambda m: moments(grey(m)) + moments(saturation(m)),
    "luminance histogram": lambda m: np.histogram(grey(m), 50, (0, 1))[0],
    "orientation histogram": orientations,
    "canny": lambda m: feature.canny(grey(m), 2).mean(),
    "felzenszwalb": lambda m: segment(m).max(),
    "coverage": coverage,
    "segment distance": distance,
}


inputs: list[Array] = []  # the pool's processes inherit them, so that none is sent


def apply(case: str, index: int) -> Any:
    return CASES[case](*(images[index] for images in inputs))


def time_case(question: dict[str, Any]) -> float:
    case = question["case"]
    inputs[:] = [
        np.fromfile(saved["path"], np.float32).reshape(saved["shape"])
        for saved in question["inputs"]
    ]
    if case == "segment distance":
        inputs[:] = [labels.astype(np.intp) for labels in inputs]
    if len(inputs[0]) == 1:
        return seconds(lambda: apply(case, 0))
    tasks = [(case, index) for index in range(len(inputs[0]))]
    with multiprocessing.get_context("fork").Pool(question["cores"]) as pool:
        return seconds(lambda: pool.starmap(apply, tasks))


if __name__ == "__main__":
    questions = json.loads(Path(sys.argv[1]).read_text())
    Path(sys.argv[2]).write_text(json.dumps([time_case(q) for q in questions]))
