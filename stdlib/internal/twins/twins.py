"""The networks of stdlib/models in PyTorch, written from the papers' methods.

Images are batch x channels x height x width, from 0 to 1. Each layer has the name
that it has in Go, so that both sides can be given the same weights.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn, optim
from torch.nn import functional as F

Layer = Callable[[Tensor], Tensor]


@dataclass
class Spec:
    """As twins.Spec in Go."""

    model: str
    size: int
    channels: int
    batch: int
    width: int = 0
    depth: int = 0
    latent: int = 0
    components: int = 0
    classes: int = 0
    regression: bool = False
    filters: tuple[int, ...] = ()
    kernels: tuple[int, ...] = ()
    pools: tuple[int, ...] = ()  # the layers that pool, counted from 1


class Noise:
    """Where the networks get their random numbers."""

    def dropout(self, x: Tensor, _layer: str) -> Tensor:
        return F.dropout(x, 0.5)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape)


@dataclass
class Update:
    """One loss, and the optimiser that lowers it so many times in a step."""

    loss: Callable[[Tensor, Tensor], Tensor]
    optimiser: Callable[..., optim.Optimizer]
    groups: list[dict[str, Any]]
    repeats: int = 1

    def parameters(self) -> list[Tensor]:
        return [p for group in self.groups for p in group["params"]]


class Twin(nn.Module):  # type: ignore[misc]  # mypy runs without torch
    averaging = 0.0

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec, self.noise = spec, Noise()
        self.layers: dict[str, Any] = {}

    def add(self, name: str, layer: Any) -> Any:
        self.add_module("_" + name.replace("/", "_"), layer)
        self.layers[name] = layer
        return layer

    def under(self, prefix: str) -> list[Tensor]:
        chosen = [v for name, v in self.layers.items() if name.startswith(prefix)]
        return [p for layer in chosen for p in layer.parameters()]

    def decaying(self, decayed: list[Tensor], rate: float) -> list[dict[str, Any]]:
        rest = [p for p in self.parameters() if all(p is not q for q in decayed)]
        return [{"params": decayed, "weight_decay": rate}, {"params": rest}]

    def updates(self) -> list[Update]:
        raise NotImplementedError

    def inputs(self, images: Tensor) -> Tensor:
        """What forward, which is inference, takes for a batch."""
        return images


def flatten(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).flatten(1)


def chain(layers: list[Layer], x: Tensor) -> Tensor:
    for layer in layers:
        x = layer(x)
    return x


def adam(rate: float, *betas: float) -> Callable[..., optim.Optimizer]:
    return lambda groups, **how: optim.Adam(groups, rate, betas, **how)


def sgd(rate: float) -> Callable[..., optim.Optimizer]:
    return lambda groups, **how: optim.SGD(groups, rate, momentum=0.9, **how)


class Normed(nn.Module):  # type: ignore[misc]  # mypy runs without torch
    """A weight-normalised layer, which applies an operation of torch.nn.functional."""

    def __init__(
        self, operation: Callable[..., Tensor], *shape: int, **settings: Any
    ) -> None:
        super().__init__()
        self.operation, self.settings = operation, settings
        self.axis, self.frozen = int(operation is F.conv_transpose2d), False
        gains = [n if axis == self.axis else 1 for axis, n in enumerate(shape)]
        self.weight = nn.Parameter(0.05 * torch.randn(shape))
        self.gain = nn.Parameter(torch.ones(gains))
        self.bias = nn.Parameter(torch.zeros(shape[self.axis]))

    def normalised(self) -> Tensor:
        others = [axis for axis in range(self.weight.dim()) if axis != self.axis]
        norm = torch.linalg.vector_norm(self.weight, dim=others, keepdim=True)
        return self.weight * (self.gain / norm)

    def freeze(self) -> None:
        """Normalise once and for all, for inference."""
        self.weight, self.frozen = nn.Parameter(self.normalised().detach()), True

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight if self.frozen else self.normalised()
        return self.operation(x, weight, self.bias, **self.settings)


def celu(x: Tensor) -> Tensor:
    return F.elu(torch.cat([x, -x], 1))


def mixture_loss(output: Tensor, x: Tensor) -> Tensor:
    """The negative log likelihood of x, from -1 to 1, summed (Salimans et al. 2017)."""
    count = output.shape[1] // 10
    logits = output[:, :count]
    means, scales, couplings = output[:, count:].unflatten(1, (3, 3, count)).unbind(2)
    scales, x = scales.clamp(min=-7), x.unsqueeze(2)
    red, green, blue = means.unbind(1)
    c0, c1, c2 = couplings.tanh().unbind(1)
    means = torch.stack(
        [red, green + c0 * x[:, 0], blue + c1 * x[:, 0] + c2 * x[:, 1]], 1
    )
    inverse = (-scales).exp()
    u = (x - means) * inverse
    above, below = u + inverse / 255, u - inverse / 255
    mass = above.sigmoid() - below.sigmoid()
    density = u - scales - 2 * F.softplus(u) - math.log(127.5)
    inner = torch.where(mass > 1e-5, mass.clamp(min=1e-12).log(), density)
    upper = torch.where(x > 0.999, -F.softplus(below), inner)
    masses = torch.where(x < -0.999, -F.softplus(-above), upper)
    return -(masses.sum(1) + logits.log_softmax(1)).logsumexp(1).sum()


class PixelVAE(Twin):
    averaging = 0.9995

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        maps, depth = spec.width, spec.depth
        sizes = [3, maps, 2 * maps, 4 * maps]
        self.encoder = [
            self.add(
                f"encoder/conv{i}", Normed(F.conv2d, n, m, 4, 4, stride=2, padding=1)
            )
            for i, (m, n) in enumerate(pairwise(sizes), 1)
        ]
        flat = 4 * maps * (spec.size // 8) ** 2
        self.dense = self.add("encoder/dense", Normed(F.linear, 8 * maps, flat))
        self.mean = self.add("encoder/mean", Normed(F.linear, spec.latent, 8 * maps))
        self.sd = self.add("encoder/sd", Normed(F.linear, spec.latent, 8 * maps))
        self.first_u = self.shifted("above/first", 4, maps, (2, 3))
        self.first_ul = self.shifted("before/first", 4, maps, (1, 3))
        self.first_left = self.shifted("before/left", 4, maps, (2, 1))
        self.stages = [
            [self.pair(stage, unit) for unit in range(depth + (stage > 3))]
            for stage in range(6)
        ]
        self.halvings = [
            (
                self.shifted(f"above/halve{i}", maps, maps, (2, 3), 2),
                self.shifted(f"before/halve{i}", maps, maps, (2, 2), 2),
            )
            for i in (1, 2)
        ]
        self.doublings = [
            [
                self.add(name, Normed(F.conv_transpose2d, maps, maps, 2, n, stride=2))
                for name, n in ((f"above/double{i}", 3), (f"before/double{i}", 2))
            ]
            for i in (1, 2)
        ]
        self.head = self.shifted("mixture", maps, 10 * spec.components, (1, 1))

    def shifted(
        self, name: str, m: int, n: int, kernel: tuple[int, int], stride: int = 1
    ) -> Layer:
        """Padding all round and cropping spares a copy of the input."""
        padding = (kernel[0] - 1, kernel[1] // 2)
        layer = Normed(F.conv2d, n, m, *kernel, stride=stride, padding=padding)
        self.add(name, layer)
        return lambda x: layer(x)[..., : x.shape[2] // stride, : x.shape[3] // stride]

    def pair(self, stage: int, unit: int) -> list[Callable[..., Tensor]]:
        name, second = f"stage{stage + 1}/unit{unit + 1}", int(stage > 2)
        return [
            self.gated("above/" + name, (2, 3), second),
            self.gated("before/" + name, (2, 2), second + 1),
        ]

    def gated(
        self, name: str, kernel: tuple[int, int], sides: int
    ) -> Callable[..., Tensor]:
        maps = self.spec.width
        first = self.shifted(name + "/conv1", 2 * maps, maps, kernel)
        second = self.shifted(name + "/conv2", 2 * maps, 2 * maps, kernel)
        if sides:
            across = self.shifted(name + "/side", 2 * maps * sides, maps, (1, 1))
        project = self.add(
            name + "/condition", nn.Linear(self.spec.latent, 2 * maps, False)
        )

        def unit(x: Tensor, side: Tensor | None, z: Tensor) -> Tensor:
            y = first(celu(x))
            if side is not None:
                y = y + across(celu(side))
            y = celu(y)
            if self.training:
                y = self.noise.dropout(y, name)
            return x + F.glu(second(y) + project(z)[..., None, None], 1)

        return unit

    def decode(self, x: Tensor, z: Tensor) -> Tensor:
        x = F.pad(x, (0, 0, 0, 0, 0, 1), value=1)
        down, right = (0, 0, 1, -1), (1, -1, 0, 0)
        us = [F.pad(self.first_u(x), down)]
        uls = [F.pad(self.first_ul(x), down) + F.pad(self.first_left(x), right)]
        for stage in range(3):
            for unit_u, unit_ul in self.stages[stage]:
                us.append(unit_u(us[-1], None, z))
                uls.append(unit_ul(uls[-1], us[-1], z))
            if stage < 2:
                us.append(self.halvings[stage][0](us[-1]))
                uls.append(self.halvings[stage][1](uls[-1]))
        u, ul = us.pop(), uls.pop()
        for stage in range(3):
            for unit_u, unit_ul in self.stages[3 + stage]:
                u = unit_u(u, us.pop(), z)
                ul = unit_ul(ul, torch.cat([u, uls.pop()], 1), z)
            if stage < 2:
                u = self.doublings[stage][0](u)[..., 1:]
                ul = self.doublings[stage][1](ul)
        return self.head(F.elu(ul))

    def forward(self, images: Tensor, _targets: Tensor | None = None) -> Tensor:
        x = hidden = 2 * images - 1
        for layer in self.encoder:
            hidden = F.leaky_relu(layer(hidden), 0.1, True)
        hidden = F.leaky_relu(self.dense(flatten(hidden)), 0.1)
        z = self.mean(hidden)
        if self.training:
            sd = self.sd(hidden).sigmoid().clamp(min=0.01)
            z = z + sd * self.noise.normal(*z.shape)
        return mixture_loss(self.decode(x, z).to(x.dtype), x)

    def updates(self) -> list[Update]:
        groups = [{"params": self.under("")}]
        return [Update(self.forward, adam(1e-3, 0.95, 0.9995), groups)]


class Supervised(Twin):
    def loss(self, images: Tensor, targets: Tensor) -> Tensor:
        if not self.spec.regression:
            return F.cross_entropy(self(images), targets)
        return F.mse_loss(self(images)[:, 0], targets)


class ResNet(Supervised):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        maps = spec.width

        def conv(name: str, inputs: int = maps) -> list[Layer]:
            return [self.add(name, nn.Conv2d(inputs, maps, 3, padding=1, bias=False))]

        def norm(name: str) -> list[Layer]:
            return [self.add(name, nn.BatchNorm2d(maps, 1e-3)), torch.relu_]

        self.stem = conv("stem/conv", spec.channels) + norm("stem/norm")
        self.units = []
        for index in range(3 * spec.depth):
            name = f"stage{index // spec.depth + 1}/unit{index % spec.depth + 1}/"
            unit = (norm(name + "norm1") if index else []) + conv(name + "conv1")
            self.units.append(unit + norm(name + "norm2") + conv(name + "conv2"))
        self.head = norm("head/norm") if spec.classes else [torch.relu]
        self.code = self.add("code", nn.Linear(maps, spec.latent))
        self.output = self.add("output", nn.Linear(spec.latent, spec.classes or 1))

    def forward(self, images: Tensor) -> Tensor:
        x = chain(self.stem, 255 * images)
        for unit in self.units:
            x = x + chain(unit, x)
        return self.output(self.code(chain(self.head, x).mean((2, 3))))

    def updates(self) -> list[Update]:
        layers = [v for name, v in self.layers.items() if "norm" not in name]
        decayed = [p for layer in layers for p in layer.parameters()]
        rate, decay = (1e-3, 2e-4) if self.spec.classes else (1e-4, 1e-6)
        return [Update(self.loss, sgd(rate), self.decaying(decayed, decay))]


class CNN(Supervised):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.register_buffer("centre", torch.full((spec.channels, 1, 1), 0.5))
        self.blocks: list[Layer] = []
        m, size = spec.channels, spec.size
        for i, (n, k) in enumerate(zip(spec.filters, spec.kernels, strict=True), 1):
            self.blocks += [
                self.add(f"conv{i}", nn.Conv2d(m, n, k, padding=k // 2, bias=False)),
                self.add(f"norm{i}", nn.BatchNorm2d(n)),
                torch.relu_,
            ]
            if i in spec.pools:
                self.blocks.append(nn.MaxPool2d(2))
                size //= 2
            m = n
        self.output = self.add("output", nn.Linear(m * size**2, spec.classes or 1))

    def forward(self, images: Tensor) -> Tensor:
        return self.output(flatten(chain(self.blocks, images - self.centre)))

    def updates(self) -> list[Update]:
        decayed = [p for p in self.parameters() if p.dim() > 1]
        return [Update(self.loss, sgd(3e-3), self.decaying(decayed, 1e-4))]


class Autoencoder(Twin):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.encoder: list[Layer] = []
        self.decoder: list[Layer] = []
        sizes = [spec.channels, *spec.filters]
        for i, (m, n) in enumerate(pairwise(sizes), 1):
            forth = [self.add(f"conv{i}", nn.Conv2d(m, n, 3, padding=1)), torch.relu_]
            back = [self.add(f"mirror{i}", nn.Conv2d(n, m, 3, padding=1))]
            back.append(torch.relu_ if i > 1 else torch.sigmoid)
            if i < len(spec.filters):
                forth.append(nn.MaxPool2d(2))
                back.insert(0, nn.Upsample(scale_factor=2))
            self.encoder, self.decoder = self.encoder + forth, back + self.decoder

    def forward(self, images: Tensor) -> Tensor:
        return chain(self.decoder, chain(self.encoder, images))

    def loss(self, images: Tensor, _targets: Tensor) -> Tensor:
        return F.l1_loss(self(images), images)

    def updates(self) -> list[Update]:
        return [Update(self.loss, adam(1e-3, 0.9, 0.999), [{"params": self.under("")}])]


class GAN(Twin):
    """The layers that DCGAN and WGAN-GP share."""

    def __init__(self, spec: Spec, judge: str, normalised: bool) -> None:
        super().__init__(spec)
        self.format = torch.contiguous_format
        self.side = spec.size >> spec.depth
        sizes = [spec.channels] + [spec.width << i for i in range(spec.depth)]
        flat = sizes[-1] * self.side**2
        self.project = [
            self.add("generator/dense", nn.Linear(spec.latent, flat, False)),
            self.add("generator/norm0", nn.BatchNorm1d(flat)),
            torch.relu_,
        ]
        self.generator: list[Layer] = []
        self.judge: list[Layer] = []
        for i in range(1, spec.depth + 1):
            m, n, last = sizes[-i], sizes[-i - 1], i == spec.depth
            layer = nn.ConvTranspose2d(m, n, 5, 2, 2, 1, bias=last)
            self.generator.append(self.add(f"generator/conv{i}", layer))
            if not last:
                norm = self.add(f"generator/norm{i}", nn.BatchNorm2d(n))
                self.generator += [norm, torch.relu_]
            m, n, plain = sizes[i - 1], sizes[i], i == 1 or not normalised
            layer = nn.Conv2d(m, n, 5, 2, 2, bias=plain)
            self.judge.append(self.add(f"{judge}/conv{i}", layer))
            if not plain:
                self.judge.append(self.add(f"{judge}/norm{i}", nn.BatchNorm2d(n)))
            self.judge.append(nn.LeakyReLU(0.2, True))
        self.judge += [flatten, self.add(f"{judge}/score", nn.Linear(flat, 1))]

    def forward(self, z: Tensor) -> Tensor:
        x = chain(self.project, z).view(len(z), self.side, self.side, -1)
        x = x.permute(0, 3, 1, 2).contiguous(memory_format=self.format)
        return chain(self.generator, x).tanh()

    def fakes(self, images: Tensor) -> Tensor:
        return self(self.inputs(images))

    def score(self, x: Tensor) -> Tensor:
        return chain(self.judge, x)


class DCGAN(GAN):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, "discriminator", normalised=True)

    def inputs(self, images: Tensor) -> Tensor:
        return 2 * self.noise.uniform(len(images), self.spec.latent) - 1

    def discriminator_loss(self, images: Tensor, _targets: Tensor) -> Tensor:
        with torch.no_grad():
            fakes = self.fakes(images)
        real, fake = self.score(2 * images - 1), self.score(fakes)
        return F.softplus(-real).mean() + F.softplus(fake).mean()

    def generator_loss(self, images: Tensor, _targets: Tensor) -> Tensor:
        return F.softplus(-self.score(self.fakes(images))).mean()

    def updates(self) -> list[Update]:
        return [
            Update(
                loss,
                adam(2e-4, 0.5, 0.999),
                [{"params": self.under(name), "weight_decay": 1e-5}],
            )
            for name, loss in (
                ("discriminator", self.discriminator_loss),
                ("generator", self.generator_loss),
            )
        ]


class WGANGP(GAN):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, "critic", normalised=False)

    def inputs(self, images: Tensor) -> Tensor:
        return self.noise.normal(len(images), self.spec.latent)

    def penalty(self, real: Tensor, fakes: Tensor) -> Tensor:
        share = self.noise.uniform(len(real), 1, 1, 1)
        mixed = (fakes + share * (real - fakes)).requires_grad_()
        total = self.score(mixed).sum()
        (slope,) = torch.autograd.grad(total, mixed, create_graph=True)
        return (torch.linalg.vector_norm(slope, dim=(1, 2, 3)) - 1).square().mean()

    def critic_loss(self, images: Tensor, _targets: Tensor) -> Tensor:
        with torch.no_grad():
            real, fakes = 2 * images - 1, self.fakes(images)
        of_real, of_fakes = self.score(torch.cat([real, fakes])).chunk(2)
        return of_fakes.mean() - of_real.mean() + 10 * self.penalty(real, fakes)

    def generator_loss(self, images: Tensor, _targets: Tensor) -> Tensor:
        return -self.score(self.fakes(images)).mean()

    def updates(self) -> list[Update]:
        optimiser = adam(1e-4, 0.0, 0.9)
        return [
            Update(self.critic_loss, optimiser, [{"params": self.under("critic")}], 5),
            Update(self.generator_loss, optimiser, [{"params": self.under("gen")}]),
        ]


class ImageNet(Twin):
    """Inference at 224 pixels as in torchvision, which needs an older PyTorch."""

    def __init__(self, spec: Spec, *layers: Any) -> None:
        super().__init__(spec)
        self.body = nn.Sequential(*layers)
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("sd", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        return self.body((images - self.mean) / self.sd)


def normed_conv(m: int, n: int, kernel: int, stride: int) -> Any:
    conv = nn.Conv2d(m, n, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(n))


class BasicBlock(nn.Module):  # type: ignore[misc]  # mypy runs without torch
    def __init__(self, m: int, n: int) -> None:
        super().__init__()
        self.first, self.second = normed_conv(m, n, 3, n // m), normed_conv(n, n, 3, 1)
        self.skip = normed_conv(m, n, 1, 2) if n > m else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(self.skip(x)).relu_()


class ResNet18(ImageNet):
    def __init__(self, spec: Spec) -> None:
        stem = [normed_conv(3, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)]
        maps = [64, 64, 64, 128, 128, 256, 256, 512, 512]
        blocks = [BasicBlock(m, n) for m, n in pairwise(maps)]
        head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)]
        super().__init__(spec, *stem, *blocks, *head)


def classifier(inputs: int) -> list[Any]:
    hidden = [nn.Linear(inputs, 4096), nn.ReLU(True), nn.Linear(4096, 4096)]
    return [nn.Flatten(), *hidden, nn.ReLU(True), nn.Linear(4096, 1000)]


class AlexNet(ImageNet):
    def __init__(self, spec: Spec) -> None:
        layers = [nn.Conv2d(3, 64, 11, 4, 2), nn.ReLU(True), nn.MaxPool2d(3, 2)]
        layers += [nn.Conv2d(64, 192, 5, 1, 2), nn.ReLU(True), nn.MaxPool2d(3, 2)]
        for m, n in pairwise([192, 384, 256, 256]):
            layers += [nn.Conv2d(m, n, 3, 1, 1), nn.ReLU(True)]
        super().__init__(spec, *layers, nn.MaxPool2d(3, 2), *classifier(256 * 36))


class VGG16(ImageNet):
    def __init__(self, spec: Spec) -> None:
        layers, m = [], 3
        for n, count in (64, 2), (128, 2), (256, 3), (512, 3), (512, 3):
            for _ in range(count):
                layers += [nn.Conv2d(m, n, 3, 1, 1), nn.ReLU(True)]
                m = n
            layers.append(nn.MaxPool2d(2))
        super().__init__(spec, *layers, *classifier(512 * 49))


def build(spec: Spec) -> Twin:
    kinds: list[Callable[[Spec], Twin]] = [
        PixelVAE,
        ResNet,
        CNN,
        Autoencoder,
        DCGAN,
        WGANGP,
        ResNet18,
        AlexNet,
        VGG16,
    ]
    return {kind.__name__: kind for kind in kinds}[spec.model](spec)
