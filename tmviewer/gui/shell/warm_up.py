"""Preload the measures and the other tabs while the user chooses a query."""

__lazy_modules__ = [
    "tmviewer.measures.precompilation",
    "tmviewer.search.query",
    "tmviewer.search.retrieval",
]

from contextlib import suppress
from importlib import import_module

from tmviewer.gui.shell.tabs import TABS
from tmviewer.index.collection import Collection
from tmviewer.index.sample import SAMPLE_DIRECTORY
from tmviewer.measures.precompilation import (
    INDEXING_KERNEL_MODULES,
    SEARCH_KERNEL_MODULES,
    compile_kernels,
)
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.search.query import load_file_query
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings


def prepare_kernels(job: Job) -> None:
    """Compile the search's kernels while the indexing processes compile theirs; load both."""
    with suppress(OSError):  # If the cache cannot be written, the search will report it.
        compile_kernels(SEARCH_KERNEL_MODULES + INDEXING_KERNEL_MODULES, job)


def warm_up_search(collection: Collection, job: Job) -> None:
    """Search for a sample mark, to import and compile everything that a search needs."""
    prepare_kernels(job)
    # Any error is reported when the user searches.
    with suppress(UserError):
        query = load_file_query(collection, min(SAMPLE_DIRECTORY.glob("*.png")))
        rank_filings(collection, query, SearchSettings(), job.create_silent_child())
    import_module("tmviewer.search.explanation")
    import_tabs(job)


def import_tabs(job: Job) -> None:
    for tab in TABS.values():
        job.raise_if_cancelled()
        tab.import_factory()
