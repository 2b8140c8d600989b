"""Locating, downloading and validating the files of a pretrained model."""

__lazy_modules__ = ["huggingface_hub", "tqdm"]

import hashlib
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import huggingface_hub
from tqdm import tqdm

from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job

MAX_TIMEOUT_SECONDS = 3600

type ModelPaths = Mapping[str, Path]
"""The location of each file of a model, by its `ModelFile.relative_path`."""


@dataclass(frozen=True)
class ModelFile:
    """A file of a model, and its source on Hugging Face."""

    relative_path: str
    """Its POSIX path in a model directory. The last component is its name in `repository`."""
    repository: str
    revision: str | None = None
    sha256: str | None = None
    """Verified after a download. A directory that the user chose may hold another export."""

    @property
    def name(self) -> str:
        return self.relative_path.rpartition("/")[2]


@dataclass(frozen=True)
class PretrainedModel:
    """A third-party model, which a workspace enables and which is never bundled."""

    name: str
    """The workspace's setting and the option of `tmviewer index` that enable it."""
    title: str
    """The publisher's name for it."""
    purpose: str
    """What it provides, as the subject of a sentence, such as "Search by concept"."""
    files: tuple[ModelFile, ...]
    download_megabytes: int
    validate_files: Callable[[ModelPaths], None]
    """Raises `UserError` if the files are damaged or those of another model."""
    required_packages: tuple[str, ...] = ()
    """The modules of the extra called `name` that running the model needs."""

    def get_install_instruction(self) -> str | None:
        """Return how to install the `required_packages`, or None if they are installed."""
        if all(map(find_spec, self.required_packages)):
            return None
        return (
            f"In tmviewer's folder, run: python3 packaging/run.py {self.name} "
            f'(or, where you installed with pip: pip install ".[{self.name}]"). '
            "A desktop bundle must be built with it: see Installing in the manual."
        )


def find_model(model: PretrainedModel, directory: Path | None = None) -> ModelPaths | None:
    """Return the validated files in `directory` or else in the download cache. Uses no network.

    Return None if no `directory` is given and the model has not been downloaded.
    """
    if instruction := model.get_install_instruction():
        raise UserError(f"{model.purpose} needs an extra that is not installed. {instruction}")
    if directory:
        paths = {file.relative_path: directory / file.relative_path for file in model.files}
        if missing := [name for name, path in paths.items() if not path.is_file()]:
            raise UserError(
                f"{directory} is not the model {model.title}: it lacks {', '.join(missing)}."
            )
    else:
        paths = {}
        for file in model.files:
            if not (cached := _find_download(file)):
                return None
            paths[file.relative_path] = cached
    model.validate_files(paths)
    return paths


def is_model_downloaded(model: PretrainedModel) -> bool:
    """Return whether the download cache holds an intact `model`. Uses no network."""
    try:
        return find_model(model) is not None
    except UserError:
        if model.get_install_instruction():
            raise
        return False


def download_model(model: PretrainedModel, job: Job) -> ModelPaths:
    """Download `model` into Hugging Face's cache, and return its validated files."""
    stage = f"Downloading the {model.name} model (MB)"

    class ProgressReporter(tqdm):  # type: ignore[type-arg]
        def __init__(self, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            job.report_progress(stage, int(self.n / 1e6), model.download_megabytes)

    huggingface_hub.logging.set_verbosity_error()  # Otherwise it logs every connection attempt.
    # Only the plain HTTP transport can be cancelled from the progress callback.
    huggingface_hub.constants.HF_HUB_DISABLE_XET = True
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    # A socket rejects the huge timeouts with which an environment may mean "no timeout".
    huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT = min(
        huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_SECONDS
    )
    paths = {}
    for file in model.files:
        _remove_damaged_download(file)
        try:
            downloaded = huggingface_hub.hf_hub_download(
                file.repository, file.name, revision=file.revision, tqdm_class=ProgressReporter
            )
        except Exception as error:  # The client, its transport and the disk raise unrelated types.
            job.raise_if_cancelled()
            cause = str(error).partition("\n")[0]
            raise UserError(
                f"{model.title} could not be downloaded; "
                f"you can choose a folder with a copy of it. {cause}"
            ) from error
        paths[file.relative_path] = Path(downloaded)
        if _remove_damaged_download(file):
            raise UserError(
                f"The download of {file.name} from {file.repository} has the wrong SHA-256 "
                "and was deleted."
            )
    model.validate_files(paths)
    return paths


def _find_download(file: ModelFile) -> Path | None:
    cached = huggingface_hub.try_to_load_from_cache(
        file.repository, file.name, revision=file.revision
    )
    return Path(cached) if isinstance(cached, str) else None


def _remove_damaged_download(file: ModelFile) -> bool:
    """Delete `file` from the cache if it has an unexpected SHA-256, and return whether it had."""
    if not file.sha256 or not (path := _find_download(file)):
        return False
    if is_damaged := hashlib.sha256(path.read_bytes()).hexdigest() != file.sha256:
        path.resolve().unlink()
        path.unlink(missing_ok=True)
    return is_damaged
