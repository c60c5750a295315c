"""Time PyTorch on one case of the benchmark's suite "gpu"."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from timing import Work, training
from torch import Tensor
from twins import GAN, Noise, Spec, build

DEVICE = "cuda"


class CardNoise(Noise):
    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, device=DEVICE)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, device=DEVICE)


def seconds(do: Work, least: float) -> float:
    """The median time of a call, waiting for the card only after every fifth."""
    times: list[float] = []
    while len(times) < 3 or 5 * sum(times) < least:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(5):
            do()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / 5)
    return statistics.median_low(times)


def captured(step: Work) -> Work:
    """The whole step as one CUDA graph, with its optimisers."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()
    return lambda: graph.replay()


def peak(bfloat16: bool) -> float:
    """The operations in a second of a large product of matrices."""
    kind, side = torch.bfloat16 if bfloat16 else torch.float32, 8192
    a = torch.randn(side, side, device=DEVICE, dtype=kind)
    return 2 * side**3 / seconds(lambda: a @ a.T, 0.1)


def answer(question: dict[str, Any]) -> dict[str, Any]:
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")  # TF32, as its convolutions have
    spec, layout = Spec(**question["spec"]), torch.channels_last
    twin, note = build(spec), "channels_last"
    twin.noise = CardNoise()
    if isinstance(twin, GAN):
        twin.format = layout
    if spec.model == "WGANGP" and question["compile"]:
        twin.penalty = torch.compiler.disable(twin.penalty)
        note += "; penalty not compiled, but in the graph"
    shape = (spec.batch, spec.channels, spec.size, spec.size)
    images = (torch.randint(256, shape) / 255).to(DEVICE, memory_format=layout)

    def prepare(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
        if question["compile"]:
            function = torch.compile(function, dynamic=False)

        def call(*arguments: Tensor) -> Tensor:
            with torch.autocast(
                DEVICE, torch.bfloat16, question["bfloat16"], cache_enabled=False
            ):
                return function(*arguments)

        return call

    began, free = time.perf_counter(), torch.cuda.mem_get_info()[0]
    # This holds the optimisers' state, which a graph uses but does not keep alive.
    plain = training(twin.to(DEVICE, memory_format=layout), images, prepare)
    step = captured(plain) if question["compile"] else plain
    step()
    torch.cuda.synchronize()
    first = time.perf_counter() - began
    torch.cuda.empty_cache()  # of the workspaces that cuDNN tried
    return {
        "first_seconds": first,
        "seconds": seconds(step, 1),
        "bytes": free - torch.cuda.mem_get_info()[0],
        "peak": peak(question["bfloat16"]),
        "note": note,
    }


if __name__ == "__main__":
    asked = json.loads(Path(sys.argv[1]).read_text())
    Path(sys.argv[2]).write_text(json.dumps(answer(asked)))
