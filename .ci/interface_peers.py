"""The Python side of time_interfaces.py: writes its inputs, or times one feature.

Each feature imports what it needs itself, since a script's time includes that.
"""

import json
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

Work = Callable[[], object]


def write_inputs(names: list[str]) -> None:
    import numpy as np
    import pandas as pd
    from PIL import Image
    from scipy import ndimage

    random = np.random.default_rng(12)

    def picture(side: int, path: str) -> None:
        field = ndimage.gaussian_filter(random.normal(size=(side, side, 3)), (3, 3, 1))
        pixels = np.clip(128 + 50 * field / field.std(), 0, 255)
        Image.fromarray(pixels.astype(np.uint8)).save(path)

    for name in names:
        kind, size = name.split("-")
        row = np.arange(int(size))
        if kind == "trials":
            trials = {
                "observer": [f"p{n}" for n in row // 6 % 23],
                "gloss": np.array(["matte", "glossy"])[row % 2],
                "light": np.array(["dawn", "noon", "dusk"])[row % 3],
                "rating": random.integers(1, 8, len(row)),
                "rt": random.lognormal(size=len(row)).round(4),
            }
            pd.DataFrame(trials).to_csv(f"{name}.csv", index=False)
        elif kind == "codes":
            causes = random.normal(size=(len(row), 12)) + 0.7 * (row[:, None] % 2)
            codes = causes @ random.normal(size=(12, 96))
            np.save(name, codes + random.normal(size=codes.shape))
        elif kind == "picture":
            picture(len(row), f"{name}.png")
        elif kind == "folder":
            Path(name).mkdir()
            for i in row:
                picture(48, f"{name}/{i}.png")


def read(size: int) -> Work:
    import pandas as pd

    return lambda: pd.read_csv(f"trials-{size}.csv")


def group(size: int) -> Work:
    t: Any = read(size)()
    return lambda: t.groupby(["observer", "gloss"]).agg(rt=("rt", "median"))


def join(size: int) -> Work:
    t: Any = read(size)()
    means = t.groupby("observer", as_index=False).agg(usual=("rt", "mean"))
    return lambda: t.merge(means, on="observer")


def anova(size: int) -> Work:
    import pingouin as pg

    t = read(size)()
    return lambda: pg.rm_anova(t, "rating", ["gloss", "light"], "observer")


def bootstrap(size: int) -> Work:
    import numpy as np
    from scipy import stats

    t: Any = read(size)()
    return lambda: stats.bootstrap(
        (t.rt,), np.median, n_resamples=10_000, method="percentile"
    )


def figure(size: int) -> Work:
    from matplotlib.figure import Figure

    t: Any = read(size)()

    def draw() -> None:
        sheet = Figure(figsize=(5, 4))
        axes = sheet.subplots()
        for name, part in t.groupby("gloss"):
            axes.plot(part.rt, part.rating, ".", label=name)
        axes.legend(loc="upper right")
        sheet.savefig("peer.png", dpi=300)

    return draw


def codes(size: int) -> Any:
    import numpy as np

    return np.load(f"codes-{size}.npy")


def classify(size: int) -> Work:
    from sklearn import model_selection, pipeline, preprocessing, svm

    x, y = codes(size), [i % 2 for i in range(size)]
    model = pipeline.make_pipeline(preprocessing.StandardScaler(), svm.LinearSVC())
    return lambda: model_selection.cross_val_score(model, x, y)


def pca(size: int) -> Work:
    from sklearn.decomposition import PCA

    x = codes(size)
    return lambda: PCA(10).fit_transform(x)


def tsne(size: int) -> Work:
    from sklearn.manifold import TSNE

    x = codes(size)
    return lambda: TSNE().fit_transform(x)


def images(folder: str) -> Any:
    import numpy as np
    from PIL import Image

    return np.stack([Image.open(p) for p in Path(folder).iterdir()]) / np.float32(255)


def edges(size: int) -> Work:
    from skimage import color, feature

    stack = images(f"folder-{size}")
    return lambda: [feature.canny(color.rgb2gray(m), 2).mean() for m in stack]


def pyramid(size: int) -> Work:
    import numpy as np
    from PIL import Image
    from pyrtools.pyramids import SteerablePyramidFreq

    grey = np.asarray(Image.open(f"picture-{size}.png").convert("F"))
    return lambda: SteerablePyramidFreq(grey, 3, 3, is_complex=True)


def train(steps: int) -> Work:
    import torch

    x = torch.from_numpy(images("folder-900")).permute(0, 3, 1, 2)
    y, nn = torch.arange(len(x)) % 2, torch.nn

    def fit() -> None:
        layers = []
        for before, maps in (3, 20), (20, 28):
            layers += [nn.Conv2d(before, maps, 3, padding=1, bias=False)]
            layers += [nn.BatchNorm2d(maps), nn.MaxPool2d(2), nn.ReLU()]
        model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(28 * 12 * 12, 2))
        model.to(memory_format=torch.channels_last)
        optimiser = torch.optim.Adam(model.parameters(), fused=True)
        for batch in torch.randint(len(x), (steps, 24)):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
            optimiser.step()

    return fit


if __name__ == "__main__":
    if sys.argv[1] == "inputs":
        write_inputs(sys.argv[2:])
    else:
        work = globals()[sys.argv[1]](int(sys.argv[2]))
        first = timeit.timeit(work, number=1)
        finished = time.time()
        again = timeit.repeat(work, number=1, repeat=1 if first > 1 else 5)
        print(json.dumps({"finished": finished, "call": min(first, *again)}))
