"""Time the peers on one case of fourier.go, each in the quickest of several ways.

scikit-image has none of these measures, so they are written with SciPy's transforms, in single
precision, with their filters made beforehand. plenoptic has no colour model: it analyses the three
channels apart, which is less work than sheen does.
"""

import importlib.util
import json
import multiprocessing
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from timing import seconds

Array = NDArray[Any]
Work = Callable[[Array], Any]

question = json.loads(Path(sys.argv[1]).read_text())
cores = question["cores"]
images = np.fromfile(question["images"]["path"], np.float32).reshape(
    question["images"]["shape"]
)
if question["case"].startswith(("texture", "steerable")):  # channels first
    images = np.moveaxis(images.reshape(*images.shape[:3], -1), 3, 1).copy()
side = images.shape[2]
down, across = fft.fftfreq(side)[:, None], fft.fftfreq(side)
radius = np.maximum(np.hypot(down, across), 1e-9)
cycles = side * radius[:, : side // 2 + 1]
copies = np.where(across[: side // 2 + 1] % 0.5 == 0, 1, 2) * np.ones_like(cycles)
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def luma(image: Array) -> Array:
    return np.asarray(image.reshape(-1, 3) @ LUMA).reshape(side, side)


def power(image: Array) -> Array:
    spectrum = fft.rfft2(luma(image))
    return np.asarray(spectrum.real**2 + spectrum.imag**2).ravel()


def slope() -> Work:
    rings = np.rint(cycles).astype(int).ravel()
    members = np.flatnonzero((rings >= 1) & (rings <= 16))
    rings, weights = rings[members] - 1, copies.ravel()[members]
    weights /= np.bincount(rings, weights)[rings]
    x = np.log(np.arange(1, 17))
    fit = (x - x.mean()) / (16 * x.var())
    return lambda image: (
        fit @ np.log(np.bincount(rings, weights * power(image)[members]))
    )


def contrast() -> Work:
    away = np.log2(cycles / (1.5 * 2**0.5)) - np.arange(8)[:, None, None]
    weights = (copies * 2 ** (-8 * away**2)).reshape(8, -1)
    weights = np.where(weights > 1e-20, weights, 0).astype(np.float32)
    return lambda image: np.sqrt(weights @ power(image.clip(0, 1))).sum() / side**2


def sharpness() -> Work:
    apart = np.arctan2(-down, across) - np.arange(8)[:, None, None, None] * np.pi / 8
    wedges = np.exp(
        -(((apart + np.pi) % (2 * np.pi) - np.pi) ** 2) / (2 * (np.pi / 12) ** 2)
    )
    rings = np.exp(
        -(np.log(radius * np.array([4, 6, 8])[:, None, None]) ** 2)
        / (2 * np.log(0.75) ** 2)
    )
    gains = wedges * rings / (1 + (radius / 0.45) ** 30)
    gains = np.where(gains > 1e-10, 255 * gains, 0).astype(np.float32)
    border = round(side / 16)
    count = (side - 2 * border) ** 2
    ranks = np.exp(-np.arange(count // 500 + 1) / ((count - 1) * 1e-4))

    def work(image: Array) -> Any:
        spectrum = fft.fft2(luma(image))
        total, weights = np.zeros(count, np.float32), np.full(count, 2, np.float32)
        for gain in gains:
            responses = fft.ifft2(spectrum * gain, overwrite_x=True)[
                :, border:-border, border:-border
            ]
            amplitude = np.abs(responses[0])
            excess = amplitude - (amplitude.mean() + 2 * amplitude.std(ddof=1))
            strong = np.flatnonzero(excess > 0)  # the phase is needed nowhere else
            rows, columns = np.divmod(strong, side - 2 * border)
            fine, middle, coarse = np.angle(responses[:, rows, columns])
            weight = excess.ravel()[strong]
            total[strong] += weight * np.maximum(
                np.cos(fine - 3 * middle + 2 * coarse), 0
            )
            weights[strong] += weight
        highest = np.partition(total / weights, -len(ranks))[-len(ranks) :]
        return np.sort(highest)[::-1] @ ranks / ranks.sum()

    return work


def pyramid(scales: int) -> Work:
    from pyrtools.pyramids import SteerablePyramidFreq

    def work(image: Array) -> None:
        for channel in image:
            SteerablePyramidFreq(channel, scales, 3, is_complex=True)

    return work


# A pool's processes inherit the work and the images, so that neither is sent.
shared: list[Work] = []


def on_image(index: int) -> Any:
    return shared[-1](images[index])


def in_pool(work: Work) -> float:
    shared.append(work)
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        return seconds(lambda: pool.map(on_image, range(len(images))))


def time_scipy(work: Work) -> float:
    times = [in_pool(work)] if len(images) > 1 else []
    for workers in {1, cores}:
        with fft.set_workers(workers):
            times.append(seconds(lambda: [work(image) for image in images]))
    return min(times)


def time_pyrtools(scales: int) -> float:
    work = pyramid(scales)
    return in_pool(work) if len(images) > 1 else seconds(lambda: work(images[0]))


def time_plenoptic() -> float:
    import plenoptic
    import torch

    torch.set_num_threads(1)  # a process that has started threads cannot fork
    torch.set_grad_enabled(False)
    model = plenoptic.models.PortillaSimoncelli((side, side), 4, 4, 7).to(torch.float32)

    def in_batches(threads: int, size: int) -> float:
        torch.set_num_threads(threads)
        return seconds(
            lambda: [model(batch) for batch in torch.from_numpy(images).split(size)]
        )

    if len(images) == 1:
        return min(in_batches(1, 1), in_batches(cores, 1))
    pooled = in_pool(lambda image: model(torch.from_numpy(image)[None]).numpy())
    return min(pooled, in_batches(cores, 4), in_batches(cores, 16))


def answer(case: str) -> list[tuple[str, int, float]]:
    """Each peer, with the ratio that sheen must reach and the peer's time."""
    if case == "steerable pyramid":
        return [("pyrtools", 2, time_pyrtools(3))]
    if case.startswith("texture"):
        peers = [("pyrtools' pyramid alone", 2, time_pyrtools(4))]
        if importlib.util.find_spec("plenoptic"):
            peers.append(("plenoptic", 5, time_plenoptic()))
        return peers
    makers: dict[str, Callable[[], Work]] = {
        "fft": lambda: fft.rfft2,
        "sharpness": sharpness,
        "highlight contrast": contrast,
        "spectral slope": slope,
    }
    return [("SciPy", 2, time_scipy(makers[case]()))]


keys = "peer", "target", "peer_seconds"
Path(sys.argv[2]).write_text(
    json.dumps([dict(zip(keys, peer)) for peer in answer(question["case"])])
)
