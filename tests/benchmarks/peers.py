"""Run a peer over a built collection: what a user would assemble instead of tmviewer.

    python -m tests.benchmarks.peers dinov2 DIRECTORY

Needs the extras `concept` and `dev`. Prints the indexing time per image and the
scores on every DIRECTORY/*.qrels, plain and with the usual PCA whitening. Vectors are kept by
file name, so the time is printed only for images that it has not seen.
"""

__lazy_modules__ = ["imagehash", "torch", "transformers"]

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path

import imagehash
import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoModel

from tests.benchmarks.score import read_relevance, score_run

Encoder = Callable[[list[Image.Image]], np.ndarray]
CACHE_DIRECTORY = Path.home() / ".cache" / "tmviewer-benchmark"
BATCH_SIZE = 8
NETWORKS = {
    "dinov2": ("facebook/dinov2-small", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    "siglip": ("google/siglip-base-patch16-224", (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
}


def load_encoder(peer: str) -> Encoder:
    if peer == "phash":
        return lambda images: np.array([imagehash.phash(i, 16).hash.ravel() - 0.5 for i in images])
    name, mean, deviation = NETWORKS[peer]
    model = AutoModel.from_pretrained(name)
    # bfloat16 is the faster precision only on processors with instructions for it.
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    dtype = torch.bfloat16 if has_bfloat16 else torch.float32
    model = getattr(model, "vision_model", model).to(dtype).eval()

    def encode_images(images: list[Image.Image]) -> np.ndarray:
        squares = [ImageOps.pad(i, (224, 224), color=i.getpixel((0, 0))) for i in images]
        pixels = torch.from_numpy((np.stack(squares) / 255 - mean) / deviation).permute(0, 3, 1, 2)
        with torch.inference_mode():
            return model(pixels.to(dtype)).pooler_output.float().numpy()

    return encode_images


def load_embeddings(peer: str, files: list[Path]) -> np.ndarray:
    cache_path = CACHE_DIRECTORY / f"{peer}.npz"
    cached = dict(zip(*np.load(cache_path).values(), strict=True)) if cache_path.exists() else {}
    uncached_files = [file for file in files if file.name not in cached]
    if uncached_files:
        encode, start = load_encoder(peer), time.perf_counter()
        for first in range(0, len(uncached_files), BATCH_SIZE):
            batch = uncached_files[first : first + BATCH_SIZE]
            images = [Image.open(file).convert("RGB") for file in batch]
            cached.update(zip((file.name for file in batch), encode(images), strict=True))
        print(
            f"{peer}: {(time.perf_counter() - start) / len(uncached_files) * 1000:.1f} ms per image"
        )
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        np.savez(cache_path, list(cached), list(cached.values()))
    return np.array([cached[file.name] for file in files], np.float32)


def normalise_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def whiten_rows(rows: np.ndarray, dimensions: int = 256) -> np.ndarray:
    centred = normalise_rows(rows) - normalise_rows(rows).mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(centred.T))
    variances = variances[-dimensions:]
    return centred @ axes[:, -dimensions:] / np.sqrt(variances + variances.mean() / 100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["phash", *NETWORKS])
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    files = sorted((arguments.directory / "images").iterdir())
    names = np.array([file.name for file in files])
    embeddings = load_embeddings(arguments.peer, files)
    for label, rows in (
        ("plain", normalise_rows(embeddings)),
        ("whitened", normalise_rows(whiten_rows(embeddings))),
    ):
        for qrels in sorted(arguments.directory.glob("*.qrels")):
            relevant, hits = read_relevance(qrels), {}
            for query in relevant:
                ranking = names[np.argsort(-(rows @ rows[names == query][0]), kind="stable")]
                hits[query] = ranking[ranking != query].tolist()
            print(
                arguments.peer, label, qrels.stem, json.dumps(score_run(relevant, hits, len(files)))
            )


if __name__ == "__main__":
    main()
