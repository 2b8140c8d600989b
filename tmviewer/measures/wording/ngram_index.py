"""An inverted index of the trigrams of spellings and sound keys, which selects candidates."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import batched

import numpy as np
from scipy import sparse

from tmviewer.measures.wording.normalisation import split_words
from tmviewer.measures.wording.phonetics import compute_sound_keys
from tmviewer.runtime.arrays import FloatArray, IntArray, NamedArrays

# Increase this when normalisation, sound keys or grams change: cached indexes are then rebuilt.
INDEX_VERSION = 1
BUCKET_BITS = 18
# A text up to this length also gets grams that tolerate one substitution: it has too few trigrams.
MAX_SHORT_LETTERS = 4
# A document's length counts with this exponent: 0 would ignore it, and 0.5 give a cosine.
LENGTH_EXPONENT = 0.3
BATCH_SIZE = 50_000

_SEPARATOR = "\n"


@dataclass(frozen=True, eq=False)
class NgramIndex:
    """Gram `g` is in the documents `postings[offsets[g] : offsets[g + 1]]`."""

    offsets: IntArray
    postings: IntArray
    norms: FloatArray

    @classmethod
    def build(cls, documents: Iterable[Sequence[str]]) -> NgramIndex:
        """Index `documents`, each given by its normalised words."""
        blocks = [_hash_grams(batch) for batch in batched(documents, BATCH_SIZE, strict=False)]
        matrix = sparse.vstack(blocks or [_hash_grams([])], format="csr")
        norms = np.maximum(np.diff(matrix.indptr), 1) ** LENGTH_EXPONENT
        inverted = matrix.tocsc()
        return cls(inverted.indptr, inverted.indices, norms.astype(np.float32))

    @classmethod
    def from_arrays(cls, arrays: NamedArrays) -> NgramIndex:
        return cls(arrays["offsets"], arrays["postings"], arrays["norms"])

    def to_arrays(self) -> NamedArrays:
        return {"offsets": self.offsets, "postings": self.postings, "norms": self.norms}

    def score_documents(self, weighted_texts: Iterable[tuple[str, float]]) -> FloatArray:
        """Return each document's IDF-weighted overlap with the texts of a query."""
        scores = np.zeros(len(self.norms), np.float32)
        for gram, weight in _weigh_grams(tuple(weighted_texts)):
            documents = self.postings[self.offsets[gram] : self.offsets[gram + 1]]
            scores[documents] += weight * np.log1p(len(scores) / (len(documents) + 1))
        return scores / self.norms


@lru_cache(maxsize=4)  # A search passes one query to the index of each block.
def _weigh_grams(weighted_texts: tuple[tuple[str, float], ...]) -> list[tuple[int, float]]:
    """Return the ascending grams of the texts, each with the highest weight of those it is in."""
    matrix = _hash_grams([split_words(text) for text, _ in weighted_texts]).tocoo()
    weights: dict[int, float] = {}
    for index, gram in zip(matrix.row.tolist(), matrix.col.tolist(), strict=True):
        weights[gram] = max(weights.get(gram, 0.0), weighted_texts[index][1])
    return sorted(weights.items())


def hash_word(word: str) -> int:
    """Return a 64-bit hash that is the same in every process."""
    data = word.encode()
    return zlib.crc32(data) << 32 | zlib.crc32(data[::-1])


def _hash_grams(documents: Sequence[Sequence[str]]) -> sparse.csr_array:
    """Return a boolean matrix of documents by gram buckets."""
    vocabulary = list({word for words in documents for word in words})
    sounds = dict(zip(vocabulary, compute_sound_keys(vocabulary), strict=True))
    text = "".join(
        f"{_spell_document(words)} {_spell_document([sounds[word] for word in words]).upper()}"
        f"{_SEPARATOR}"
        for words in documents
    )
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    is_separator = codes == ord(_SEPARATOR)
    is_gap = is_separator | (codes == ord(" "))
    is_gram = ~(is_gap[:-2] | is_gap[1:-1] | is_gap[2:])
    multiplier = np.uint32(0x9E3779B1)
    hashes = ((codes[:-2] * multiplier + codes[1:-1]) * multiplier + codes[2:]) * multiplier
    rows = np.cumsum(is_separator, dtype=np.int32)[:-2][is_gram]
    buckets = (hashes[is_gram] >> (32 - BUCKET_BITS)).astype(np.int32)
    shape = len(documents), 1 << BUCKET_BITS
    return sparse.csr_array((np.ones(len(rows), bool), (rows, buckets)), shape)


def _spell_document(words: Sequence[str]) -> str:
    """Return strings, separated by spaces, whose trigrams are the document's grams."""
    joined = "".join(words)
    strings = [f"^{joined[:2]} <{joined}>"]
    if len(words) > 1:
        strings += [f"<{word}>" if len(word) < 2 else f"<{word[:2]} {word[-2:]}>" for word in words]
    if 1 < len(joined) <= MAX_SHORT_LETTERS:
        strings += [
            f"{index}{joined[:index]}{joined[index + 1 :]}=" for index in range(len(joined))
        ]
    return " ".join(strings)
