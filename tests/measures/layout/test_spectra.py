import numpy as np
import pytest

from tests.support.layouts import (
    compute_layout_similarity,
    compute_mark_signatures,
    create_dot_mark,
    create_mark,
    create_random_mark,
    generate_grid,
)
from tmviewer.decomposition.layout_graph.graph import MAX_NEIGHBOURS, LayoutSettings
from tmviewer.measures.layout.spectra import (
    MAX_SIGNATURES_PER_SIZE,
    MAX_SUBGRAPH_SIZE,
    Signatures,
    compute_laplacian_spectrum,
)


def create_random_graph(rng, order):
    upper = np.triu(rng.random((order, order)) < 0.4, 1)
    return (upper | upper.T).astype(float)


def test_path_spectrum_matches_closed_form():
    path = np.eye(4, k=1) + np.eye(4, k=-1)
    assert compute_laplacian_spectrum(path) == pytest.approx(
        2 - 2 * np.cos(np.pi * np.arange(4) / 4)
    )


@pytest.mark.parametrize("seed", range(10))
def test_spectrum_is_invariant_to_vertex_order(seed):
    rng = np.random.default_rng(seed)
    adjacency, order = create_random_graph(rng, 9), rng.permutation(9)
    shuffled = adjacency[np.ix_(order, order)]
    assert compute_laplacian_spectrum(shuffled) == pytest.approx(
        compute_laplacian_spectrum(adjacency), abs=1e-9
    )


@pytest.mark.parametrize("seed", range(10))
def test_signatures_are_invariant_to_shape_order(seed):
    mark = create_random_mark(np.random.default_rng(seed), 4 + seed)
    shuffled = create_mark(*mark.shapes[::-1])
    assert compute_mark_signatures(shuffled).to_bytes() == compute_mark_signatures(mark).to_bytes()


@pytest.mark.parametrize("seed", range(10))
def test_eigenvalues_interlace_after_adding_edge(seed):
    without = create_random_graph(np.random.default_rng(seed), 8)
    without[0, 1] = without[1, 0] = 0
    added = without.copy()
    added[0, 1] = added[1, 0] = 1
    before, after = compute_laplacian_spectrum(without), compute_laplacian_spectrum(added)
    assert (np.diff(np.column_stack([before, after]).ravel()) > -1e-9).all()
    assert (after - before).sum() == pytest.approx(2)


@pytest.mark.parametrize("count", [0, 1])
def test_fewer_than_two_shapes_have_no_layout(count):
    empty, pair = (
        compute_mark_signatures(create_dot_mark(generate_grid(count, 1))),
        compute_mark_signatures(create_dot_mark(generate_grid(2, 1))),
    )
    assert not empty
    assert not Signatures.from_bytes(empty.to_bytes())
    assert np.isnan(compute_layout_similarity(empty, pair))
    assert np.isnan(compute_layout_similarity(pair, empty))


@pytest.mark.parametrize("neighbours", [1, 2, MAX_NEIGHBOURS])
def test_signature_count_is_bounded(neighbours):
    actual = compute_mark_signatures(
        create_random_mark(np.random.default_rng(0), 200), LayoutSettings(neighbours)
    )
    assert len(actual.rows) <= 2 + (MAX_SUBGRAPH_SIZE - 1) * MAX_SIGNATURES_PER_SIZE
    assert compute_layout_similarity(
        actual, Signatures.from_bytes(actual.to_bytes())
    ) == pytest.approx(1)
