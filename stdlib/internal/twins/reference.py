"""Write PyTorch's losses, gradients and steps, in float64, for stdlib/models.

    python reference.py > ../../models/testdata/pytorch.jsonl

Weights, images and noise come from formulas that the tests share. Each array is
stored as its norm and its products with a few vectors of random signs.
"""

import json
import math
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.overrides import TorchFunctionMode
from twins import GAN, Noise, Spec, Twin, build

Words = NDArray[Any]  # of 32 bits
PROBES = 3
MARGIN = 1e-5
STEPS = 3


def spec(model: str, size: int, batch: int, **more: Any) -> dict[str, Any]:
    return {"model": model, "size": size, "channels": 3, "batch": batch} | more


# Those of 16 or 32 pixels are wide enough for Winograd's method to pay.
SPECS = [
    spec("PixelVAE", 8, 3, width=5, depth=3, latent=4, components=3),
    spec("PixelVAE", 16, 2, width=32, depth=1, latent=10, components=12),
    spec("ResNet", 7, 3, width=5, depth=3, latent=10, classes=3),
    spec("ResNet", 16, 2, width=32, depth=1, latent=10, classes=2),
    spec("ResNet", 8, 4, width=6, depth=2, latent=4, regression=True),
    spec("Autoencoder", 6, 3, filters=[5, 3], channels=1),
    spec("Autoencoder", 16, 3, filters=[64, 32, 16, 16]),
    spec("CNN", 15, 5, filters=[4, 7, 5], kernels=[11, 3, 7], pools=[1, 3], classes=3),
    spec("CNN", 16, 4, filters=[32, 32, 16], kernels=[3, 5, 3], pools=[2], classes=2),
    spec("DCGAN", 6, 5, width=5, depth=1, latent=7),
    spec("DCGAN", 16, 6, width=32, depth=2, latent=100),
    spec("DCGAN", 64, 4, width=2, depth=5, latent=100),
    spec("WGANGP", 8, 5, width=3, depth=3, latent=6),
    spec("WGANGP", 32, 4, width=18, depth=3, latent=128, channels=1),
]


def draws(step: int, stream: int, *shape: int) -> Tensor:
    """The generator of nn.Graph.RandomUniform, with a seed of 0."""

    def mix(x: int) -> int:
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        return x ^ x >> 31

    key = mix((mix(step + 0x9E3779B97F4A7C15) + stream) % 2**64)
    x: Words = np.arange(math.prod(shape), dtype=np.uint32) + np.uint32(key % 2**32)
    x = (x ^ x >> 16) * np.uint32(0x21F0AAAD) ^ np.uint32(key >> 32)
    x = (x ^ x >> 15) * np.uint32(0x735A2D97)
    return torch.from_numpy(((x ^ x >> 15) >> 8) / 2**24).view(shape)


def pattern(name: str, *shape: int) -> Tensor:
    """Values from -1 to 1 that depend on a name alone, as in parity_test.go."""
    x: Words = np.arange(math.prod(shape), dtype=np.uint32) + zlib.crc32(name.encode())
    for _ in range(3):
        x = (x ^ x >> 16) * np.uint32(0x45D9F3B)
    return torch.from_numpy((x >> 8) / 2**23 - 1).view(shape)


