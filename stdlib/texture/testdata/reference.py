"""Write what pyrtools, plenoptic and the authors' MATLAB programs make of some pictures.

Run it in this folder, with plenoptic importable and octave on the PATH:

    python reference.py PHOTOS MATLAB_FOLDER...

PHOTOS holds the GB82 photographs. The other folders hold matlabPyrTools, textureAnalysis.m and
textureColorAnalysis.m. A result is named for its tool, picture, size and settings; a picture is cut
from the top left corner.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import plenoptic
import pyrtools
import torch
from numpy.typing import NDArray
from PIL import Image
from scipy import io, ndimage

Floats = NDArray[np.float64]
Case = tuple[str, int, int, int, int, int]

# Picture, width, height, scales, orientations, neighbourhood.
GREY: list[Case] = [
    ("dog", 256, 256, 3, 4, 7),
    ("grass", 576, 576, 4, 4, 7),
    ("haze", 512, 256, 4, 4, 7),
    ("pattern", 96, 64, 3, 2, 3),
    ("pattern", 40, 56, 2, 3, 5),
    ("pattern", 44, 52, 1, 5, 9),
]
COLOR: list[Case] = [
    ("flowers", 128, 128, 4, 4, 7),
    ("sunset", 576, 576, 4, 4, 7),
    ("pattern", 96, 64, 2, 3, 3),
]
REAL: list[Case] = [("pattern", 84, 60, 3, k, 0) for k in (1, 2, 3, 16)]
COMPLEX: list[Case] = [("city", 576, 576, 5, 4, 0), ("pattern", 96, 64, 2, 5, 0)]
PYRAMID_SAMPLES = 64  # of each band

# These take the place of functions that the programs call: no figures, no added noise, and the
# order and signs of principal components that sheen documents.
STAND_INS = {
    **{
        name: f"function r = {name}(varargin)\n r = 0;\nend"
        for name in (
            "figure",
            "gcf",
            "clf",
            "showIm",
            "title",
            "drawnow",
            "image",
            "axis",
        )
    },
    "randn": "function r = randn(shape)\n r = zeros(shape);\nend",
    "eig": "function [V, D] = eig(C)\n [V, D] = svd(C);\n V = V .* sign([0.299 0.587 0.114] * V);\nend",
}


def write_pattern() -> None:
    noise = np.random.default_rng(1).normal(size=(64, 96, 3))
    blobs = ndimage.gaussian_filter(noise, (2, 4, 0.7)) > 0.02
    slanted = blobs + np.roll(blobs, (2, 3), (0, 1)) * 0.5
    values = 30 + slanted * [120, 90, 60] + 6 * noise
    Image.fromarray(values.clip(0, 255).astype(np.uint8)).save("pattern.png")


def picture(case: Case, grey: bool) -> Floats:
    name, width, height = case[:3]
    folder = Path("." if name == "pattern" else sys.argv[1])
    with Image.open(folder / f"{name}.png") as file:
        colors: Floats = np.asarray(file.convert("RGB"))[:height, :width] / 255
    return colors @ np.array([0.299, 0.587, 0.114]) if grey else colors


def stem(tool: str, case: Case) -> str:
    return "_".join(map(str, (tool, *case)))


def run_matlab(program: str, image: Floats, case: Case) -> Floats:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for function, source in STAND_INS.items():
            (folder / f"{function}.m").write_text(source)
        io.savemat(
            folder / "in.mat", {"picture": image, "folders": ":".join(sys.argv[2:])}
        )
        script = f"""load in.mat; addpath(folders);
            fields = struct2cell({program}(picture, {case[3]}, {case[4]}, {case[5]}));
            values = cell2mat(cellfun(@(f) f(:), fields, 'UniformOutput', false));
            save -v6 out.mat values"""
        subprocess.run(
            ["octave", "--eval", script], cwd=folder, check=True, capture_output=True
        )
        values: Floats = io.loadmat(folder / "out.mat")["values"].ravel()
        return values


def run_pyrtools(case: Case, is_complex: bool) -> Floats:
    """Evenly spaced samples of the high residual, of each part of each band, and of the low residual."""
    pyramid = pyrtools.pyramids.SteerablePyramidFreq(
        picture(case, True), case[3], case[4] - 1, is_complex=is_complex
    )
    samples = []
    for band in pyramid.pyr_coeffs.values():
        taken = band.ravel()[
            np.arange(PYRAMID_SAMPLES) * (band.size - 1) // (PYRAMID_SAMPLES - 1)
        ]
        samples += [taken.real, taken.imag] if np.iscomplexobj(band) else [taken]
    return np.concatenate(samples)


def run_plenoptic(case: Case) -> dict[str, Any]:
    """Its 710 values by sheen's names, with their normalisation undone."""
    _, width, height, scales, orientations, side = case
    model = plenoptic.models.PortillaSimoncelli(
        (height, width), scales, orientations, side
    ).double()
    image = torch.from_numpy(picture(case, True))[None, None]
    got = {
        key: value[0, 0] for key, value in model.convert_to_dict(model(image)).items()
    }
    bands = model._compute_pyr_coeffs(image)[1]
    parent_sizes, parent_parts = model._double_phase_pyr_coeffs(bands)
    moments = ["mean", "variance", "skewness", "kurtosis", "minimum", "maximum"]
    named = {
        f"pixel_{name}": value for name, value in zip(moments, got["pixel_statistics"])
    }
    named["high_variance"] = got["var_highpass_residual"][0]

    def rms(planes: Any) -> Any:
        return planes.square().mean().sqrt()

    def add_lags(prefix: str, correlations: Any, deviation: Any) -> None:
        named[f"{prefix}_right0_down0"] = deviation**2
        for row, column in (~correlations.isnan()).nonzero().tolist():
            dy, dx = max(
                (row - side // 2, column - side // 2),
                (side // 2 - row, side // 2 - column),
            )
            across = f"right{dx}" if dx >= 0 else f"left{-dx}"
            named[f"{prefix}_{across}_down{dy}"] = (
                correlations[row, column] * deviation**2
            )

    for s, scale in enumerate([f"s{s}" for s in range(scales)] + ["low"]):
        named[f"partial_moment_{scale}_skewness"] = got["skew_reconstructed"][s]
        named[f"partial_moment_{scale}_kurtosis"] = got["kurtosis_reconstructed"][s]
        lags = got["auto_correlation_reconstructed"][..., s]
        add_lags(f"partial_autocorrelation_{scale}", lags, got["std_reconstructed"][s])
    deviation = got["magnitude_std"]
    for s, k in np.ndindex(scales, orientations):
        lags = got["auto_correlation_magnitude"][..., k, s]
        add_lags(f"magnitude_autocorrelation_s{s}_o{k}", lags, deviation[k, s])
        for j in range(k):
            cousin = got["cross_orientation_correlation_magnitude"][k, j, s]
            named[f"magnitude_cousin_s{s}_o{j}_o{k}"] = (
                cousin * deviation[k, s] * deviation[j, s]
            )
    for s, k, j in np.ndindex(scales - 1, orientations, orientations):
        size = deviation[k, s] * rms(parent_sizes[s][0, 0, j])
        named[f"magnitude_parent_s{s}_o{k}_o{j}"] = (
            got["cross_scale_correlation_magnitude"][k, j, s] * size
        )
        # plenoptic does not negate the real part, as the authors do.
        for part, column, sign in (("real", j, -1), ("imag", orientations + j, 1)):
            size = (
                sign * rms(bands[s][0, 0, k].real) * rms(parent_parts[s][0, 0, column])
            )
            named[f"real_parent_s{s}_o{k}_o{j}_{part}"] = (
                got["cross_scale_correlation_real"][k, column, s] * size
            )
    return named


def main() -> None:
    write_pattern()
    results = {stem("real", case): run_pyrtools(case, False) for case in REAL}
    results |= {stem("complex", case): run_pyrtools(case, True) for case in COMPLEX}
    for case in GREY:
        results[stem("grey", case)] = run_matlab(
            "textureAnalysis", picture(case, True), case
        )
    for case in COLOR:
        results[stem("color", case)] = run_matlab(
            "textureColorAnalysis", picture(case, False), case
        )
    for name, values in results.items():
        np.save(name, values.astype(np.float32))
    case = ("sumac", 256, 256, 4, 4, 7)
    rows = [
        f"{name},{float(value):.7g}\n" for name, value in run_plenoptic(case).items()
    ]
    Path(stem("plenoptic", case) + ".csv").write_text("name,value\n" + "".join(rows))


main()
