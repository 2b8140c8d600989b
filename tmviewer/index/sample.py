"""The bundled sample collection."""

__lazy_modules__ = ["tmviewer.index.register_import", "tmviewer.register.readers.reading"]

from tmviewer.index.collection import Collection
from tmviewer.index.register_import import import_records
from tmviewer.register.readers.reading import read_records
from tmviewer.runtime.job import Job
from tmviewer.runtime.resource_paths import RESOURCES

SAMPLE_DIRECTORY = (RESOURCES / "sample").resolve()
SAMPLE_INBOX_DIRECTORY = RESOURCES / "sample-inbox"
SAMPLE_PARTICULARS_PATH = RESOURCES / "sample-particulars.csv"


def install_sample_particulars(collection: Collection, job: Job) -> None:
    """Import the sample's invented particulars, unless `collection` ever had any."""
    if not collection.get_catalogue(corrected=False).register.revision:
        records, _ = read_records([SAMPLE_PARTICULARS_PATH], job=job)
        import_records(collection, records, SAMPLE_PARTICULARS_PATH.name, job)
