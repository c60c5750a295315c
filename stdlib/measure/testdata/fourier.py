"""Write fourier.csv: sharpness, highlight contrast and spectral slope, straight from their formulas.

Run it in this folder, with the folder of the GB82 photographs: python fourier.py PHOTOS
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float64]


def frequencies(grey: Floats) -> tuple[Floats, Floats]:
    """Cycles per pixel, and the angle anticlockwise from the x axis."""
    up, right = -np.fft.fftfreq(grey.shape[0])[:, None], np.fft.fftfreq(grey.shape[1])
    radius = np.hypot(up, right)
    radius[0, 0] = 1e-99
    return radius, np.arctan2(up, right)


def sharpness(grey: Floats) -> float:
    spectrum, (f, theta) = np.fft.fft2(255 * grey), frequencies(grey)
    border = int(min(grey.shape) / 16 + 0.5)
    inside = np.s_[border:-border, border:-border]
    weights, coherences = [], []
    for orientation in range(8):
        apart = np.angle(np.exp(1j * (theta - orientation * np.pi / 8)))
        wedge = np.exp(-(apart**2) / (2 * (np.pi / 12) ** 2)) / (1 + (f / 0.45) ** 30)
        a, b, c = (
            np.fft.ifft2(
                spectrum
                * wedge
                * np.exp(-(np.log(f * w) ** 2) / (2 * np.log(0.75) ** 2))
            )[inside]
            for w in (4, 6, 8)
        )
        coherences.append(
            np.cos(np.angle(a) - 3 * np.angle(b) + 2 * np.angle(c)).clip(0)
        )
        weights.append((abs(a) - abs(a).mean() - 2 * abs(a).std(ddof=1)).clip(0))
    strength = (np.array(weights) * coherences).sum(0) / (np.sum(weights, 0) + 2)
    falling = np.sort(strength, axis=None)[::-1]
    ranks = np.arange(falling.size)
    return float(
        np.average(falling, weights=np.exp(-ranks / ((falling.size - 1) * 1e-4)))
    )


def contrast(grey: Floats) -> float:
    octaves = np.log2(frequencies(grey)[0] * min(grey.shape))
    deviation = 0.5 / np.sqrt(2 * np.log(2))
    centres = np.log2(1.5) + 0.5 + np.arange(8)
    gains = np.exp(-((octaves - centres[:, None, None]) ** 2) / (2 * deviation**2))
    return float(np.fft.ifft2(np.fft.fft2(grey) * gains).real.std((1, 2)).sum())


def slope(grey: Floats, lowest: int, highest: int) -> float:
    rings = np.floor(frequencies(grey)[0] * min(grey.shape) + 0.5 + 1e-9)
    power, cycles = abs(np.fft.fft2(grey)) ** 2, np.arange(lowest, highest + 1)
    means = [power[rings == ring].mean() for ring in cycles]
    return float(np.polyfit(np.log(cycles), np.log(means), 1)[0])


def main() -> None:
    sizes = [(576, 576), (128, 128), (32, 32), (301, 149), (90, 224), (64, 96)]
    photos = sorted(Path(sys.argv[1]).glob("*.png"))
    cases = [
        (path, size)
        for i, path in enumerate(photos)
        for size in (sizes[0], sizes[1 + i % 5])
    ]
    pattern = Path("../../texture/testdata/pattern.png")
    cases += [(pattern, (96, 64)), (pattern, (37, 59))]
    lines = ["picture,width,height,sharpness,contrast,slope,fine_slope"]
    for path, (width, height) in cases:
        with Image.open(path) as file:
            grey = (
                np.asarray(file.convert("RGB"))[:height, :width]
                @ np.array([0.299, 0.587, 0.114])
                / 255
            )
        values = (
            sharpness(grey),
            contrast(grey),
            slope(grey, 1, 16),
            slope(grey, 4, min(width, height) // 2),
        )
        lines.append(
            f"{path.stem},{width},{height}," + ",".join(f"{v:.9g}" for v in values)
        )
    Path("fourier.csv").write_text("\n".join(lines) + "\n")


main()
