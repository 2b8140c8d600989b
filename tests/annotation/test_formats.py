import base64
import io
import json
from dataclasses import replace

import numpy as np
import pytest
import resvg_py
from lxml import etree
from PIL import Image
from pycocotools.coco import COCO

from tests.support import marks
from tests.support.drafts import (
    compute_bounds,
    create_box,
    create_disc,
    create_polylines,
    summarise_figures,
    to_points,
)
from tmviewer.annotation.exporting import ExportFormat, export_corrections
from tmviewer.annotation.importing import MergeOutcome, import_corrections
from tmviewer.decomposition.edits import transforms
from tmviewer.decomposition.edits.differences import are_equivalent
from tmviewer.decomposition.edits.draft import create_figure
from tmviewer.decomposition.model import Decomposition, EdgeEdit, Kind, Label, Role, Shape
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import Correction, CorrectionVersions, ReviewState

TEXT = '<b>R&D</b> "中文" ]]>'
SVG = {"svg": "http://www.w3.org/2000/svg"}


def create_varied_decomposition():
    rotation = transforms.create_rotation(*to_points((300, 80), (310, 80), (310, 85)))
    ellipse = transforms.create_shape_in_box(Kind.ELLIPSE, *to_points((250, 60), (350, 100)))
    triangle = transforms.create_polygon(to_points((20, 200), (90, 200), (50, 140)))
    letters = create_polylines(create_box(100, 330, 140, 380), create_box(110, 340, 130, 370))
    figures = (
        create_figure([create_disc(60, 60, 40), create_disc(60, 60, 20)], layers=2),
        create_figure([ellipse.apply_affine(rotation)]),
        create_figure([create_box(-10, 5, 395, 395)], Role.FRAME),
        create_figure([create_box(250, 150, 300, 180).apply_affine(rotation)]),
        create_figure([triangle]),
        create_figure([Shape(Kind.POLYLINES, (to_points((200, 250), (300, 250)),))]),
        replace(create_figure([letters, create_disc(170, 355)], Role.WORDS), text=TEXT),
    )
    return Decomposition(figures, (EdgeEdit((2, 5), Label.CIRCLE),))


def save_correction(collection, sha256, name):
    correction = Correction(
        create_varied_decomposition(), ReviewState.CORRECTED, "a\x01<", "2025-03-01", name
    )
    corrections.update_versions(
        collection.work, [(sha256, lambda _: CorrectionVersions((correction,)))]
    )


@pytest.fixture
def sha256(collection):
    """The hash of dots.png, which is corrected."""
    digest = marks.compute_sha256(collection.read_filing("dots.png"))
    save_correction(collection, digest, "dots.png")
    return digest


@pytest.fixture
def external_sha256(collection):
    """The hash of a corrected image of 400 x 500 pixels outside the collection."""
    page = Image.new("RGB", (400, 500), "white")
    page.paste("black", (100, 300, 200, 400))
    digest = collection.work.store_image(marks.encode_image(page))
    save_correction(collection, digest, "../query.png")
    return digest


# pycocotools converts its masks without NumPy 2's `copy` keyword.
@pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
def test_coco_export_loads_in_pycocotools(collection, sha256, external_sha256, tmp_path):
    save_correction(collection, "f" * 64, "absent.png")
    report = export_corrections(collection, tmp_path / "out.json", Job(), ExportFormat.COCO)
    assert (report.written_count, report.missing_image_count) == (2, 1)
    coco = COCO(tmp_path / "out.json")
    assert [(i["file_name"], i["width"], i["height"]) for i in coco.imgs.values()] == [
        ("../query.png", 400, 500),
        ("dots.png", 400, 400),
    ]
    annotations = coco.imgToAnns[2]
    names = [coco.cats[each["category_id"]]["name"] for each in annotations]
    assert names == [*["ellipse"] * 2, *["rectangle"] * 2, "triangle", "polylines", "words"]
    for annotation in annotations:
        assert coco.annToMask(annotation).sum() == pytest.approx(annotation["area"], rel=0.03)
    assert annotations[0]["bbox"] == [20, 20, 80, 80]
    assert annotations[2]["bbox"] == [0, 5, 395, 390]
    assert annotations[-1]["attributes"]["text"] == TEXT


def test_svg_suffix_selects_svg_and_keeps_text(run_cli, collection, sha256, tmp_path):
    for name in ("out.SVG", "out.json", "out"):
        result = run_cli("corrections", "export", collection.directory, tmp_path / name)
        assert result.exit_code == 0
    for name in ("out.json", "out"):
        assert json.loads((tmp_path / name).read_text())["sha256"] == sha256
    root = etree.parse(tmp_path / "out.SVG").getroot()
    assert (root.get("width"), root.get("height")) == ("400", "400")
    assert root.findtext(".//svg:text", namespaces=SVG) == TEXT
    rendered = Image.open(io.BytesIO(resvg_py.svg_to_bytes(svg_path=str(tmp_path / "out.SVG"))))
    pixels = np.asarray(rendered.convert("RGB"), int)
    x, y = create_varied_decomposition().figures[1].points.astype(int).T
    assert (pixels[y, x, 0] - pixels[y, x, 1] > 80).all()


