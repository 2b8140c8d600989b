from dataclasses import replace

import numpy as np
import pytest

from tests.support import marks
from tests.support.layouts import (
    DEFAULT_SETTINGS,
    create_box,
    create_disc,
    create_dot_mark,
    create_figure,
    create_mark,
    generate_grid,
    generate_ring,
)
from tmviewer.decomposition.layout_graph.graph import LayoutSettings, build_layout_graph
from tmviewer.decomposition.layout_graph.salience import find_salient_layout
from tmviewer.decomposition.model import Decomposition, EdgeEdit, Kind, Label, Role, Shape
from tmviewer.index.feature_source import CatalogueFeatures
from tmviewer.measures.features import MarkData
from tmviewer.measures.layout.rarity import compute_rarity
from tmviewer.measures.layout.scorer import LayoutScorer
from tmviewer.measures.options import MatchOptions
from tmviewer.measures.protocol import SearchContext
from tmviewer.runtime.job import Job
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import Correction, CorrectionStatus, ReviewState

GRID = create_dot_mark(generate_grid(3, 3))
# Specks between the dots change every nearest neighbour.
GRID_WITH_DETAILS = create_mark(
    *(create_disc(50 + 100 * x, 50 + 100 * y, 6) for x, y in generate_grid(2, 2)), *GRID.shapes
)
LETTER_L = np.array([[0, 0], [15, 0], [15, 85], [70, 85], [70, 100], [0, 100], [0, 0]], float)
HIDDEN_LAYOUTS = {
    "wreath": create_dot_mark(generate_ring(30)),
    "face": create_mark(create_disc(0, 0, 9), create_disc(60, 0, 9), create_box(30, 60, 40, 8)),
    "letters": create_mark(
        *(Shape(Kind.POLYLINES, (np.add(LETTER_L, (x, 0)),)) for x in (0, 90, 180))
    ),
    "strokes": create_mark(*(create_box(0, y, 100, 4) for y in (0, 150, 300))),
    "interlocked": create_dot_mark(generate_ring(3), radius=150),
    "beside large words": Decomposition(
        (*GRID.figures, create_figure(create_box(1500, 0, 1000, 300), Role.WORDS))
    ),
    "empty": Decomposition(()),
}


def create_scorer(collection, decomposition, *, is_corrected=False):
    source = CatalogueFeatures(collection, collection.get_catalogue())
    mark = MarkData(None, decomposition, is_corrected)
    return LayoutScorer(SearchContext(mark, None, "", MatchOptions(), source, Job()))


def compute_evidence(collection, decomposition, name="dots.png", **options):
    rows = np.array([collection.get_catalogue().find_row(name)])
    evidence = create_scorer(collection, decomposition, **options).compute_evidence(rows)
    return {key: values[0] for key, values in evidence.items()}


@pytest.mark.parametrize("name", HIDDEN_LAYOUTS)
def test_fragments_and_letters_have_no_salient_layout(name):
    layout = find_salient_layout(HIDDEN_LAYOUTS[name], DEFAULT_SETTINGS)
    assert (layout.salience, layout.graph.edges) == (0, ())


def test_bar_and_discs_of_similar_area_have_comparable_size():
    mark = create_mark(
        create_disc(0, 0, 70), create_disc(200, 0, 70), create_box(100, 190, 150, 30)
    )
    layout = find_salient_layout(mark, DEFAULT_SETTINGS)
    assert len(layout.graph.vertices) == 3
    assert layout.salience > 0.8


def test_manual_edge_makes_layout_salient():
    edited = replace(HIDDEN_LAYOUTS["face"], edge_edits=(EdgeEdit((0, 1), Label.CIRCLE),))
    layout = find_salient_layout(edited, DEFAULT_SETTINGS)
    assert layout.salience > 0.5
    assert layout.graph.labels[0, 1] is Label.CIRCLE


def test_pair_is_less_rare_than_ring():
    pair, ring = (
        build_layout_graph(create_dot_mark(positions), DEFAULT_SETTINGS)
        for positions in (generate_grid(2, 1), generate_ring(9))
    )
    assert compute_rarity(ring, DEFAULT_SETTINGS) == 1
    assert (
        compute_rarity(pair, LayoutSettings(rotation_invariant=True))
        < compute_rarity(pair, DEFAULT_SETTINGS)
        < 0.7
    )


def test_common_arrangement_gives_less_evidence(collection, collection_directory):
    image = marks.render_png(marks.make_circle(100, 200, 60), marks.make_circle(300, 200, 60))
    marks.write_files(collection_directory, {"pair.png": image})
    collection.refresh_index(Job())
    evidence = compute_evidence(collection, create_dot_mark(generate_grid(2, 1)), "pair.png")
    assert evidence["layout"] > 0.95
    assert 0.3 < evidence["salient layout"] < 0.65


def test_salient_evidence_ignores_details(collection):
    evidence = compute_evidence(collection, GRID_WITH_DETAILS)
    assert evidence["layout"] < 0.5
    assert evidence["salient layout"] > 0.8
    assert compute_evidence(collection, create_dot_mark(generate_ring(8)))["salient layout"] == 0
    assert np.isnan(compute_evidence(collection, HIDDEN_LAYOUTS["wreath"])["salient layout"])


def test_salient_layout_proposes_candidates(collection, collection_directory):
    # The plain score prefers this mark, which has the query's specks at full size.
    centres = [shape.centre + 100 for shape in GRID_WITH_DETAILS.shapes]
    image = marks.render_png(*(marks.make_circle(x, y, 20) for x, y in centres))
    marks.write_files(collection_directory, {"mesh.png": image})
    collection.refresh_index(Job())
    names = collection.get_catalogue().names
    rows = create_scorer(collection, GRID_WITH_DETAILS).select_candidates(np.arange(len(names)), 1)
    assert names[rows].tolist() == ["dots.png", "mesh.png"]


def test_common_edges_use_vertices_of_whole_graph(collection):
    row = collection.get_catalogue().find_row("dots.png")
    details = create_scorer(collection, GRID_WITH_DETAILS).explain_match(row, GRID)
    assert details.similarity == "the shapes are arranged alike"
    assert {end for edge, _ in details.common_edges for end in edge.ends} == set(range(4, 13))


def test_corrections_are_trusted_more_and_edge_edits_count(collection, collection_directory):
    detected = compute_evidence(collection, GRID)["salient layout"]
    assert compute_evidence(collection, GRID, is_corrected=True)["salient layout"] > detected
    correction = Correction(GRID, ReviewState.CORRECTED, "annotator-a", "2020-01-01", "dots.png")
    sha256 = marks.compute_sha256((collection_directory / "dots.png").read_bytes())
    corrections.update_versions(
        collection.work,
        [(sha256, lambda versions: versions.add_correction(correction, CorrectionStatus.APPLIED))],
    )
    assert compute_evidence(collection, GRID)["salient layout"] > detected
    edited = replace(GRID, edge_edits=(EdgeEdit((3, 4), Label.CIRCLE), EdgeEdit((1, 4), None)))
    assert compute_evidence(collection, edited)["salient layout"] < 0.8 * detected