class SharedNoise(Noise):
    """Go numbers its draws in order, and lays out one stream before the other."""

    def __init__(self, twin: Twin, update: int = 0) -> None:
        units = [name for name in twin.layers if name.endswith("/condition")]
        self.units = sorted(name.removesuffix("/condition") for name in units)
        self.update, self.drawn = update, 0

    def dropout(self, x: Tensor, layer: str) -> Tensor:
        count, maps, rows, columns = x.shape
        first = 1 + 2 * self.units.index(layer)
        halves = [
            draws(self.update, first + half, count, rows, columns, maps // 2)
            for half in (0, 1)
        ]
        return 2 * x * (torch.cat(halves, 3) >= 0.5).permute(0, 3, 1, 2)

    def uniform(self, *shape: int) -> Tensor:
        self.drawn += 1
        return draws(self.update, self.drawn - 1, *shape)

    def normal(self, *shape: int) -> Tensor:
        return torch.special.ndtri(self.uniform(*shape) + 2**-25)


class Kinks(TorchFunctionMode):  # type: ignore[misc]  # mypy runs without torch
    """Finds how near a pass comes to a place where rounding could switch a gradient."""

    nearest = math.inf

    def __torch_function__(
        self,
        function: Callable[..., Any],
        _types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        name, gaps = function.__name__, None
        if "relu" in name:
            gaps = args[0]
        elif name == "l1_loss":
            gaps = args[0] - args[1]
        elif "max_pool2d" in name:
            squares = args[0].unfold(2, 2, 2).unfold(3, 2, 2).flatten(4)
            first, second = squares.topk(2).values.unbind(4)
            gaps = (first - second)[first > 0]
        if gaps is not None:
            gaps = gaps.detach().abs()
            self.nearest = min(self.nearest, float(gaps.min() / gaps.mean()))
        return function(*args, **(kwargs or {}))


def as_in_go(array: Tensor) -> Tensor:
    """A view of weights or their gradient, with its axes in Go's order."""
    return array.permute((2, 3, 1, 0) if array.dim() == 4 else (1, 0)[-array.dim() :])


def arrays(twin: Twin) -> Iterator[tuple[str, Tensor]]:
    for name, layer in twin.layers.items():
        for kind, array in layer.state_dict(keep_vars=True).items():
            if kind == "weight" and array.dim() == 1:
                kind = "gain"
            kind = {"running_mean": "mean", "running_var": "variance"}.get(kind, kind)
            if array.is_floating_point():
                yield f"{name}.{kind}", array


def set_weights(twin: Twin, salt: int) -> None:
    for name, array in arrays(twin):
        view = as_in_go(array.detach())
        values = pattern(f"{salt} {name}", *view.shape)
        if name.endswith(".weight"):
            values *= math.sqrt(3 * view.shape[-1] / view.numel())
        else:
            values = values / 4 + name.endswith((".gain", ".variance"))
        view.copy_(values.float())


def digest(name: str, values: Tensor) -> list[float]:
    flat = values.detach().flatten()
    signs = [pattern(f"probe {i} {name}", len(flat)) >= 0 for i in range(PROBES)]
    numbers = [flat.norm()] + [torch.where(s, flat, -flat).sum() for s in signs]
    return [float(f"{float(number):.7g}") for number in numbers]


def train(twin: Twin, images: Tensor, targets: Tensor) -> dict[str, list[float]]:
    """How a few steps change the weights of each kind, such as gains, all together."""
    if twin.spec.model in ("PixelVAE", "WGANGP"):
        # Go shuffles the batch, and these models pair each image with its own noise.
        images = images[:1].expand_as(images)
    now = dict(sorted(arrays(twin)))
    start = {name: array.detach().clone() for name, array in now.items()}
    kept = dict(start)
    updates = [(u, u.optimiser(u.groups)) for u in twin.updates()]
    count = 0
    for step in range(1, STEPS + 1):
        for update, optimiser in updates:
            for _ in range(update.repeats):
                twin.noise, count = SharedNoise(twin, count), count + 1
                twin.zero_grad()
                update.loss(images, targets).backward(inputs=update.parameters())
                optimiser.step()
        share = (1 - twin.averaging) / (1 - twin.averaging**step)
        kept = {name: kept[name].lerp(now[name].detach(), share) for name in now}
    changes: dict[str, list[Tensor]] = {}
    for name in now:
        if name.startswith("critic") and name.endswith(".bias"):
            continue  # their gradients can cancel, and Adam magnifies the rounding
        change = as_in_go(kept[name] - start[name]).flatten()
        changes.setdefault(name[name.rindex(".") :], []).append(change)
    return {kind: digest(kind, torch.cat(parts)) for kind, parts in changes.items()}


def evaluate(settings: dict[str, Any], salt: int) -> dict[str, Any] | None:
    s = Spec(**settings)
    twin = build(s)
    set_weights(twin, salt)
    pixels = pattern(f"{salt} images", s.batch, s.size, s.size, s.channels)
    images = (140 * pixels + 128).floor().clamp(0, 255).permute(0, 3, 1, 2) / 255
    targets = pattern("targets", s.batch)
    if s.classes:
        targets = torch.arange(s.batch) % s.classes

    gan = isinstance(twin, GAN)
    output = twin.eval()(pattern("latents", s.batch, s.latent) if gan else images)
    output = (output + 1) / 2 if gan else output
    output = output.permute(0, 2, 3, 1) if output.dim() == 4 else output

    objectives = []
    for update in twin.train().updates():
        twin.noise = SharedNoise(twin)
        with Kinks() as kinks:
            loss = update.loss(images, targets)
        if kinks.nearest < MARGIN:
            return None
        twin.zero_grad()
        loss.backward(inputs=update.parameters())
        gradients = {
            name: digest(name, as_in_go(array.grad))
            for name, array in arrays(twin)
            if array.grad is not None
        }
        objectives.append({"loss": float(loss.detach()), "gradients": gradients})
    set_weights(twin, salt)  # the running statistics have moved
    return {
        "spec": settings,
        "salt": salt,
        "output": digest("output", output),
        "objectives": objectives,
        "changes": train(twin, images, targets) if s.size < 16 else {},
    }


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    for settings in SPECS:
        # A gradient is comparable only away from kinks, so take the first such weights.
        found = next(filter(None, (evaluate(settings, salt) for salt in range(9999))))
        print(json.dumps(found, separators=(",", ":")), flush=True)
