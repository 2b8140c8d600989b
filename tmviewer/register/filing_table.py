"""The join of the particulars with the image files, which defines a collection's filings.

Every image file is a filing. So is every record that has a wording and joins no readable image.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tmviewer.register.facets import Facet, expand_code_terms, expand_vienna_terms, split_list_terms
from tmviewer.register.fields import Field
from tmviewer.register.joining import join_with_former_names
from tmviewer.register.register import Register
from tmviewer.register.status import list_status_terms
from tmviewer.runtime.arrays import BoolArray, IntArray, NameArray, NamedArrays
from tmviewer.workspace.work_file import WorkFile

FACET_TOKENIZERS: dict[str, Callable[[str], Iterable[str]]] = {
    Field.STATUS: list_status_terms,
    Field.NICE: split_list_terms,
    Field.VIENNA: expand_vienna_terms,
    Field.US_CODES: expand_code_terms,
}


@dataclass(frozen=True, eq=False)
class FilingTable:
    """A `Register`'s arrays over indexed and pending files, which indexing does not change."""

    revision: str
    names: NameArray
    """The files and the filings without an image, sorted."""
    has_file: BoolArray
    """For each of `names`."""
    rows: IntArray
    """The index in `names` of each filing, ascending."""
    ids: IntArray
    earliest_dates: IntArray
    stored_facets: dict[str, Facet]

    @classmethod
    def from_files(cls, file_names: NameArray) -> Self:
        """Return the table of a collection without particulars."""
        rows = np.arange(len(file_names), dtype=np.int32)
        zeros = np.zeros_like(rows)
        facets = dict.fromkeys(FACET_TOKENIZERS, Facet([], zeros, np.zeros((2, 0), np.int32)))
        return cls("", file_names, np.ones(len(rows), bool), rows, zeros, zeros, facets)

    @classmethod
    def from_arrays(cls, revision: str, file_names: NameArray, arrays: NamedArrays) -> Self:
        """Return the table that `build_filing_arrays` built for `file_names`."""
        has_file = arrays["has_file"]
        names = np.empty(len(has_file), file_names.dtype)
        names[has_file], names[~has_file] = file_names, _decode_json(arrays["word_only_names"])
        facets = {
            field: Facet(
                _decode_json(arrays[f"{field} terms"]),
                arrays[f"{field} cells"],
                arrays[f"{field} links"],
            )
            for field in FACET_TOKENIZERS
        }
        return cls(
            revision, names, has_file, arrays["rows"], arrays["ids"], arrays["earliest"], facets
        )

    def create_register(
        self, work: WorkFile, is_listed: BoolArray, names: NameArray, vienna_masks: IntArray
    ) -> Register:
        """Return the register of a catalogue whose `names` are `self.names[is_listed]`."""
        selection = slice(None) if is_listed.all() else is_listed[self.rows]
        return Register(
            work,
            self.revision,
            names,
            vienna_masks,
            np.cumsum(is_listed, dtype=np.int32)[self.rows[selection]] - 1,
            self.ids[selection],
            self.earliest_dates[selection],
            {
                field: replace(facet, cells=facet.cells[selection])
                for field, facet in self.stored_facets.items()
            },
        )


def get_import_revision(work: WorkFile) -> str:
    """Return a value that changes with every import of particulars; "" before the first."""
    with work.begin_read() as db:
        cursor = db.execute("SELECT revision FROM particulars_imports ORDER BY id DESC LIMIT 1")
        return str((cursor.fetchone() or ("",))[0])


def build_filing_arrays(
    work: WorkFile, file_names: list[str], former_names: Sequence[tuple[str, str]]
) -> NamedArrays:
    """Join the stored particulars with the sorted `file_names`, in a form that can be cached."""
    columns = ["id", "name != ''", "key", "number", "file", "filed", "priority", *FACET_TOKENIZERS]
    with work.begin_read() as db:
        records = db.execute(f"SELECT {', '.join(columns)} FROM particulars").fetchall()
    # A sentinel record for the images without particulars.
    records.append((0, False, *[""] * (len(columns) - 2)))
    ids, has_wording, keys, numbers, files, filed, priority, *cells = (
        [record[column] for record in records] for column in range(len(columns))
    )
    joined = join_with_former_names(file_names, numbers, files, former_names)
    pairs = np.array(joined, np.int64).reshape(-1, 2)
    bare_files = np.setdiff1d(np.arange(len(file_names)), pairs[:, 0])
    word_only = np.setdiff1d(np.flatnonzero(has_wording), pairs[:, 1])
    names = file_names + [
        _get_filing_name(keys[i], numbers[i], files[i]) for i in word_only.tolist()
    ]
    name_indices = np.concatenate([pairs[:, 0], bare_files, np.arange(len(file_names), len(names))])
    record_indices = np.concatenate(
        [pairs[:, 1], np.full_like(bare_files, len(records) - 1), word_only]
    )
    name_order = np.array(sorted(range(len(names)), key=names.__getitem__), np.int64)
    rows, record_indices = np.divmod(
        np.unique(np.argsort(name_order)[name_indices] * len(records) + record_indices),
        len(records),
    )
    order, has_file = record_indices.tolist(), name_order < len(file_names)
    dates = (min(filed[i] or priority[i], priority[i] or filed[i]) for i in order)
    arrays = {
        "has_file": has_file,
        "word_only_names": _encode_json([names[i] for i in name_order[~has_file].tolist()]),
        "rows": rows.astype(np.int32),
        "ids": np.array(ids)[record_indices],
        "earliest": np.array([int(day.replace("-", "") or 0) for day in dates], np.int32),
    }
    for (field, tokenize), column in zip(FACET_TOKENIZERS.items(), cells, strict=True):
        facet = Facet.from_texts((column[index] for index in order), tokenize)
        arrays[f"{field} terms"] = _encode_json(facet.terms)
        arrays[f"{field} cells"], arrays[f"{field} links"] = facet.cells, facet.links
    return arrays


def _get_filing_name(key: str, number: str, file: str) -> str:
    """Name a filing without an image. If it shares its number, `key` ends with a qualifier."""
    qualifier = key.partition("/")[2]
    return f"{number} ({qualifier})" if number and qualifier else number or file


def _encode_json(value: object) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _decode_json(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())
