"""Comparing a query's embedding with all stored embeddings, after a transform that is cached."""

from collections.abc import Callable
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from tmviewer.measures.concept.model import EMBEDDING_DIMENSIONS
from tmviewer.measures.features import Features
from tmviewer.runtime.arrays import FloatArray, IntArray
from tmviewer.storage.record_log import MISSING_SLOT, RecordSnapshot

CHUNK_SIZE = 4096

type Transform = Callable[[IntArray], FloatArray]

_tables: WeakKeyDictionary[RecordSnapshot, dict[Transform, FloatArray]] = WeakKeyDictionary()
_tables_lock = Lock()


def get_embedding_table(records: RecordSnapshot) -> IntArray:
    return records.get_array(np.int8).reshape(-1, EMBEDDING_DIMENSIONS)


def compute_products(features: Features, query: IntArray, transform: Transform) -> FloatArray:
    """Return each row's dot product with `query` after `transform`; NaN if it has no record."""
    records = features.records
    with _tables_lock:
        tables = _tables.setdefault(records, {})
        if transform not in tables:
            chunks = np.array_split(get_embedding_table(records), len(records) // CHUNK_SIZE + 1)
            tables[transform] = np.vstack([transform(chunk) for chunk in chunks])
    products = np.full(len(features.slots), np.nan, np.float32)
    is_stored = features.slots != MISSING_SLOT
    products[is_stored] = (tables[transform] @ transform(query))[features.slots[is_stored]]
    return products
