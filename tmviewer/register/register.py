"""The particulars of a catalogue's filings, as arrays."""

__lazy_modules__ = ["tmviewer.decomposition.vienna"]

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from tmviewer.decomposition.vienna import decode_code_mask
from tmviewer.register.facets import Facet, expand_code_terms
from tmviewer.register.fields import Field, Particulars
from tmviewer.runtime.arrays import BoolArray, IntArray, NameArray
from tmviewer.workspace.work_file import WorkFile

SUGGESTED_FACET = "suggested"


@dataclass(frozen=True, eq=False)
class Register:
    """Arrays with one element per filing.

    An image with several records of particulars is several filings here, which are filtered
    independently. An image with none is one filing with every field missing.
    """

    work: WorkFile
    revision: str
    """Empty if no particulars were ever imported."""
    names: NameArray
    """The name of each catalogue row."""
    vienna_masks: IntArray
    """The suggested Vienna codes of each catalogue row."""
    rows: IntArray
    """The catalogue row of each filing, ascending."""
    ids: IntArray
    """The id of each filing's particulars, or 0."""
    earliest_dates: IntArray
    """The earlier of its filing and priority dates as 20240131, or 0."""
    stored_facets: dict[str, Facet]
    """By field."""

    @cached_property
    def facets(self) -> dict[str, Facet]:
        """The fields, and the Vienna codes that the decomposition suggests."""
        masks, cells = np.unique(self.vienna_masks[self.rows], return_inverse=True)
        facet = Facet.from_texts(map(_format_suggested_codes, masks.tolist()), expand_code_terms)
        return self.stored_facets | {SUGGESTED_FACET: replace(facet, cells=facet.cells[cells])}

    def get_filing_range(self, row: int) -> range:
        return range(*self.rows.searchsorted(np.array([row, row + 1], self.rows.dtype)))

    def to_row_mask(self, filing_mask: BoolArray) -> BoolArray:
        """Return the mask of the catalogue rows that have a filing in `filing_mask`."""
        row_mask = np.zeros(len(self.names), bool)
        row_mask[self.rows[filing_mask]] = True
        return row_mask

    def find_id(self, key: str) -> int:
        """Return the id of the record whose normalised number is `key`, or -1."""
        with self.work.begin_read() as db:
            row = db.execute("SELECT id FROM particulars WHERE key = ?", (key,)).fetchone()
        return int(row[0]) if row else -1

    def read_wordings(self) -> list[tuple[int, str]]:
        """Return the id and the wording of every record that has one."""
        with self.work.begin_read() as db:
            return db.execute("SELECT id, name FROM particulars WHERE name != ''").fetchall()

    def load_particulars(self, row: int) -> list[Particulars]:
        """Return the records of the catalogue row `row`: usually one, or none."""
        ids = [int(self.ids[filing]) for filing in self.get_filing_range(row)]
        if not any(ids):
            return []
        query = f"SELECT {', '.join(Field)} FROM particulars WHERE id = ?"
        with self.work.begin_read() as db:
            return [Particulars(*record) for key in ids for record in db.execute(query, (key,))]


@cache
def _format_suggested_codes(mask: int) -> str:
    # Cached, because each new catalogue makes thousands of calls in a loop that holds the GIL.
    return ", ".join(decode_code_mask(mask))
