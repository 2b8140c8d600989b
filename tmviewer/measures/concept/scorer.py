"""Scoring by the concept model, for an image or for a description in words."""

import numpy as np
from scipy.special import expit

from tmviewer.decomposition.model import Decomposition
from tmviewer.measures.concept.comparison import (
    CHUNK_SIZE,
    Transform,
    compute_products,
    get_embedding_table,
)
from tmviewer.measures.concept.extractor import DEVICE_EMBEDDINGS, EMBEDDINGS
from tmviewer.measures.concept.model import embed_texts
from tmviewer.measures.concept.whitening import load_whitening
from tmviewer.measures.features import FeatureSource, ModelExtractor
from tmviewer.measures.geometry.vectors import normalise_rows
from tmviewer.measures.protocol import Evidence, MatchDetails, Scorer, Scores, SearchContext
from tmviewer.measures.subject.titles import describe_common_subject, load_subjects, to_profiles
from tmviewer.runtime.arrays import FloatArray, IntArray
from tmviewer.runtime.job import Job
from tmviewer.runtime.parallel import map_chunks

# The explanation mentions the concept from this score on.
MIN_REPORTED_SCORE = 0.7
# The model was trained on captions, which this resembles more than a bare "bird" does.
CAPTION_TEMPLATE = "a logo of {}"
# A description and an image that fit have a cosine of about 0.1.
DESCRIPTION_MIDPOINT, DESCRIPTION_LOGIT_SCALE = 0.07, 30
# Similar devices raise a pair's cosine by this fraction of their lead. Different devices do not
# lower it, because the words alone can conflict.
DEVICE_WEIGHT = 0.5
# An identical subject closes this fraction of the gap between a pair's cosine and 1.
SUBJECT_WEIGHT = 0.25
# A pair's shortfall from this cosine speaks against a weak match by another measure.
MIN_RELATED_COSINE = 0.4


class ConceptScorer(Scorer):
    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        extractors: list[ModelExtractor] = [EMBEDDINGS, DEVICE_EMBEDDINGS]
        self.query_embeddings = {each: self._embed_query(each) for each in extractors}
        self._features = {
            each: context.source.complete_model_features(each, context.job) for each in extractors
        }
        self._whole, self._device = (
            self._compare_embeddings(each, load_whitening(each).whiten_embeddings)
            for each in extractors
        )
        self._subject = np.sqrt(self._compare_embeddings(EMBEDDINGS, _compute_profiles))

    def select_candidates(self, rows: IntArray, limit: int) -> IntArray:
        return self._context.select_best_rows(rows, self.score_rows(rows).values, limit)

    def score_rows(self, rows: IntArray) -> Scores:
        gaps = 1 - np.minimum(combine_cosines(self._whole[rows], self._device[rows]), 1)
        return Scores(1 - gaps * (1 - SUBJECT_WEIGHT * self._subject[rows]) / 2)

    def compute_evidence(self, rows: IntArray) -> Evidence:
        """Return the evidence. The cosine of the devices is NaN if either mark has none."""
        whole, device = self._whole[rows], self._device[rows]
        return {
            "concept": whole,
            "device concept": device,
            "concept subject": self._subject[rows],
            "concept shortfall": np.maximum(MIN_RELATED_COSINE - combine_cosines(whole, device), 0),
        }

    def explain_match(self, row: int, hit: Decomposition) -> MatchDetails:
        rows = np.array([row])
        embedding = np.frombuffer(self._features[EMBEDDINGS].read_rows(rows)[0], np.int8)
        embeddings = np.stack([self.query_embeddings[EMBEDDINGS], embedding])
        if clause := describe_common_subject(load_subjects().compute_probabilities(embeddings)):
            return MatchDetails(clause)
        is_similar = self.score_rows(rows).values[0] >= MIN_REPORTED_SCORE
        return MatchDetails("the concept model sees a like motif" if is_similar else "")

    def _compare_embeddings(self, extractor: ModelExtractor, transform: Transform) -> FloatArray:
        query = self.query_embeddings[extractor]
        return compute_products(self._features[extractor], query, transform)

    def _embed_query(self, extractor: ModelExtractor) -> IntArray:
        """Return the query's stored embedding, which needs no model, or else compute one."""
        image, sha256, source = self._context.image, self._context.sha256, self._context.source
        assert image
        is_stored = not (extractor.follows_corrections and image.is_corrected)
        record = source.find_or_extract_record(extractor, image, sha256 if is_stored else None)
        assert record
        return np.frombuffer(record, np.int8)


def _compute_profiles(embeddings: IntArray) -> FloatArray:
    return to_profiles(load_subjects().compute_probabilities(embeddings))


def combine_cosines(whole: FloatArray, device: FloatArray) -> FloatArray:
    """Return the similarity of marks from the cosines of the `whole` marks and of the `device`s."""
    return np.asarray(whole + DEVICE_WEIGHT * np.fmax(device - whole, 0))


def score_description(
    source: FeatureSource, description: str, rows: IntArray, job: Job
) -> FloatArray:
    """Score how well `description` fits the image of each of `rows`."""
    caption = CAPTION_TEMPLATE.format(description)
    query = normalise_rows(embed_texts(source.find_model(EMBEDDINGS), [caption])[0])
    features = source.load_features(EMBEDDINGS)
    table, slots = get_embedding_table(features.records), features.slots[rows]
    chunks = map_chunks(
        lambda chunk: normalise_rows(table[slots[chunk]]) @ query,
        len(rows),
        CHUNK_SIZE,
        "Comparing",
        job,
    )
    cosines = np.concatenate([np.empty(0), *chunks])
    return np.asarray(expit(DESCRIPTION_LOGIT_SCALE * (cosines - DESCRIPTION_MIDPOINT)))
