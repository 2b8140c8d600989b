"""The files of the concept model."""

__lazy_modules__ = ["safetensors"]

import hashlib

import safetensors

from tmviewer.models.pretrained import ModelFile, ModelPaths, PretrainedModel
from tmviewer.runtime.errors import UserError

MODEL_ID = "google/siglip-base-patch16-224"
WEIGHTS_FILE_NAME = "model.safetensors"
# Stored embeddings and the fitted tables are valid for these weights only. The digest of one small
# tensor identifies them without reading the whole file.
CHECKSUM_TENSOR_NAME = "vision_model.post_layernorm.bias"
CHECKSUM_TENSOR_DIGEST = "d314a0eda5cc637a"


def _validate_weights(paths: ModelPaths) -> None:
    path = paths[WEIGHTS_FILE_NAME]
    try:
        with safetensors.safe_open(path, "numpy") as weights:
            tensor = weights.get_tensor(CHECKSUM_TENSOR_NAME)
    except (OSError, safetensors.SafetensorError, TypeError) as error:
        raise UserError(f"{path} cannot be read as {MODEL_ID}: {error}") from error
    if hashlib.sha256(tensor.tobytes()).hexdigest()[:16] != CHECKSUM_TENSOR_DIGEST:
        raise UserError(f"{path.parent} holds another model than {MODEL_ID}.")


SIGLIP = PretrainedModel(
    name="concept",
    title=MODEL_ID,
    purpose="Search by concept",
    files=tuple(
        ModelFile(name, MODEL_ID) for name in ("config.json", "tokenizer.json", WEIGHTS_FILE_NAME)
    ),
    download_megabytes=815,
    validate_files=_validate_weights,
    required_packages=("torch", "transformers"),
)
