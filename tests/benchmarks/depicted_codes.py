"""How often the office's own code is among the codes suggested for what a mark depicts.

    tmviewer index FOLDER --workspace DIR --concept
    tmviewer particulars FOLDER CODED.csv --workspace DIR
    python -m tests.benchmarks.depicted_codes FOLDER DIR

Each filing that the office coded as depicting something is a query, and does not vote for itself.
"""

import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean

from tmviewer.index.collection import Collection
from tmviewer.measures.features import MarkData
from tmviewer.register.facets import split_list_terms
from tmviewer.runtime.job import Job
from tmviewer.search.code_suggestions import CODED_FIELDS, is_depicted_code, suggest_depicted_codes

LEVELS = {"category": 1, "division": 2, "section": 3}


def truncate_codes(codes, depth):
    return {tuple(code.split(".")[:depth]) for code in codes}


def measure_hit_rates(collection):
    """Return the hits and misses by field and level."""
    catalogue, outcomes = collection.get_catalogue(), defaultdict(list)
    for row in catalogue.has_image.nonzero()[0]:
        for field in CODED_FIELDS:
            cells = (getattr(each, field) for each in catalogue.register.load_particulars(row))
            codes = [code for cell in filter(None, cells) for code in split_list_terms(cell)]
            if expected := list(filter(is_depicted_code, codes)):
                sha256 = catalogue.get_sha256(row)
                mark = MarkData(partial(collection.load_picture, sha256))
                suggestions = suggest_depicted_codes(collection, mark, sha256, Job())
                suggested = [
                    code for each in suggestions if each.field is field for code in each.titles
                ]
                for level, depth in LEVELS.items():
                    common = truncate_codes(expected, depth) & truncate_codes(suggested, depth)
                    outcomes[field, level].append(bool(common))
    return outcomes


if __name__ == "__main__":
    with Collection.open(*map(Path, sys.argv[1:3])) as opened:
        for (field, level), hits in measure_hit_rates(opened).items():
            print(f"{field.label}, by {level}: {fmean(hits):.3f} of {len(hits)} filings")
