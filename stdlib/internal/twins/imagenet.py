"""Write what torchvision and timm compute with made-up weights, for stdlib/models.

    python imagenet.py > ../../models/testdata/torchvision.jsonl

The hidden dense layers are narrowed, and the tests make the weights again from
their names. Given a folder, the networks have their full size and are saved in it:

    python imagenet.py DIR > DIR/torchvision.jsonl
    go test ../../models -run Torchvision -imagenet DIR

It needs torchvision, timm and safetensors.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from reference import digest, pattern
from safetensors.torch import save_file
from torch import Tensor, nn
from torchvision import transforms

NARROW, COUNT = 24, 2
PRESET = torchvision.models.ResNet18_Weights.IMAGENET1K_V1.transforms()

# The module whose output is each of Layers().
TAPS = {
    "ResNet18": ["maxpool", "layer1", "layer2", "layer3", "layer4", "avgpool"],
    "AlexNet": [f"features.{i}" for i in (2, 5, 7, 9, 12)]
    + ["classifier.2", "classifier.5"],
    "VGG16": [f"features.{i}" for i in (1, 4, 6, 9, 11, 13, 16, 18, 20, 23, 25, 27, 30)]
    + ["classifier.1", "classifier.4"],
}

# The images' width, height and channels, and the side that they are resized to.
CASES = {
    ("ResNet18", "torchvision"): [(128, 128, 3, 224), (150, 211, 1, 65)],
    ("ResNet18", "timm"): [(67, 64, 3, 64)],
    ("AlexNet", "torchvision"): [(40, 31, 3, 227), (500, 333, 1, 140)],
    ("VGG16", "torchvision"): [(97, 130, 3, 100)],
    ("VGG16", "timm"): [(224, 224, 1, 224)],
}


def make(kind: str, library: str, narrow: bool) -> Any:
    if library == "timm":
        model = timm.create_model(kind.lower() + ".tv_in1k")
    else:
        model = torchvision.models.get_model(kind.lower())
    for module in model.modules():
        for name, array in list(module.named_parameters(recurse=False)):
            shape = [NARROW if narrow and n == 4096 else n for n in array.shape]
            setattr(module, name, nn.Parameter(torch.empty(shape), False))
    for name, array in model.state_dict().items():
        values = pattern(name, array.numel()).double().view(array.shape)
        if array.dim() > 1:
            array.copy_(values * math.sqrt(6 * len(array) / array.numel()))
        elif array.dim() == 1:
            array.copy_(values / 4 + name.endswith((".weight", ".running_var")))
    return model


def evaluate(model: Any, taps: list[str], case: tuple[int, ...]) -> dict[str, Any]:
    width, height, channels, side = case
    pixels = pattern("images", COUNT, height, width, channels).double()
    pixels = ((140 * pixels + 128).floor().clamp(0, 255) / 255).requires_grad_()
    prepare = transforms.Compose(
        [
            transforms.Resize(side),
            transforms.CenterCrop(side),
            transforms.Normalize(PRESET.mean, PRESET.std),
        ]
    )
    images = prepare(pixels.permute(0, 3, 1, 2).expand(-1, 3, -1, -1))
    layers: list[list[float]] = []

    def record(_module: Any, _inputs: Any, output: Tensor) -> None:
        layers.append(digest("layer", output.movedim(1, -1)))

    hooks = [model.get_submodule(tap).register_forward_hook(record) for tap in taps]
    logits = model.eval()(images)
    for hook in hooks:
        hook.remove()
    (saliency,) = torch.autograd.grad(logits[:, 7].sum(), pixels)
    return {
        "shape": {"width": width, "height": height, "channels": channels},
        "side": side,
        "input": digest("input", images.movedim(1, -1)),
        "layers": layers,
        "output": digest("output", logits),
        "saliency": digest("saliency", saliency),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else None
    for (kind, library), cases in CASES.items():
        model = make(kind, library, narrow=folder is None)
        if folder:
            save_file(model.state_dict(), folder / f"{kind}-{library}.safetensors")
        taps = TAPS[kind] if library == "torchvision" else []
        found = {
            "kind": kind,
            "library": library,
            "arrays": {name: list(a.shape) for name, a in model.state_dict().items()},
            "parameters": sum(p.numel() for p in model.parameters()),
            "cases": [evaluate(model.double(), taps, case) for case in cases],
        }
        print(json.dumps(found, separators=(",", ":")), flush=True)