def test_svg_of_several_marks_is_sheet_or_directory(collection, sha256, external_sha256, tmp_path):
    export_corrections(collection, tmp_path / "out.svg", Job())
    nested = etree.parse(tmp_path / "out.svg").findall(".//svg:svg", SVG)
    assert [each.get("viewBox") for each in nested] == ["0 0 400 500", "0 0 400 400"]
    export_corrections(collection, tmp_path / "out", Job(), ExportFormat.SVG)
    expected_names = {"dots.svg", f"{external_sha256[:16]}.svg"}
    assert {path.name for path in (tmp_path / "out").iterdir()} == expected_names


@pytest.mark.parametrize(
    ("export_format", "output", "file"),
    [("coco", "a.json", "a.json"), ("svg", "a.svg", "a.svg"), ("labelme", "a", "a/dots.json")],
)
def test_only_earlier_export_is_replaced(
    run_cli, collection, sha256, tmp_path, export_format, output, file
):
    def run_export(path):
        return run_cli(
            "corrections", "export", collection.directory, path, "--format", export_format
        )

    assert [run_export(tmp_path / output).exit_code for _ in range(2)] == [0, 0]
    (tmp_path / file).write_text('{"version": "5.0.1", "shapes": []}')
    assert "Cannot overwrite" in run_export(tmp_path / output).stderr
    assert json.loads((tmp_path / file).read_text())["shapes"] == []
    assert "inside the image directory" in run_export(collection.directory / output).stderr


def test_labelme_round_trip_preserves_figures(collection, sha256, external_sha256, tmp_path):
    directory = tmp_path / "out"
    export_corrections(collection, directory, Job(), ExportFormat.LABELME)
    document = json.loads((directory / "dots.json").read_text())
    assert (directory / document["imagePath"]).samefile(collection.directory / "dots.png")
    external = json.loads((directory / f"{external_sha256[:16]}.json").read_text())
    page = Image.open(io.BytesIO(base64.b64decode(external["imageData"])))
    assert page.size == (external["imageWidth"], external["imageHeight"]) == (400, 500)
    assert page.convert("L").point(lambda level: level < 128).getbbox() == (100, 300, 200, 400)

    report = import_corrections(collection, directory, Job())
    assert (report.outcomes, report.changed) == ({MergeOutcome.KNOWN: 2}, {})
    corrections.update_versions(collection.work, [(sha256, CorrectionVersions.reset_applied)])
    import_corrections(collection, directory / "dots.json", Job())
    imported = corrections.load_correction(collection.work, sha256)
    assert are_equivalent(imported, create_varied_decomposition(), 0.5)


def write_labelme_file(path, **changes):
    shapes = [
        {"label": "logo", "shape_type": "circle", "points": [[100, 100], [130, 140]]},
        {"label": "Frame", "shape_type": "rectangle", "points": [[390, 390], [10, 10]]},
        {"label": "logo", "points": [[200, 50], [300, 200], [180, 200]]},
        *(
            {"label": "text", "shape_type": "rectangle", "points": points, "group_id": 0}
            | {"description": "ORBIS"}
            for points in ([[50, 300], [90, 340]], [[100, 300], [140, 340]])
        ),
    ]
    document = {"shapes": shapes, "imagePath": "D:\\scans\\dots.png", "imageWidth": 400} | changes
    path.write_text(json.dumps(document, indent=2), "utf-8-sig")
    return path


def test_labelme_shapes_become_figures(collection, tmp_path):
    import_corrections(collection, write_labelme_file(tmp_path / "a.json"), Job())
    sha256 = marks.compute_sha256(collection.read_filing("dots.png"))
    imported = corrections.load_correction(collection.work, sha256)
    kinds = [kind for kind, *_ in summarise_figures(imported)]
    assert kinds == ["ellipse", "rectangle", "triangle", "polylines"]
    assert compute_bounds(imported.shapes[0]) == pytest.approx([50, 50, 150, 150])
    assert [(each.role, each.text) for each in imported.figures[1::2]] == [
        (Role.FRAME, None),
        (Role.WORDS, "ORBIS"),
    ]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"imagePath": "absent.png"}, "not in the collection"),
        ({"imageWidth": 800}, "800 × "),
        ({"shapes": [{"shape_type": "mask", "points": [[0, 0], [9, 9]]}]}, "'mask'"),
        ({"shapes": [{"points": [[0, 0]]}]}, "at least 3 points"),
        ({"shapes": [{"points": "none"}]}, "points"),
    ],
)
def test_invalid_labelme_file_aborts_import(collection, tmp_path, changes, cause):
    (directory := tmp_path / "in").mkdir()
    write_labelme_file(directory / "a.json")
    write_labelme_file(directory / "b.json", **changes)
    with pytest.raises(UserError, match=f"b.json: .*{cause}"):
        import_corrections(collection, directory, Job())
    assert not corrections.list_corrected_marks(collection.work)
