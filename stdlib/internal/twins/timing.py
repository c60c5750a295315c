"""Time PyTorch on one case of the benchmark's suite "train"."""

import ctypes
import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from twins import GAN, Normed, Spec, Twin, build

Work = Callable[[], object]
Prepare = Callable[[Callable[..., Tensor]], Callable[..., Tensor]]


def training(twin: Twin, images: Tensor, prepare: Prepare) -> Work:
    spec = twin.spec
    targets = torch.rand(spec.batch, device=images.device)
    if spec.classes:
        targets = torch.randint(spec.classes, (spec.batch,), device=images.device)
    # The fused optimisers are the quickest.
    updates = [
        (prepare(u.loss), u.optimiser(u.groups, fused=True), u.parameters(), u.repeats)
        for u in twin.updates()
    ]
    for _, optimiser, _, _ in updates:
        for group in optimiser.param_groups:
            if "capturable" in group:  # in a CUDA graph
                group["capturable"] = images.is_cuda
    weights = [p.detach() for p in twin.parameters()]
    averages = [p.clone() for p in weights] if twin.averaging else []

    def step() -> None:
        for loss, optimiser, parameters, repeats in updates:
            if len(updates) > 1:  # spare the gradients of the other network
                twin.requires_grad_(False)
                for p in parameters:
                    p.requires_grad_()
            for _ in range(repeats):
                loss(images, targets).backward(inputs=parameters)
                optimiser.step()
                optimiser.zero_grad()
        if averages:
            torch._foreach_lerp_(averages, weights, 1 - twin.averaging)

    return step


def inference(twin: Twin, images: Tensor, prepare: Prepare) -> Work:
    for layer in twin.layers.values():
        if isinstance(layer, Normed):
            layer.freeze()
    forward, inputs = prepare(twin.eval().requires_grad_(False)), twin.inputs(images)

    def step() -> None:
        with torch.inference_mode():
            forward(inputs)

    return step


def seconds(do: Work, to_beat: float) -> float:
    """As timeSteadily in Go, but giving up on what is plainly slower than to_beat."""
    do()
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.5:
        start = time.perf_counter()
        do()
        times.append(time.perf_counter() - start)
        if sum(times) > 0.5 and min(times) > 1.2 * to_beat > 0:
            break
    return statistics.median_low(times)


def answer(question: dict[str, Any]) -> dict[str, Any]:
    torch.set_num_threads(question["cores"])
    torch.manual_seed(0)
    # conda-forge's PyTorch does not link compiled kernels to the library that they call.
    for library in Path(sys.prefix, "lib").glob("libsleef.so"):
        ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
    spec = Spec(**question["spec"])
    layout = getattr(torch, question["format"])
    twin = build(spec).to(memory_format=layout)
    if isinstance(twin, GAN):
        twin.format = layout
    note = question["format"]
    if spec.model == "WGANGP" and question["compile"] and not question["inference"]:
        twin.penalty = torch.compiler.disable(twin.penalty)
        note += "; penalty left eager, as compile has no second derivatives"
    shape = (spec.batch, spec.channels, spec.size, spec.size)
    images = (torch.randint(256, shape) / 255).contiguous(memory_format=layout)

    def prepare(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
        if question["compile"]:
            function = torch.compile(function, dynamic=False)

        def call(*arguments: Tensor) -> Tensor:
            with torch.autocast("cpu", torch.bfloat16, question["bfloat16"]):
                return function(*arguments)

        return call

    step = (inference if question["inference"] else training)(twin, images, prepare)
    taken = seconds(step, question["to_beat"])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return {"seconds": taken, "bytes": peak * unit, "note": note}


if __name__ == "__main__":
    asked = json.loads(Path(sys.argv[1]).read_text())
    Path(sys.argv[2]).write_text(json.dumps(answer(asked)))
