"""The feature store as the scorers of one search see it."""

__lazy_modules__ = ["tmviewer.decomposition.record"]

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import batched

import numpy as np

from tmviewer.decomposition.model import Decomposition
from tmviewer.decomposition.record import unpack_decomposition
from tmviewer.index.base_features import DECOMPOSITIONS
from tmviewer.index.catalogue import Catalogue
from tmviewer.index.collection import Collection
from tmviewer.index.model_pass import get_key_column
from tmviewer.measures.features import (
    Extractor,
    Features,
    MarkData,
    MarkExtractor,
    ModelExtractor,
    RegisterWordings,
)
from tmviewer.models.pretrained import ModelPaths
from tmviewer.runtime.arrays import BoolArray, IntArray, NamedArrays
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.storage.database import StorageError
from tmviewer.storage.record_log import MISSING_SLOT, KeyArray

# Records per commit when a search extracts them itself.
COMPLETION_BATCH_SIZE = 2048


@dataclass(frozen=True)
class CatalogueFeatures:
    """Implements `FeatureSource` for the rows of `catalogue`."""

    collection: Collection
    catalogue: Catalogue

    @property
    def keys(self) -> KeyArray:
        return self.catalogue.mark_keys.values

    @property
    def wordings(self) -> RegisterWordings:
        register = self.catalogue.register
        return RegisterWordings(
            register.revision, register.rows, register.ids, register.read_wordings
        )

    def find_rows(self, sha256: str) -> IntArray:
        return self.catalogue.find_rows(sha256)

    def is_corrected(self, rows: IntArray) -> BoolArray:
        return self.catalogue.is_corrected[rows]

    def load_features(self, extractor: Extractor) -> Features:
        features = self._load_stored(extractor)
        if isinstance(extractor, MarkExtractor) and len(self._find_missing_rows(features)):
            raise UserError("Marks were removed from the index meanwhile. Press F5 and try again.")
        return features

    def complete_features(self, extractor: MarkExtractor, job: Job) -> Features:
        rows = self._find_missing_rows(self._load_stored(extractor))
        log = self.collection.index.features.get_log(extractor)
        keys = get_key_column(self.catalogue, extractor).values
        for index, batch in enumerate(batched(rows.tolist(), COMPLETION_BATCH_SIZE, strict=False)):
            records = {}
            for count, row in enumerate(batch, index * COMPLETION_BATCH_SIZE):
                job.report_progress("Indexing for these settings", count, len(rows))
                records[int(keys[row])] = extractor.extract_record(self._load_mark(row))
            log.cache_records(records)
        return self.load_features(extractor)

    def complete_model_features(self, extractor: ModelExtractor, job: Job) -> Features:
        if len(self._find_missing_rows(self._load_stored(extractor))):
            with suppress(StorageError):
                model_pass = self.collection.extractor_passes[extractor.name]
                model_pass.extract_missing(self.catalogue, job)
        return self._load_stored(extractor)

    def find_record(self, extractor: Extractor, sha256: str) -> bytes | None:
        return self.collection.find_detected_record(extractor, sha256)

    def find_corrected_rows(self) -> IntArray:
        return np.flatnonzero(self.catalogue.is_corrected)

    def load_decomposition(self, row: int) -> Decomposition:
        (record,) = self._load_stored(DECOMPOSITIONS).read_rows(np.array([row]))
        return unpack_decomposition(record)

    def load_derived(self, name: str, key: str, build: Callable[[], NamedArrays]) -> NamedArrays:
        return self.collection.index.features.load_derived(name, key, build)

    def get_unavailable_reason(self, extractor: ModelExtractor) -> str | None:
        return self.collection.get_model_warning(extractor.model.name, self.catalogue)

    def find_model(self, extractor: ModelExtractor) -> ModelPaths:
        return self.collection.model_passes[extractor.model.name].get_model_paths()

    def find_or_extract_record(
        self, extractor: ModelExtractor, mark: MarkData, sha256: str | None
    ) -> bytes | None:
        model_pass = self.collection.extractor_passes[extractor.name]
        return model_pass.find_or_extract_record(mark, sha256)

    def _load_stored(self, extractor: Extractor) -> Features:
        snapshot = self.collection.index.features.load_snapshot(extractor)
        return Features(snapshot, get_key_column(self.catalogue, extractor).find_slots(snapshot))

    def _find_missing_rows(self, features: Features) -> IntArray:
        return np.flatnonzero((features.slots == MISSING_SLOT) & self.catalogue.has_image)

    def _load_mark(self, row: int) -> MarkData:
        return MarkData(
            partial(self.collection.load_picture, self.catalogue.get_sha256(row)),
            self.load_decomposition(row),
            is_corrected=bool(self.catalogue.is_corrected[row]),
        )
