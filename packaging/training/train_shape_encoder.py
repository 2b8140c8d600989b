"""Continue the training of resources/fitted/shape_encoder.onnx, and replace that file.

    PYTHONPATH=packaging python -m training.train_shape_encoder DIRECTORY [--from-scratch]

Takes about 15 minutes of one core. The shipped weights are the mean of those after 14,000 steps
from scratch and after 3,000 more, trained for another 600 steps.
DIRECTORY caches the drawings. Run fit_appearance.py next, and then fit_score_models.py.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from tmviewer.measures.geometry.histograms import (
    DIRECTION_BIN_COUNT,
    GRID_SIZE,
    IDENTITY_TRANSFORMS,
    compute_histograms,
)
from tmviewer.measures.geometry.vectors import FEATURE_COUNT, SHAPE_ENCODER_PATH
from training.drawings.dataset import Dataset, load_dataset
from training.drawings.distortions import distort_segments, set_seed
from training.onnx_export import export_network

# Each convolution's kernel size, stride and channel count.
CONVOLUTION_LAYERS = ((3, 1, 32), (2, 2, 48), (3, 1, 48), (1, 1, 16))
STEP_COUNT = 3000
LEARNING_RATE = 1e-3
# A step has `GROUPS_PER_STEP` groups of `MOTIFS_PER_GROUP` similar motifs, with two drawings each.
GROUPS_PER_STEP = 80
MOTIFS_PER_GROUP = 3
# Hard negatives are drawn from this many nearest neighbours, excluding duplicates.
NEIGHBOUR_COUNT = 12
MIN_DUPLICATE_SIMILARITY = 0.9
TEMPERATURE = 0.06
# Above 0, bounds the loss of pairs that share only a name.
LOSS_EXPONENT = 0.15
SAME_DRAWING_PROBABILITY = 0.15
# The relative sampling weight of generated devices and texts.
GENERATED_WEIGHT = 6
# The probabilities of rotating a group, framing a group, and framing a single drawing.
ROTATION_PROBABILITY = 0.4
GROUP_FRAME_PROBABILITY = 0.15
SINGLE_FRAME_PROBABILITY = 0.03
# Loaded kernels are scaled to this standard deviation, which sets their effective learning rate.
KERNEL_DEVIATION = 0.1

rng = np.random.default_rng(0)


class ShapeEncoder(nn.Module):
    """The network of `tmviewer.measures.geometry.shape_encoder`."""

    def __init__(self) -> None:
        super().__init__()
        self.layers, channels, grid = nn.ModuleList(), DIRECTION_BIN_COUNT, GRID_SIZE
        for kernel_size, stride, width in CONVOLUTION_LAYERS:
            convolution = nn.Conv2d(
                channels, width, kernel_size, stride, (kernel_size - stride) // 2, bias=False
            )
            self.layers.append(nn.Sequential(convolution, nn.BatchNorm2d(width)))
            channels, grid = width, grid // stride
        linear = nn.Linear(channels * grid**2, FEATURE_COUNT, bias=False)
        self.output = nn.Sequential(linear, nn.BatchNorm1d(FEATURE_COUNT).requires_grad_(False))

    def forward(self, histograms: Tensor) -> Tensor:
        cells = histograms.sqrt().permute(0, 3, 1, 2)
        for index, layer in enumerate(self.layers):
            cells = layer(cells.relu_() if index else cells)
        return self.output(cells.permute(0, 2, 3, 1).flatten(1))

    def compute_embeddings(self, histograms: np.ndarray) -> Tensor:
        """Return a unit vector for each of `histograms`."""
        return functional.normalize(self(torch.from_numpy(histograms)))

    def load_exported_weights(self, path: Path, histograms: np.ndarray) -> None:
        """Load the network at `path`, whose batch normalisations are folded into its convolutions.

        They are restored from the statistics of `histograms`.
        """
        *convolutions, (matrix,) = (
            [torch.tensor(numpy_helper.to_array(weights)) for weights in layer]
            for layer in list_layer_weights(onnx.load(path))
        )
        cells = torch.from_numpy(histograms).sqrt().permute(0, 3, 1, 2)
        for (convolution, norm), (kernel, bias) in zip(self.layers, convolutions, strict=True):
            convolution.weight.copy_(
                kernel * KERNEL_DEVIATION / kernel.std((1, 2, 3), keepdim=True)
            )
            outputs = functional.conv2d(
                cells, kernel, bias, convolution.stride, convolution.padding
            )
            norm.weight.copy_(outputs.std((0, 2, 3)))
            norm.bias.copy_(outputs.mean((0, 2, 3)))
            cells = outputs.relu()
        self.output[0].weight.copy_(matrix.T)


def list_layer_weights(model: onnx.ModelProto) -> list[list[onnx.TensorProto]]:
    """Return the weights of each convolution and of the linear layer."""
    weights = {each.name: each for each in model.graph.initializer}
    layers = (node for node in model.graph.node if node.op_type in ("Conv", "MatMul"))
    return [[weights[name] for name in node.input[1:]] for node in layers]


def export_encoder(network: ShapeEncoder, path: Path) -> None:
    example = torch.zeros(2, GRID_SIZE, GRID_SIZE, DIRECTION_BIN_COUNT)
    export_network(network, {"histograms": example}, {"histograms": [0]}, path)


class PairSampler:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.counts = dataset, dataset.counts
        self.first_indices = np.cumsum(self.counts) - self.counts
        # Bending a geometric device or a letter would make it another one.
        self.has_pose = (dataset.names != "").repeat(self.counts)
        # Sample motifs with more drawings more often.
        self.probabilities = np.minimum(self.counts, 12) ** 1.3
        self.probabilities[dataset.names == ""] *= GENERATED_WEIGHT
        self.probabilities /= self.probabilities.sum()

    def sample_hard_negatives(self, network: ShapeEncoder) -> list[np.ndarray]:
        """Return a (GROUPS_PER_STEP, MOTIFS_PER_GROUP) array of similar motifs per step."""
        motif_indices = rng.choice(len(self.counts), 12_000, p=self.probabilities)
        with torch.no_grad():
            steps = np.array_split(self.first_indices[motif_indices], 50)
            batches = (self._compute_augmented_histograms(s, IDENTITY_TRANSFORMS) for s in steps)
            vectors = torch.cat([network.compute_embeddings(batch) for batch in batches])
        groups = []
        for seeds in torch.arange(len(motif_indices)).split(GROUPS_PER_STEP):
            similarities = vectors[seeds] @ vectors.T
            nearest = (
                (similarities * (similarities < MIN_DUPLICATE_SIMILARITY))
                .topk(NEIGHBOUR_COUNT)
                .indices.numpy()
            )
            others = rng.permuted(nearest, axis=1)[:, : MOTIFS_PER_GROUP - 1]
            groups.append(motif_indices[np.column_stack([seeds, others])])
        return groups

    def sample_histograms(self) -> np.ndarray:
        """Return enough histograms to estimate the statistics of a layer."""
        indices = rng.choice(self.first_indices, 2000, p=self.probabilities)
        return self._compute_augmented_histograms(indices, IDENTITY_TRANSFORMS)

    def sample_pairs(self, motifs: np.ndarray) -> np.ndarray:
        """Return the histograms of two drawings of each of `motifs`, rotated and framed alike."""
        first = rng.integers(self.counts[motifs])
        # Sometimes, and always for a motif with one drawing, both are variants of one drawing.
        offsets = rng.integers(1, self.counts[motifs].clip(2))
        offsets *= rng.random(len(motifs)) > SAME_DRAWING_PROBABILITY
        second = (first + offsets) % self.counts[motifs]
        angle = (
            rng.choice([rng.integers(4) / 4, rng.random()])
            * 2
            * np.pi
            * (rng.random() < ROTATION_PROBABILITY)
        )
        cos, sin = np.cos(angle), np.sin(angle)
        transform = np.array([[[cos, -sin], [sin, cos]]]) * [rng.choice([-1, 1]), 1]
        drawing_indices = (self.first_indices[motifs] + [first, second]).T.ravel()
        return self._compute_augmented_histograms(
            drawing_indices, transform, GROUP_FRAME_PROBABILITY
        )

    def _compute_augmented_histograms(
        self, drawing_indices: np.ndarray, transform: np.ndarray, frame_probability: float = 0
    ) -> np.ndarray:
        frame_exponent = float(rng.choice([2.0, 2.0, 5.0, 30.0]))
        frame_radius = rng.uniform(0.57, 0.85)
        frame_radii = frame_radius * (
            (rng.random() < frame_probability)
            | (rng.random(len(drawing_indices)) < SINGLE_FRAME_PROBABILITY)
        )
        others = rng.integers(len(self.dataset.segments), size=len(drawing_indices))
        sample = partial(self.dataset.sample_variant, rng=rng)
        augmented = (
            distort_segments(
                sample(index), sample(other), frame_exponent, radius, self.has_pose[index]
            )
            for index, other, radius in zip(drawing_indices, others, frame_radii, strict=True)
        )
        return np.concatenate([compute_histograms(segments, transform) for segments in augmented])


def compute_contrastive_loss(vectors: Tensor, motifs: np.ndarray) -> Tensor:
    """Return a loss that ranks each drawing's partner above all drawings of other motifs."""
    labels, partners = torch.from_numpy(motifs.repeat(2)), torch.arange(len(vectors)) ^ 1
    same = (labels[:, None] == labels) & (partners[:, None] != torch.arange(len(vectors)))
    logits = (vectors @ vectors.T / TEMPERATURE).masked_fill(same, -99)
    cross_entropy = functional.cross_entropy(logits, partners, reduction="none")
    return (1 - (-LOSS_EXPONENT * cross_entropy).exp()).mean() / LOSS_EXPONENT


def train_encoder(sampler: PairSampler, *, from_scratch: bool) -> ShapeEncoder:
    set_seed(0)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = ShapeEncoder()
    network.to(memory_format=torch.channels_last)
    if not from_scratch:
        with torch.no_grad():
            network.load_exported_weights(SHAPE_ENCODER_PATH, sampler.sample_histograms())
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, STEP_COUNT, pct_start=0.1
    )
    pending_batches: list[np.ndarray] = []
    for step in range(STEP_COUNT):
        pending_batches = pending_batches or sampler.sample_hard_negatives(network)
        groups = pending_batches.pop()
        histogram_batch = np.concatenate([sampler.sample_pairs(group) for group in groups])
        vectors = network.compute_embeddings(histogram_batch)
        batch_loss = compute_contrastive_loss(vectors, groups.ravel())
        optimiser.zero_grad()
        batch_loss.backward()
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step}: loss {batch_loss.item():.3f}", flush=True)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--from-scratch", action="store_true")
    arguments = parser.parse_args()
    sampler = PairSampler(load_dataset(arguments.directory))
    network = train_encoder(sampler, from_scratch=arguments.from_scratch)
    export_encoder(network, SHAPE_ENCODER_PATH)


if __name__ == "__main__":
    main()
