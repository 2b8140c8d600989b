from pathlib import Path

from tests.support.exports import import_text
from tmviewer.index.sample import (
    SAMPLE_DIRECTORY,
    SAMPLE_INBOX_DIRECTORY,
    SAMPLE_PARTICULARS_PATH,
    install_sample_particulars,
)
from tmviewer.register.fields import Field
from tmviewer.register.readers.reading import read_records
from tmviewer.runtime.job import Job


def test_sample_matches_manifest_and_size_limit():
    lines = (Path(__file__).parents[2] / "packaging" / "sample.txt").read_text().splitlines()
    listed = [artwork for line in lines for artwork in line.partition("#")[0].split()]
    sizes = [file.stat().st_size for file in SAMPLE_DIRECTORY.iterdir()]
    assert len(sizes) == len(listed)
    assert sum(sizes) < 3_000_000


def test_every_sample_filing_has_particulars_labelled_as_invented():
    paths = [SAMPLE_PARTICULARS_PATH, SAMPLE_INBOX_DIRECTORY / "applications.csv"]
    records, diagnostics = read_records(paths)
    assert not diagnostics
    assert all(record.values[Field.OWNER].startswith("Invented") for record in records)
    file_names = {record.values[Field.FILE] for record in records}
    assert file_names >= {path.name for path in SAMPLE_DIRECTORY.iterdir()}


def test_sample_particulars_are_installed_once(collection):
    install_sample_particulars(collection, Job())
    import_text(collection.work, "Number,Status\nDEMO-2001,Expired\n")
    install_sample_particulars(collection, Job())
    (record,) = collection.get_catalogue().get_particulars("DEMO-2001", "")
    assert (record.name, record.status) == ("Kelviks", "Expired")
