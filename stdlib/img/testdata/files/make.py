"""Writes small image files, each with the upright 8-bit pixels that Pillow reads from it."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

FOLDER = Path(__file__).parent


def main() -> None:
    y, x = np.mgrid[:11, :19]
    pixels = np.stack([x * 13, y * 23, (x // 5 + y // 4) % 2 * 200], axis=-1)
    colour = Image.fromarray(pixels.astype(np.uint8))
    files: dict[str, tuple[str, dict[str, object]]] = {
        "444.jpg": ("RGB", {"subsampling": 0}),
        "422.jpg": ("RGB", {"subsampling": 1}),
        "420-progressive.jpg": ("RGB", {"subsampling": 2, "progressive": True}),
        "grey.jpg": ("L", {}),
        "cmyk.jpg": ("CMYK", {}),
        "palette.png": ("P", {}),
        "one-bit.png": ("1", {}),
        "grey-alpha.png": ("LA", {}),
    }
    for code in range(2, 9):
        exif = Image.Exif()
        exif[0x0112] = code
        files[f"orientation-{code}.jpg"] = ("L", {"exif": exif})
    for name, (mode, options) in files.items():
        colour.convert(mode).save(FOLDER / name, **options)
        upright = ImageOps.exif_transpose(Image.open(FOLDER / name))
        read = np.array(upright.convert("L" if mode in ("L", "LA", "1") else "RGB"))
        np.save(FOLDER / f"{name}.npy", np.atleast_3d(read))


if __name__ == "__main__":
    main()
