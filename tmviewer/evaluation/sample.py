"""The ground-truth list bundled with the sample collection."""

from tmviewer.evaluation.changes import begin_edit
from tmviewer.evaluation.edits import set_list_name
from tmviewer.evaluation.importing import merge_records, read_resolved_records
from tmviewer.index.collection import Collection
from tmviewer.runtime.resource_paths import RESOURCES

SAMPLE_GROUND_TRUTH_PATH = RESOURCES / "sample-truth.csv"
_SAMPLE_LIST_KEY = "sample"
_INSTALLED_SETTING = "sample list given"


def install_sample_list(collection: Collection) -> None:
    """Add the bundled list to the workspace once, so that a deleted list is not restored."""
    work_file = collection.work
    if work_file.get_setting(_INSTALLED_SETTING):
        return
    records, _ = read_resolved_records(collection, SAMPLE_GROUND_TRUTH_PATH)
    with begin_edit(work_file) as transaction:
        set_list_name(transaction, _SAMPLE_LIST_KEY, "Sample (model-labelled)")
        merge_records(transaction, _SAMPLE_LIST_KEY, records)
        work_file.set_setting(_INSTALLED_SETTING, True)
