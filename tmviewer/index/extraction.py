"""Running extractors on an image file: the task that worker processes and clusters execute."""

__lazy_modules__ = ["tmviewer.decomposition.record", "tmviewer.measures.precompilation"]

import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from tmviewer.decomposition.ocr.text_lines import unpack_text_lines
from tmviewer.decomposition.record import unpack_decomposition
from tmviewer.imaging.loading import read_picture
from tmviewer.index.base_features import DECOMPOSITIONS, TEXT_VARIANTS, list_mark_extractors
from tmviewer.index.feature_store import MarkRecords, get_store_version
from tmviewer.measures.features import Extractor, MarkData, MarkExtractor
from tmviewer.measures.precompilation import INDEXING_KERNEL_MODULES, compile_kernels
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.models.pretrained import ModelPaths
from tmviewer.runtime.errors import UnreadableImageError, UserError
from tmviewer.runtime.job import Job


def initialize_extraction() -> None:
    """Prepare a worker process, so that its first call does not wait for the compiler."""
    compile_kernels(INDEXING_KERNEL_MODULES, Job())


def extract_records(mark: MarkData, extractors: Iterable[MarkExtractor]) -> MarkRecords:
    return {extractor.name: extractor.extract_record(mark) for extractor in extractors}


def extract_file_records(
    data: bytes,
    extractors: Sequence[MarkExtractor],
    expected_versions: list[str],
    ocr_paths: ModelPaths | None = None,
) -> tuple[MarkRecords, MarkRecords]:
    """Return the records of the image file `data`, and those of its text variant.

    The image is read by OCR only with `ocr_paths`. Raise `UnreadableImageError` if it is unusable.
    """
    check_worker_versions(extractors, expected_versions)
    mark = MarkData(partial(read_picture, data))
    with isolate_extractor_errors():
        records = extract_records(mark, extractors)
    if ocr_paths:
        # After a failure, the model's own pass tries again and reports it.
        with suppress(UnreadableImageError, UserError), isolate_extractor_errors():
            base_record = DECOMPOSITIONS.extract_record(mark)
            stored_mark = MarkData(lambda: mark.picture, unpack_decomposition(base_record))
            (lines_record,) = TEXT_LINES.extract_records([stored_mark], ocr_paths)
            variant = extract_variant_records(mark, lines_record, base_record)
            return {**records, TEXT_LINES.name: lines_record, **to_flag_record(variant)}, variant
    return records, {}


def extract_variant_records(
    mark: MarkData, lines_record: bytes, base_record: bytes | None
) -> MarkRecords:
    """Return the text-aware records of `mark`; none if it still decomposes as `base_record`."""
    variant = mark.with_text_lines(unpack_text_lines(lines_record))
    is_unchanged = DECOMPOSITIONS.extract_record(variant) == base_record
    return {} if is_unchanged else extract_records(variant, list_mark_extractors(corrected=True))


def to_flag_record(variant_records: MarkRecords) -> MarkRecords:
    """Return the `TEXT_VARIANTS` record of an image whose text variant has `variant_records`."""
    return {TEXT_VARIANTS.name: bytes([bool(variant_records)])}


def check_worker_versions(extractors: Sequence[Extractor], expected_versions: list[str]) -> None:
    if list(map(get_store_version, extractors)) != expected_versions:
        raise UserError("A worker runs another version of tmviewer than this program.")


@contextmanager
def isolate_extractor_errors() -> Iterator[None]:
    """Convert an unexpected exception into the `UnreadableImageError` of one image."""
    try:
        yield
    except UnreadableImageError, UserError, OSError, MemoryError:
        raise
    except Exception as error:  # A bug in an extractor must fail this image only.
        function_name = traceback.extract_tb(error.__traceback__)[-1].name
        raise UnreadableImageError(
            f"tmviewer failed on this image ({type(error).__name__} in {function_name})"
        ) from error
