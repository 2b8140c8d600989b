import os
import subprocess
import sys
from types import ModuleType, SimpleNamespace

from filelock import FileLock

from tmviewer.measures import precompilation
from tmviewer.runtime.arrays import declared_signatures
from tmviewer.runtime.job import Job

SEARCH_SCRIPT = """
import sys
from pathlib import Path
from numba.core.dispatcher import Dispatcher
from tmviewer.index.collection import Collection
from tmviewer.measures.precompilation import *
from tmviewer.search.query import load_file_query
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings

modules = INDEXING_KERNEL_MODULES + SEARCH_KERNEL_MODULES
kernels = [k for module in modules for k in vars(module).values() if isinstance(k, Dispatcher)]
compile_kernels(modules, Job())
before = [len(kernel.signatures) for kernel in kernels]
with Collection.open(Path(sys.argv[1])) as collection:
    query = load_file_query(collection, collection.directory / "trio.png")
    rank_filings(collection, query, SearchSettings(), Job())
assert before == [len(kernel.signatures) for kernel in kernels] == [1] * len(kernels), kernels
"""


def test_search_calls_kernels_only_with_their_declared_types(collection_directory):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run(
        [sys.executable, "-c", SEARCH_SCRIPT, collection_directory], env=environment, check=True
    )


def test_module_locked_by_another_process_is_postponed(tmp_path, monkeypatch):
    compiled, stages = [], []
    other_process = FileLock(tmp_path / "first.lock")

    def compile_signature(signature):
        compiled.append(signature)
        other_process.release()

    statistics = SimpleNamespace(cache_path=tmp_path, cache_misses=1)
    dispatcher = SimpleNamespace(signatures=[], stats=statistics, compile=compile_signature)
    modules = [ModuleType("first"), ModuleType("second")]
    for module in modules:
        monkeypatch.setitem(declared_signatures, module.__name__, [(dispatcher, module.__name__)])
    with other_process:
        precompilation.compile_kernels(modules, Job(lambda progress: stages.append(progress.stage)))
    assert compiled == ["second", "first"]
    assert set(stages) == {precompilation.COMPILING_STAGE}
