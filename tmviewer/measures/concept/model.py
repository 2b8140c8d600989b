"""SigLIP, a pretrained model that embeds images and text in a joint space.

It requires the `concept` extra, whose packages take seconds to import and are imported lazily.
"""

__lazy_modules__ = ["tokenizers", "torch", "transformers"]

import timeit
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image, ImageOps
from tokenizers import Tokenizer

from tmviewer.imaging.picture import Picture
from tmviewer.measures.concept.model_files import WEIGHTS_FILE_NAME
from tmviewer.models.pretrained import ModelPaths
from tmviewer.runtime.arrays import FloatArray, Pixels

EMBEDDING_DIMENSIONS = 768
INPUT_SIZE_PX = 224
# The model was trained on captions padded to exactly this many tokens, with the end token.
TOKEN_COUNT = 64
END_TOKEN = 1

_load_lock = Lock()


def embed_pictures(
    paths: ModelPaths, pictures: Sequence[Picture], size_px: int = INPUT_SIZE_PX
) -> FloatArray:
    """Return (n, EMBEDDING_DIMENSIONS) raw embeddings from the model at `paths`."""
    return embed_squares(paths, np.stack([_pad_to_square(each, size_px) for each in pictures]))


def embed_squares(paths: ModelPaths, images: Pixels) -> FloatArray:
    """Like `embed_pictures`, for (n, side, side, 3) `images`. The cost grows with their area."""
    with _load_lock:
        encoder = _load_encoder(paths[WEIGHTS_FILE_NAME].parent, "SiglipVisionModel")
    normalised = torch.from_numpy(images).to(encoder.device).permute(0, 3, 1, 2) / 127.5 - 1
    return _compute_pooled_output(
        encoder, normalised.to(encoder.dtype), interpolate_pos_encoding=True
    )


def embed_texts(paths: ModelPaths, texts: Sequence[str]) -> FloatArray:
    """Return (n, EMBEDDING_DIMENSIONS) raw embeddings, comparable with a picture's by cosine."""
    with _load_lock:
        encoder = _load_encoder(paths[WEIGHTS_FILE_NAME].parent, "SiglipTextModel")
    tokenizer = Tokenizer.from_file(str(paths["tokenizer.json"]))
    tokenizer.enable_truncation(TOKEN_COUNT)
    tokenizer.enable_padding(length=TOKEN_COUNT, pad_id=END_TOKEN)
    tokens = [tokenizer.encode(text).ids for text in texts]
    return _compute_pooled_output(encoder, torch.tensor(tokens, device=encoder.device))


def _pad_to_square(picture: Picture, size_px: int) -> Pixels:
    image = Image.fromarray(picture.pixels)
    return np.asarray(ImageOps.pad(image, (size_px, size_px), color=picture.background))


def _compute_pooled_output(encoder: Any, inputs: Any, **options: bool) -> FloatArray:
    with torch.inference_mode():
        return np.asarray(encoder(inputs, **options).pooler_output.float().cpu())


@cache
def _load_encoder(model_directory: Path, class_name: str) -> Any:
    """Load the encoder `class_name` without reading the other encoder's weights."""
    # It would log the other encoder's weights.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    device, dtype = _select_device_and_dtype()
    encoder = getattr(transformers, class_name).from_pretrained(
        model_directory,
        dtype=dtype,
        local_files_only=True,
        use_safetensors=True,
        # On a CPU, exact GELU is several times faster than the model's tanh approximation of it.
        # The embeddings differ by less than their 8-bit rounding.
        hidden_act="gelu",
    )
    return encoder.to(device)


@cache
def _select_device_and_dtype() -> tuple[str, Any]:
    """Return the fastest torch device and dtype."""
    if torch.cuda.is_available():
        return "cuda", torch.float16
    if torch.backends.mps.is_available():
        return "mps", torch.float16

    def measure_seconds(dtype: Any) -> float:
        rows, weights = (
            torch.ones(n, EMBEDDING_DIMENSIONS, dtype=dtype) for n in (196, EMBEDDING_DIMENSIONS)
        )
        layer = torch.nn.functional.linear
        return min(timeit.repeat(lambda: layer(rows, weights), number=1, repeat=5))

    # bfloat16 is several times faster on CPUs that support it, and far slower on others.
    return "cpu", min(torch.float32, torch.bfloat16, key=measure_seconds)
