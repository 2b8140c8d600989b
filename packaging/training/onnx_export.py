"""Export of a trained network for `tmviewer.runtime.onnx_network`."""

from pathlib import Path

import torch
from torch import Tensor, nn


def export_network(
    network: nn.Module, inputs: dict[str, Tensor], dynamic_axes: dict[str, list[int]], path: Path
) -> None:
    """Trace `network` on the example `inputs`, whose `dynamic_axes` have one variable length."""
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        dynamic_axes={name: dict.fromkeys(axes, "count") for name, axes in dynamic_axes.items()},
        dynamo=False,
    )
