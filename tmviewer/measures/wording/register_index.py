"""The register's wordings with their n-gram index and word counts, cached as arrays."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from tmviewer.measures.features import FeatureSource, RegisterWordings
from tmviewer.measures.wording.lexicon import WordRarity
from tmviewer.measures.wording.ngram_index import INDEX_VERSION, NgramIndex, hash_word
from tmviewer.measures.wording.normalisation import split_words
from tmviewer.measures.wording.terms import create_wording_text, list_indexed_words
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, NamedArrays

# What registers put in the wording column of a mark without words, normalised and joined.
PLACEHOLDERS = frozenset(
    {
        *("device", "deviceonly", "devicemark", "design", "designonly", "logo", "image", "none"),
        *("figurative", "figurativemark", "noverbalelement", "noverbalelements", "nowordelement"),
        *("trademarkwithouttext", "bildmarke", "figurativa", "marquefigurative", "na", "图形"),
    }
)
MAX_CACHED_WORD_COUNTS = 1 << 16
_NO_DOCUMENT = -1


class RegisterIndex:
    """A document is one distinct wording. A catalogue row has none, one or several."""

    def __init__(self, source: FeatureSource) -> None:
        wordings = source.wordings
        build = partial(_build_arrays, wordings)
        key = f"{INDEX_VERSION} {wordings.revision}"
        arrays = source.load_derived("wordings", key, build) if wordings.revision else build()
        self._arrays, self._rows = arrays, wordings.rows
        self._documents = arrays["documents_by_id"].take(wordings.ids, mode="clip")
        counts = _WordCounts(wordings.revision, arrays["word_hashes"], arrays["word_counts"])
        self.rarity = _get_rarity(counts, len(arrays["norms"]))
        """The same object for all searches of one import."""

    def mark_rows(self, has_text: BoolArray) -> None:
        """Set `has_text` for each row that has a wording."""
        has_text[self._rows[self._documents != _NO_DOCUMENT]] = True

    def screen_rows(self, query: list[tuple[str, float]], scores: FloatArray) -> None:
        """Raise `scores` to the n-gram overlap of each row's wordings with `query`."""
        document_scores = NgramIndex.from_arrays(self._arrays).score_documents(query)
        np.maximum.at(
            scores, self._rows, np.append(document_scores, np.float32(0))[self._documents]
        )

    def read_rows(self, rows: IntArray) -> list[list[str]]:
        """Return the wordings of each of `rows`."""
        rows = rows.astype(self._rows.dtype)
        starts, ends = (self._rows.searchsorted(rows, side).tolist() for side in ("left", "right"))
        return [
            [self._read_document(each) for each in self._documents[start:end] if each >= 0]
            for start, end in zip(starts, ends, strict=True)
        ]

    def _read_document(self, document: int) -> str:
        start, end = self._arrays["text_offsets"][document : document + 2]
        return bytes(self._arrays["texts"][start:end]).decode()


def is_placeholder(wording: str) -> bool:
    return "".join(split_words(wording)) in PLACEHOLDERS


@dataclass(frozen=True)
class _WordCounts:
    revision: str
    sorted_hashes: IntArray = field(compare=False)
    counts: IntArray = field(compare=False)

    def get_count(self, word: str) -> int:
        word_hash = np.uint64(hash_word(word))
        index = self.sorted_hashes.searchsorted(word_hash)
        is_present = index < len(self.counts) and self.sorted_hashes[index] == word_hash
        return int(self.counts[index]) if is_present else 0


@lru_cache(maxsize=2)  # A batch alternates between the collection and its inbox.
def _get_rarity(counts: _WordCounts, wording_count: int) -> WordRarity:
    # Words recur across rows and searches, and counting them costs a binary search.
    return WordRarity(lru_cache(MAX_CACHED_WORD_COUNTS)(counts.get_count), wording_count)


def _build_arrays(wordings: RegisterWordings) -> NamedArrays:
    records = wordings.read_records() if wordings.revision else []
    documents: dict[str, int] = {}
    # The last element stands for the ids beyond those that have a wording.
    documents_by_id = np.full(
        max((key for key, _ in records), default=0) + 2, _NO_DOCUMENT, np.int32
    )
    for key, wording in records:
        documents_by_id[key] = documents.setdefault(wording, len(documents))
    # One owner may file the same words many times, which does not make them common.
    distinct_wordings = {" ".join(split_words(wording)) for wording in documents}
    counts = Counter(word for wording in distinct_wordings for word in set(wording.split()))
    repeated = sorted((hash_word(word), count) for word, count in counts.items() if count > 1)
    encoded = [wording.encode() for wording in documents]
    index = NgramIndex.build(list_indexed_words(create_wording_text(each)) for each in documents)
    return {
        **index.to_arrays(),
        "documents_by_id": documents_by_id,
        "texts": np.frombuffer(b"".join(encoded), np.uint8),
        "text_offsets": np.cumsum([0, *map(len, encoded)]),
        "word_hashes": np.array([word_hash for word_hash, _ in repeated], np.uint64),
        "word_counts": np.array([count for _, count in repeated], np.int32),
    }
