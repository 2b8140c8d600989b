import base64
import io
import re
import shutil

import pytest
from PIL import Image

from tests.support.exports import EXPORT_CSV
from tests.support.register_xml import (
    ST66,
    build_st66,
    build_st66_image,
    build_st66_record,
    write_archive,
)
from tmviewer.index.collection import Collection


def test_unmatched_rows_are_reported(run_cli, collection_directory, tmp_path):
    (path := tmp_path / "export.csv").write_text(EXPORT_CSV + "gone.png,000900\n", "utf-8")
    result = run_cli("particulars", collection_directory, path)
    assert "8 new, 0 updated; 7 match an image, 1 match none" in result.stdout
    assert "line 9: no image matches gone.png" in result.stderr
    output = run_cli(
        "search", collection_directory, collection_directory / "star.png", "--status", "live"
    ).stdout
    assert "more/star-copy.png" in output
    assert "trio-framed.png" not in output


def test_options_resolve_unknown_headings_and_ambiguous_dates(run_cli, collection, tmp_path):
    (path := tmp_path / "export.csv").write_text("Scan,Lodged\nbars.png,01/02/2024\n")
    command = ["particulars", collection.directory, path, "--no-refresh"]
    for extra_options, expected_hint in (
        (["--column", "scan=file", "--column", "Lodged=filed"], "--column"),
        (["--dates", "day-first"], "“Lodged”"),
    ):
        result = run_cli(*command)
        assert result.exit_code
        assert expected_hint in result.stderr
        command += extra_options
    assert not run_cli(*command).exit_code
    catalogue = collection.get_catalogue()
    sha256 = catalogue.get_sha256(catalogue.find_row("bars.png"))
    assert catalogue.get_particulars("bars.png", sha256)[0].filed == "2024-02-01"


def list_filings(directory):
    """Return the (image name, wording) of each filing that has particulars."""
    with Collection.open(directory) as collection:
        catalogue = collection.get_catalogue()
        return {
            (re.sub(r"_[0-9a-f]{8}\.", ".", name), particulars.name)
            for row, name in enumerate(catalogue.names.tolist())
            for particulars in catalogue.register.load_particulars(row)
        }


def build_record(number, wording, image_contents=""):
    return build_st66(build_st66_record(number, wording, build_st66_image(image_contents)))


@pytest.fixture
def new_images(collection_directory):
    """Two image files that are not in the collection."""
    with Image.open(collection_directory / "bars.png") as image:
        streams = {angle: io.BytesIO() for angle in (90, 180)}
        for angle, stream in streams.items():
            image.rotate(angle).save(stream, "PNG", compress_level=1)
    return [stream.getvalue() for stream in streams.values()]


def test_archived_images_become_searchable(run_cli, collection_directory, tmp_path, new_images):
    image, other_image = new_images
    files_before = sorted(collection_directory.rglob("*"))
    encoded_image = base64.encodebytes(other_image).decode()
    archive = {
        "a/a.xml": build_record("KH/1/M", "A", "<MarkImageFilename>LOGO</MarkImageFilename>"),
        "a/logo.png": image,
        "b/b.xml": build_record("20002", "B"),
        "b/markImage.png": other_image,
        "b/banner.png": other_image,
        "c.xml": build_record("30003", "C", f"<MarkImageBinary>{encoded_image}</MarkImageBinary>"),
        "d.xml": build_record("40004", "D", "<MarkImageURI>file://4/1.PNG</MarkImageURI>"),
        "e.xml": build_record("50005", "E"),
    }
    paths = [
        write_archive(tmp_path / "records.zip", archive),
        write_archive(tmp_path / "images.zip", {"images/4/1.PNG": other_image}),
    ]
    result = run_cli("particulars", collection_directory, *paths)
    assert "5 new, 0 updated; 4 match an image" in result.stdout
    assert re.findall("Warning: ([^:]*)", result.stderr) == ["records.zip/b/banner.png"]
    assert list_filings(collection_directory) == {
        (".imported/KH-1-M.png", "A"),
        (".imported/20002.png", "B"),
        (".imported/30003.png", "C"),
        (".imported/40004.png", "D"),
        ("50005", "E"),
    }
    assert sorted(collection_directory.rglob("*")) == files_before
    (query := tmp_path / "query.png").write_bytes(image)
    assert ".imported/KH-1-M_" in run_cli("search", collection_directory, query).stdout


def test_later_archive_replaces_image(run_cli, collection, tmp_path, new_images):
    (tmp_path / "a.xml").write_text(build_record("20002", "B"))
    for image in new_images:
        path = write_archive(tmp_path / "images.zip", {"20002.png": image})
        run_cli("particulars", collection.directory, tmp_path / "a.xml", path, "--no-refresh")
    run_cli("particulars", collection.directory, tmp_path / "a.xml", "--no-refresh")
    (stored_path,) = collection.workspace.imported_directory.iterdir()
    assert stored_path.read_bytes() == new_images[1]


def test_image_of_collection_is_not_copied(run_cli, collection_directory, tmp_path):
    record = "<MarkImageFilename>{}</MarkImageFilename>".format
    (collection_directory / "more" / "a.xml").write_text(build_record(1, "A", record("star-copy")))
    bars = (collection_directory / "bars.png").read_bytes()
    archive = {"b.xml": build_record(2, "B", record("bars.png")), "bars.png": bars}
    path = write_archive(tmp_path / "b.zip", archive)
    assert not run_cli("particulars", collection_directory, collection_directory, path).exit_code
    assert list_filings(collection_directory) == {("more/star-copy.png", "A"), ("bars.png", "B")}


def test_failed_import_stores_nothing(run_cli, collection, tmp_path, new_images):
    archive = {"a.xml": build_record(1, "A"), "markImage.png": new_images[0], "b.xml": ST66[:700]}
    result = run_cli(
        "particulars", collection.directory, write_archive(tmp_path / "a.zip", archive)
    )
    assert result.exit_code
    assert re.search(r"a\.zip/b\.xml: line \d+", result.stderr)
    assert not list_filings(collection.directory)
    assert not list(collection.workspace.imported_directory.iterdir())


def test_encoding_option_and_ambiguous_join(run_cli, collection_directory, tmp_path):
    (path := tmp_path / "export.csv").write_text("Number,Name\n2024,Café\n", "mac-roman")
    for number in (5001, 5002):
        shutil.copy(collection_directory / "bars.png", collection_directory / f"2024_{number}.png")
    result = run_cli("particulars", collection_directory, path, "--encoding", "mac-roman")
    assert "line 2: 2024 is ambiguous" in result.stderr
    assert list_filings(collection_directory) == {("2024", "Café")}
