"""Train the text detector and write resources/words.npz. Needs torch, npm and about 21 minutes.

    python packaging/training/text_detector/train.py DIRECTORY

DIRECTORY caches the examples. Empty it after changing the ink, region features or marks.
"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from packaging.training.text_detector.examples import VARIANTS_PER_MARK, write_batch
from tmviewer.decomposition.text_detection.classifier import MESSAGE_PASSING_ROUNDS, WEIGHTS_PATH

BATCH_COUNT = 32
EPOCH_COUNT = 9
STATE_SIZE = 80
MESSAGE_SIZE = 32
MARKS_PER_STEP = 96
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.15
# Labels are noisy: some icons contain text, and some text is distorted beyond recognition.
LABEL_SMOOTHING = 0.002
HELD_OUT_COUNT = 500 * VARIANTS_PER_MARK

MarkTensors = dict[str, Tensor]


class TextDetector(nn.Module):
    """The text detector's network, batched over several marks."""

    def __init__(self, node_feature_count: int, edge_feature_count: int) -> None:
        super().__init__()
        sizes = {
            "see": (node_feature_count, 2 * STATE_SIZE),
            "start": (2 * STATE_SIZE, STATE_SIZE),
            "end": (STATE_SIZE, 1),
        }
        for round_index in range(MESSAGE_PASSING_ROUNDS):
            sizes[f"speak{round_index}"] = (STATE_SIZE, 3 * MESSAGE_SIZE)
            sizes[f"link{round_index}"] = (edge_feature_count, MESSAGE_SIZE)
            sizes[f"hear{round_index}"] = (STATE_SIZE + 4 * MESSAGE_SIZE, STATE_SIZE)
            sizes[f"learn{round_index}"] = (STATE_SIZE, STATE_SIZE)
        self.layers = nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})

    def forward(self, batch: MarkTensors) -> Tensor:
        layers = self.layers
        state = layers["start"](layers["see"](batch["own"]).relu())
        for round_index in range(MESSAGE_PASSING_ROUNDS):
            receiver_terms, sender_terms, group_terms = layers[f"speak{round_index}"](state).chunk(
                3, 1
            )
            messages = layers[f"link{round_index}"](batch["mutual"]) + receiver_terms[:, None]
            messages = messages + sender_terms.index_select(0, batch["neighbours"].ravel()).view_as(
                messages
            )
            messages, group_terms = messages.relu(), group_terms.relu()
            aggregates = [state, messages.amax(1), messages.mean(1)]
            aggregates += [
                _compute_group_means(group_terms, batch[group]) for group in ("lines", "marks")
            ]
            state = state + layers[f"learn{round_index}"](
                layers[f"hear{round_index}"](torch.cat(aggregates, 1)).relu()
            )
        return torch.as_tensor(layers["end"](state)[:, 0])


def _compute_group_means(values: Tensor, groups: Tensor) -> Tensor:
    """Return, for each row of `values`, the mean of its group."""
    sums = torch.zeros_like(values).index_add(0, groups, values)
    return sums.index_select(0, groups) / groups.bincount()[groups, None]


def load_batch(path: Path) -> list[MarkTensors]:
    with np.load(path) as batch:
        counts = batch["counts"].tolist()
        columns = {k: torch.from_numpy(batch[k]).split(counts) for k in batch if k != "counts"}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def iter_predictions(
    detector: TextDetector, marks: list[MarkTensors]
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Yield the logits, targets and region weights for each minibatch of `marks`."""
    for indices in torch.randperm(len(marks)).split(MARKS_PER_STEP):
        rows = [marks[i] for i in indices.tolist()]
        batch = {key: torch.cat([row[key] for row in rows]) for key in marks[0]}
        counts = torch.tensor([len(row["own"]) for row in rows])
        mark_indices = torch.repeat_interleave(counts)
        offsets = (counts.cumsum(0) - counts)[mark_indices]
        logits = detector({
            "own": batch["own"].float(),
            "mutual": batch["mutual"].float(),
            "neighbours": batch["neighbours"] + offsets[:, None],
            "lines": batch["lines"] + offsets,
            "marks": mark_indices,
        })  # fmt: skip
        # Weight regions sublinearly by area, and marks sublinearly by region count.
        sizes = batch["areas"][:, None] ** 0.4
        weights = (sizes / _compute_group_means(sizes, mark_indices))[:, 0] * counts[
            mark_indices
        ] ** -0.7
        yield logits, batch["words"].float(), weights / weights.sum()


def main(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    paths = [directory / f"{batch_index}.npz" for batch_index in range(BATCH_COUNT)]
    for batch_index, path in enumerate(paths):
        if not path.exists():
            write_batch(batch_index, path)
    marks = [mark for path in paths for mark in load_batch(path)]
    held_out, marks = marks[:HELD_OUT_COUNT:VARIANTS_PER_MARK], marks[HELD_OUT_COUNT:]
    torch.manual_seed(0)
    detector = TextDetector(marks[0]["own"].shape[-1], marks[0]["mutual"].shape[-1])
    matrices = [p for p in detector.parameters() if p.ndim > 1 and len(p) > 1]
    vectors = [p for p in detector.parameters() if p.ndim == 1 or len(p) == 1]
    optimisers = [
        torch.optim.Muon(
            matrices, LEARNING_RATE, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(vectors, LEARNING_RATE),
    ]
    total = EPOCH_COUNT * math.ceil(len(marks) / MARKS_PER_STEP)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            scheduled_optimiser, lambda done: min((done + 1) / 50, 1 - done / total)
        )
        for scheduled_optimiser in optimisers
    ]
    for epoch in range(EPOCH_COUNT):
        for logits, targets, weights in iter_predictions(detector, marks):
            detector.zero_grad()
            smoothed_targets = targets * (1 - 2 * LABEL_SMOOTHING) + LABEL_SMOOTHING
            loss = functional.binary_cross_entropy_with_logits(
                logits, smoothed_targets, weights, reduction="sum"
            )
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(detector.parameters(), 1.0)
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
        with torch.no_grad():
            error_rates = [
                ((z > 0) != y).float() @ w for z, y, w in iter_predictions(detector, held_out)
            ]
        print(f"epoch {epoch}: {np.mean(error_rates):.2%} wrong on held-out marks", flush=True)
    weights_by_name = {
        k: v.T.numpy() if v.ndim > 1 else v.numpy() for k, v in detector.layers.state_dict().items()
    }
    np.savez(WEIGHTS_PATH, allow_pickle=False, **weights_by_name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
