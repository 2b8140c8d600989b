"""Train the subject classifier and write resources/fitted/subject_classifier.onnx.

    PYTHONPATH=packaging python -m training.train_subject_classifier DIRECTORY

Takes about 25 minutes of one core. DIRECTORY caches the drawings. Each is
labelled by how similar its name is to the title of each Vienna code. Run fit_score_models.py next.
"""

import re
import sys
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from tmviewer.measures.geometry.histograms import DIRECTION_BIN_COUNT, GRID_SIZE, compute_histograms
from tmviewer.measures.subject.titles import SUBJECT_CLASSIFIER_PATH, load_subjects
from tmviewer.runtime.arrays import FloatArray
from training.drawings.dataset import Dataset, load_dataset
from training.drawings.distortions import distort_segments, set_seed
from training.onnx_export import export_network

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NAME_LOGIT_SCALE = 20
# A name that is less similar than this to every title is not a subject.
MIN_TITLE_SIMILARITY = 0.45
# The fraction of the examples that are generated devices and texts, which have no subject.
ABSTRACT_FRACTION = 0.12
# Each convolution's kernel size, stride and channel count.
CONVOLUTION_LAYERS = ((3, 1, 32), (3, 2, 64), (3, 1, 64), (3, 2, 128), (1, 1, 384))
STEP_COUNT = 9000
BATCH_SIZE = 128
# The probabilities of combining two drawings in one example, and of framing an example.
COMBINATION_PROBABILITY = 0.35
FRAME_PROBABILITY = 0.12

rng = np.random.default_rng(0)


class SubjectClassifier(nn.Sequential):
    """Gives a logit to each subject, and a last one to a drawing without a subject."""

    def __init__(self, class_count: int) -> None:
        super().__init__()
        channels = DIRECTION_BIN_COUNT
        for size, stride, width in CONVOLUTION_LAYERS:
            convolution = nn.Conv2d(channels, width, size, stride, size // 2, bias=False)
            self.extend(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU()))
            channels = width
        pooling = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.BatchNorm1d(channels)
        self.extend(nn.Sequential(*pooling, nn.Linear(channels, class_count)))

    def forward(self, histograms: Tensor) -> Tensor:
        return super().forward(histograms.sqrt().permute(0, 3, 1, 2))


def embed_phrases(phrases: list[str]) -> FloatArray:
    tokenizer = AutoTokenizer.from_pretrained(SENTENCE_MODEL)
    model, vectors = AutoModel.from_pretrained(SENTENCE_MODEL), []
    for start in range(0, len(phrases), 256):
        batch = tokenizer(phrases[start : start + 256], padding=True, return_tensors="pt")
        with torch.inference_mode():
            states = model(**batch).last_hidden_state * batch.attention_mask[..., None]
        vectors.append(functional.normalize(states.sum(1)).numpy())
    return np.vstack(vectors)


def compute_title_similarities(names: list[str]) -> FloatArray:
    """Return (names, titles): the mean of the cosines with a title and with its closest item."""
    titles = load_subjects().titles
    items = [re.split(r"[,:] | or | and ", title.lower()) for title in titles]
    phrases = [re.sub("^(an?|the|other) ", "", item) for each in items for item in each]
    starts = np.cumsum([0, *map(len, items[:-1])])
    vectors = embed_phrases(names)
    item_cosines = np.maximum.reduceat(vectors @ embed_phrases(phrases).T, starts, axis=1)
    return np.asarray(vectors @ embed_phrases(titles).T + item_cosines) / 2


class ExampleSampler:
    def __init__(self, dataset: Dataset, title_similarities: FloatArray) -> None:
        self.dataset = dataset
        is_abstract = (dataset.names == "").repeat(dataset.counts)
        similarities = title_similarities.repeat(dataset.counts, axis=0)
        thresholds = np.where(is_abstract, 2, MIN_TITLE_SIMILARITY)
        logits = NAME_LOGIT_SCALE * np.column_stack([similarities, thresholds])
        self.labels = softmax(logits, axis=1).astype(np.float32)
        # Prefer clear labels, and subjects with few drawings.
        classes = self.labels.argmax(axis=1)
        weights = self.labels.max(axis=1) * np.bincount(classes).clip(30)[classes] ** -0.65
        weights *= classes < similarities.shape[1]
        abstract_weights = is_abstract * ABSTRACT_FRACTION / is_abstract.sum()
        self.weights = abstract_weights + weights * (1 - ABSTRACT_FRACTION) / weights.sum()

    def sample_batch(self) -> tuple[Tensor, Tensor]:
        """Return histograms and their class probabilities."""
        triples = rng.choice(len(self.weights), (BATCH_SIZE, 3), p=self.weights)
        histograms, labels = zip(*(self._create_example(*each) for each in triples), strict=True)
        return torch.from_numpy(np.concatenate(histograms)), torch.from_numpy(np.stack(labels))

    def _create_example(self, main: int, other: int, clutter: int) -> tuple[FloatArray, FloatArray]:
        segments, label = self.dataset.sample_variant(main, rng), self.labels[main]
        if rng.random() < COMBINATION_PROBABILITY:
            added, size = self.dataset.sample_variant(other, rng), rng.uniform(0.4, 1)
            offset = rng.choice([(0, 0), (0, 1), (0, -1), (1, 0), (0.7, -0.7)]) * (1 + size) / 2
            added[:, :2] = size * added[:, :2] + offset * rng.uniform(0.6, 1)
            added[:, 3] *= size
            segments = np.concatenate([segments, added])
            segments[:, :2] = (segments[:, :2] - offset * size / 2) / (1 + abs(offset).max())
            label = (label + size * self.labels[other]) / (1 + size)
        frame = float(rng.choice([2, 2, 30])), 0.7 * (rng.random() < FRAME_PROBABILITY)
        segments = distort_segments(segments, self.dataset.sample_variant(clutter, rng), *frame)
        return compute_histograms(segments, np.diag([rng.choice([-1.0, 1.0]), 1])[None]), label


def train_classifier(sampler: ExampleSampler) -> SubjectClassifier:
    set_seed(0)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = SubjectClassifier(sampler.labels.shape[1])
    network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.08, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, STEP_COUNT, pct_start=0.05)
    for step in range(STEP_COUNT):
        histograms, labels = sampler.sample_batch()
        loss = functional.cross_entropy(network(histograms), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    return network


def main(directory: Path) -> None:
    dataset = load_dataset(directory)
    sampler = ExampleSampler(dataset, compute_title_similarities(dataset.names.tolist()))
    inputs = {"histograms": torch.zeros(2, GRID_SIZE, GRID_SIZE, DIRECTION_BIN_COUNT)}
    export_network(train_classifier(sampler), inputs, {"histograms": [0]}, SUBJECT_CLASSIFIER_PATH)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
