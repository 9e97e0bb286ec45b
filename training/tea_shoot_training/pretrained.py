"""ImageNet's weights for the backbone of the `edge` network."""

import os
import re
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from tea_shoot_detector.errors import ModelError
from tea_shoot_detector.networks.blocks import ConvBlock
from tea_shoot_training.hints import IMAGENET_SPREAD

WEIGHTS_FILE = "model.safetensors"
PUBLISHED_EPSILON = 1e-5
_BLOCK_ORDER = ("conv", "dw_start", "pw_exp", "dw_mid", "pw_proj")


@torch.no_grad()
def load_pretrained(backbone: nn.Module, model: str) -> None:
    """`model` is timm's MobileNetV4-Conv-S, by hub name or folder."""
    published = _read_weights(model)
    blocks = [module for module in backbone.modules() if isinstance(module, ConvBlock)]
    layers = _layer_names(list(published))[: len(blocks)]
    shapes = [
        published[f"{conv}.weight"].shape for conv, _ in layers if f"{conv}.weight" in published
    ]
    if shapes != [block.conv.weight.shape for block in blocks]:
        raise ModelError(f"pretrained '{model}' does not fit this architecture's backbone")
    for block, (conv, norm) in zip(blocks, layers, strict=True):
        # Kernels that give unit variance make our BatchNorm's larger epsilon harmless.
        spread = (published[f"{norm}.running_var"] + PUBLISHED_EPSILON).sqrt()
        block.conv.weight.copy_(published[f"{conv}.weight"] / spread[:, None, None, None])
        for name, value in block.norm.named_parameters():
            value.copy_(published[f"{norm}.{name}"])
        # These few weights' gradients would take a third of a CPU's step.
        block.conv.requires_grad_(block.conv.kernel_size != (5, 5))
    # Our input is not standardised. BatchNorm takes out its mean in training.
    blocks[0].conv.weight /= torch.tensor(IMAGENET_SPREAD)[:, None, None]


def _read_weights(model: str) -> dict[str, Tensor]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    try:
        is_folder = Path(model).is_dir()
        path = Path(model) / WEIGHTS_FILE if is_folder else hf_hub_download(model, WEIGHTS_FILE)
        return safetensors.torch.load_file(path)
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise ModelError(
            f"cannot load pretrained '{model}' ({str(error).splitlines()[0]}): name a folder "
            f"that holds its {WEIGHTS_FILE}, or train without it by `--set pretrained=`"
        ) from error


def _layer_names(names: list[str]) -> list[tuple[str, str]]:
    """Each convolution and its BatchNorm, in the order that they run."""
    found = (re.fullmatch(r"(blocks\.\d\.\d)\.(\w+)(\.conv)?\.weight", name) for name in names)
    places = sorted((m[1], _BLOCK_ORDER.index(m[2])) for m in found if m and m[2] in _BLOCK_ORDER)
    layers = [("conv_stem", "bn1")]
    for block, part in places:
        prefix = f"{block}.{_BLOCK_ORDER[part]}" if part else block
        layers.append((f"{prefix}.conv", f"{prefix}.bn" if part else f"{prefix}.bn1"))
    return layers
