"""Write to reference.json what PyTorch, in float64, makes of the cases in pytorch_test.go.

Run it in this folder: python reference.py
"""

import json
import math
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

Weights = dict[str, Tensor]
STEPS = 6


def wave(name: str, *shape: int) -> Tensor:
    """Values that depend on a name, and that the Go tests can make too."""
    i = torch.arange(math.prod(shape), dtype=torch.float64)
    values = torch.sin(sum(name.encode()) + 1.7 * i + 0.1 * i * i)
    return values.float().double().reshape(shape)


def first(x: Tensor) -> Tensor:
    return x.permute(0, 3, 1, 2)


def last(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1)


def conv(x: Tensor, w: Tensor, padding: tuple[int, ...], stride: int = 1) -> Tensor:
    """The padding is left, right, top and bottom."""
    padded = functional.pad(first(x), padding)
    return last(functional.conv2d(padded, w.permute(3, 2, 0, 1), stride=stride))


def normed(name: str, x: Tensor, rows: int, columns: int, maps: int) -> Tensor:
    """A weight-normalised convolution that looks up."""
    v = wave(name + ".weight", rows, columns, x.shape[-1], maps)
    w = v * wave(name + ".gain", maps) / v.square().sum((0, 1, 2)).sqrt()
    padding = (columns // 2, columns // 2, rows - 1, 0)
    return conv(x, w, padding) + wave(name + ".bias", maps)


def gated(x: Tensor) -> Tensor:
    def celu(t: Tensor) -> Tensor:
        return functional.elu(torch.cat([t, -t], -1))

    y = normed("l/conv1", celu(x), 2, 3, 3)
    y = y + normed("l/side", celu(wave("side", 2, 5, 6, 2)), 1, 1, 3)
    offset = wave("z", 2, 4) @ wave("l/condition.weight", 4, 6)
    p, q = (normed("l/conv2", celu(y), 2, 3, 6) + offset[:, None, None]).chunk(2, -1)
    return x + p * torch.sigmoid(q)


def mixture(parameters: Tensor, x: Tensor) -> Tensor:
    logits, *blocks = parameters.chunk(10, -1)
    red, green, blue = x.chunk(3, -1)
    c0, c1, c2 = (torch.tanh(block) for block in blocks[2::3])
    means = [blocks[0], blocks[3] + c0 * red, blocks[6] + c1 * red + c2 * green]
    joint = torch.log_softmax(logits, -1)
    for value, mean, raw in zip((red, green, blue), means, blocks[1::3], strict=True):
        log_scale = raw.clamp(min=-7)
        u, half = (value - mean) / log_scale.exp(), 1 / (255 * log_scale.exp())
        mass = torch.sigmoid(u + half) - torch.sigmoid(u - half)
        density = u - log_scale - 2 * functional.softplus(u) - math.log(127.5)
        inner = torch.where(mass > 1e-5, mass.log(), density)
        inner = torch.where(value > 0.999, functional.logsigmoid(half - u), inner)
        inner = torch.where(value < -0.999, functional.logsigmoid(u + half), inner)
        joint = joint + inner
    return torch.logsumexp(joint, -1)


def values() -> Weights:
    x, bias = wave("x", 2, 5, 6, 3), wave("l.bias", 2)
    a, b = wave("a", 4, 3), wave("b", 4, 3)
    levels = ((150 * x + 128).floor().clamp(0, 255)) / 127.5 - 1
    spread = functional.conv_transpose2d(
        first(x), wave("l.weight", 5, 5, 2, 3).permute(3, 2, 0, 1), bias, 2, 2, 1
    )
    doubled = functional.conv_transpose2d(
        first(x), wave("l.weight", 2, 3, 2, 3).permute(3, 2, 0, 1), bias, 2
    )
    large = last(functional.interpolate(first(x), scale_factor=2))
    return {
        "strided": conv(x, wave("l.weight", 5, 5, 3, 2), (2, 2, 2, 2), 2) + bias,
        "padded": conv(x, wave("l.weight", 2, 3, 3, 2), (0, 3, 2, -1)) + bias,
        "down right": conv(x, wave("l.weight", 2, 2, 3, 2), (1, 0, 1, 0), 2) + bias,
        "transposed": last(spread)[:1],
        "transposed down": last(doubled)[:1, :, 1:],
        "upsampled": conv(large, wave("l.weight", 3, 4, 3, 2), (1, 2, 1, 1))[:1],
        "max pool": last(functional.max_pool2d(first(x), 3, 2, 1)),
        "mean pool": last(functional.avg_pool2d(first(x), 2)),
        "gated": gated(x),
        "mixture": mixture(4 * wave("p", 2, 5, 6, 30) - 4 * wave("q", 30) ** 2, levels),
        "cross-entropy": functional.cross_entropy(30 * a, b.softmax(-1)),
        "squared": functional.mse_loss(a, b),
        "absolute": functional.l1_loss(a, b),
        "discriminator": -(functional.logsigmoid(a) + functional.logsigmoid(-b)).mean(),
        "generator": -functional.logsigmoid(b).mean(),
    }


def classify(w: Weights, x: Tensor) -> Tensor:
    y = first(conv(x, w["conv.weight"], (1, 1, 1, 1)))
    y = functional.batch_norm(
        y, w["norm.mean"], w["norm.variance"], w["norm.gain"], w["norm.bias"], True
    )
    y = last(functional.max_pool2d(y.relu(), 2)).flatten(1)
    logits = y @ w["out.weight"] + w["out.bias"]
    return functional.cross_entropy(logits, torch.tensor([0, 1, 1, 0, 1]))


def penalty(w: Weights, x: Tensor) -> Tensor:
    x = x.clone().requires_grad_()
    y = functional.leaky_relu(conv(x, w["conv.weight"], (1, 1, 1, 1), 2), 0.2)
    (slope,) = torch.autograd.grad(
        (y.flatten(1) @ w["out.weight"]).sum(), x, create_graph=True
    )
    return (slope.flatten(1).square().sum(1).sqrt() - 1).square().mean()


def train(
    optimise: Callable[[list[Tensor]], torch.optim.Optimizer],
    schedule: Callable[[int], float] = lambda _: 1,
    loss: Callable[[Weights, Tensor], Tensor] = classify,
    clip: float = math.inf,
    average: float = 0,
) -> Tensor:
    """Return the weights after some steps, in order of name."""
    shapes = {"conv.weight": (3, 3, 1, 2), "out.weight": (8, 2), "out.bias": (2,)}
    shapes |= {"norm.gain": (2,), "norm.bias": (2,)}
    learned = {n: wave(n, *shape).requires_grad_() for n, shape in shapes.items()}
    w = learned | {n: wave(n, 2) for n in ("norm.mean", "norm.variance")}
    optimiser = optimise(list(learned.values()))
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimiser, schedule)
    path = []
    for _ in range(STEPS):
        optimiser.zero_grad()
        torch.autograd.backward(loss(w, wave("x", 5, 4, 4, 1)))
        torch.nn.utils.clip_grad_norm_(learned.values(), clip)
        optimiser.step()
        scheduler.step()
        path.append({name: value.detach().clone() for name, value in w.items()})
    shares = [average**age for age in reversed(range(STEPS))]
    for name in w:
        terms = [share * old[name] for share, old in zip(shares, path, strict=True)]
        w[name] = torch.stack(terms).sum(0) / sum(shares)
    return torch.cat([w[name].flatten() for name in sorted(w)])


def trained() -> Weights:
    sgd, adam = torch.optim.SGD, torch.optim.Adam
    return {
        "SGD": train(lambda w: sgd(w, 0.1, 0.9, weight_decay=0.05), lambda t: 0.9**t),
        "clipped": train(lambda w: sgd(w, 0.1), lambda t: 0.5 ** (t // 2), clip=0.7),
        "Adam": train(lambda w: adam(w, 0.05)),
        "averaged": train(lambda w: adam(w, 0.05, (0.0, 0.9), 0.01), average=0.7),
        "cosine": train(
            lambda w: adam(w, 0.05),
            lambda t: min((t + 1) / 3, 1) * (1 + math.cos(math.pi * t / 8)) / 2,
        ),
        "penalty": train(lambda w: sgd(w, 0.02), loss=penalty),
    }


lines = [
    f"{json.dumps(name)}: {[float(f'{v:.7g}') for v in result.flatten().tolist()]}"
    for name, result in (values() | trained()).items()
]
Path("reference.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
