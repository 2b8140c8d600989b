"""The sources of the annotation queue."""

__lazy_modules__ = ["tmviewer.search.ranking"]

from dataclasses import dataclass

from tmviewer.annotation.queue import (
    AnnotationQueue,
    Shard,
    create_confidence_queue,
    create_gain_queue,
    create_mark_queue,
)
from tmviewer.evaluation.lists import load_list
from tmviewer.index.collection import Collection
from tmviewer.runtime.job import Job
from tmviewer.search.ranking import Ranking
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import CorrectionVersions, ReviewState

GAIN, CONFIDENCE, RESULTS, DISPUTES = "gain", "confidence", "results", "disputes"
SOURCES = {
    GAIN: "Most useful first",
    CONFIDENCE: "Least certain first",
    RESULTS: "Search results",
    DISPUTES: "Disagreements",
}
"""Any other source is the key of a ground-truth list."""

# A ranking covers the whole collection; only its top entries are queued.
MAX_QUEUED_RESULTS = 200


@dataclass(frozen=True)
class QueueOptions:
    source: str
    state: ReviewState | None
    partition: Shard


@dataclass
class QueueState:
    """A queue and its progress, updated by `record_versions`."""

    unfiltered_queue: AnnotationQueue
    """The selected partition of the source, before filtering by state."""
    queue: AnnotationQueue
    states: dict[str, ReviewState]
    disputed: set[str]
    resolving_disputes: bool
    """Whether a mark counts as done when its disagreement is resolved, not when it is reviewed."""
    done_count: int

    def record_versions(self, sha256: str, versions: CorrectionVersions) -> None:
        was_done = self._is_done(sha256)
        self.states.pop(sha256, None)
        if versions.applied:
            self.states[sha256] = versions.state
        (self.disputed.add if versions.conflicts else self.disputed.discard)(sha256)
        if (
            was_done != self._is_done(sha256)
            and self.unfiltered_queue.find_position(sha256) is not None
        ):
            self.done_count += -1 if was_done else 1

    def _is_done(self, sha256: str) -> bool:
        return sha256 not in self.disputed if self.resolving_disputes else sha256 in self.states


def load_queue_state(
    collection: Collection,
    options: QueueOptions,
    ranking: Ranking | None,
    previous_queue: AnnotationQueue | None,
    job: Job,
) -> QueueState:
    """Load the marks that match `options`, after those of `previous_queue`. Call in a worker."""
    catalogue = collection.index.list_images()
    states, disputed = (
        corrections.get_review_states(collection.work),
        corrections.get_disputed_paths(collection.work),
    )
    if options.source == GAIN:
        unfiltered_queue = create_gain_queue(collection, job)
    elif options.source == CONFIDENCE:
        unfiltered_queue = create_confidence_queue(catalogue)
    elif options.source == DISPUTES:
        unfiltered_queue = create_mark_queue(catalogue, disputed)
    elif options.source == RESULTS:
        hits = (
            [ranking[index] for index in range(min(len(ranking), MAX_QUEUED_RESULTS))]
            if ranking
            else []
        )
        unfiltered_queue = create_mark_queue(catalogue, {hit.sha256: hit.name for hit in hits})
    else:
        unfiltered_queue = create_mark_queue(
            catalogue, _load_list_marks(collection, options.source)
        )
    unfiltered_queue = unfiltered_queue.select_shard(options.partition)
    queue = (
        unfiltered_queue.filter_by_state(options.state, states)
        if options.state
        else unfiltered_queue
    )
    resolving_disputes = options.source == DISPUTES
    done_count = (
        0 if resolving_disputes else int(unfiltered_queue.get_membership_mask(list(states)).sum())
    )
    queue = queue.preserve_order(previous_queue) if previous_queue else queue
    return QueueState(
        unfiltered_queue, queue, states, set(disputed), resolving_disputes, done_count
    )


def _load_list_marks(collection: Collection, key: str) -> dict[str, str]:
    """Return names by SHA-256: each query of the list `key`, followed by its relevant marks."""
    marks: dict[str, str] = {}
    if ground_truth := load_list(collection.work, key):
        for sha256, query in ground_truth.queries.items():
            marks[sha256] = query.name
            marks |= {
                mark: verdict.name
                for mark, verdict in ground_truth.get_effective_judgements(sha256).items()
                if verdict.relevant
            }
    return marks
