"""Matching of rows of particulars to images."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tmviewer.imaging.paging.pages import split_page_path
from tmviewer.register.values import normalize_number
from tmviewer.workspace.paths import IMPORTED_PREFIX

# A shorter digit run in a file name may be a page or version number, or part of a word.
MIN_NUMBER_DIGITS = 4
# A directory with more images is a batch, whatever its name.
MAX_IMAGES_PER_FILING = 10

_WORD = re.compile(r"[^\s_()\[\]]+")
_DIGITS = re.compile(r"\d+")
_YEAR = re.compile(r"(19|20)\d\d")

type ImageRowPair = tuple[int, int]
"""(image index, row index)."""
type _RowsByKey = dict[str, list[int]]


@dataclass
class Join:
    pairs: list[ImageRowPair] = field(default_factory=list)
    ambiguous_rows: defaultdict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The images that each row fits but was not joined to."""

    def add_match(self, image: int, rows: Sequence[int], *, is_certain: bool = True) -> None:
        if is_certain and len(rows) == 1:
            self.pairs.append((image, rows[0]))
        else:
            for row in rows:
                self.ambiguous_rows[row].add(image)


def compute_join(names: Sequence[str], numbers: Sequence[str], files: Sequence[str]) -> Join:
    """Return `_join_files` for the images `names`. Each page gets the rows of its file."""
    file_names = [split_page_path(name)[0] for name in names]
    if file_names == names:
        return _join_files(names, numbers, files)
    pages_by_file: defaultdict[str, list[int]] = defaultdict(list)
    for image, file_name in enumerate(file_names):
        pages_by_file[file_name].append(image)
    file_join, pages = _join_files(list(pages_by_file), numbers, files), [*pages_by_file.values()]
    join = Join([(image, row) for file, row in file_join.pairs for image in pages[file]])
    for row, file_indices in file_join.ambiguous_rows.items():
        join.ambiguous_rows[row] = {pages[file][0] for file in file_indices}
    return join


def _join_files(names: Sequence[str], numbers: Sequence[str], files: Sequence[str]) -> Join:
    """Join rows, given by their `numbers` and `files`, to the image files `names`.

    A path match takes precedence. The remaining rows and images are joined by a number in the file
    name, and then by the name of a directory. Imported copies join only by their exact path, and
    do not keep their row from joining the collection's own files.
    """
    join = Join()
    own_names = {i: name for i, name in enumerate(names) if not name.startswith(IMPORTED_PREFIX)}
    if any(files):
        _join_by_path(join, names, own_names, files)
    for join_by_number in (_join_by_file_name, _join_by_directory):
        images = {image for image, _ in join.pairs}
        if remaining := {image: name for image, name in own_names.items() if image not in images}:
            rows = {row for image, row in join.pairs if image in own_names}
            keys: _RowsByKey = defaultdict(list)
            for row, number in enumerate(numbers):
                if number and row not in rows:
                    keys[normalize_number(number)].append(row)
            if keys:
                join_by_number(join, remaining, dict(keys), numbers)
    return join


def join_particulars(
    names: Sequence[str], numbers: Sequence[str], files: Sequence[str]
) -> list[ImageRowPair]:
    """Return the pairs of `compute_join`."""
    return compute_join(names, numbers, files).pairs


def join_with_former_names(
    names: Sequence[str],
    numbers: Sequence[str],
    files: Sequence[str],
    former_names: Sequence[tuple[str, str]],
) -> list[ImageRowPair]:
    """Like `join_particulars`, but an image without a row also joins by its former names."""
    pairs = join_particulars(names, numbers, files)
    if not former_names:
        return pairs
    joined = {image for image, _ in pairs}
    unjoined = {name: image for image, name in enumerate(names) if image not in joined}
    aliases = [(unjoined[name], former) for name, former in former_names if name in unjoined]
    if aliases:
        # The joined names take part, because they determine which number in a name counts.
        all_names = [*(names[image] for image in joined), *(former for _, former in aliases)]
        pairs += {
            (aliases[index - len(joined)][0], row)
            for index, row in join_particulars(all_names, numbers, files)
            if index >= len(joined)
        }
    return pairs


def _join_by_path(
    join: Join, names: Sequence[str], own_names: dict[int, str], files: Sequence[str]
) -> None:
    exact = {name: image for image, name in enumerate(names)}
    paths = [(row, path) for row, cell in enumerate(files) for path in cell.splitlines()]
    join.pairs += ((exact[path], row) for row, path in paths if path in exact)
    exact_images = {image for image, _ in join.pairs}
    inexact_paths = [(row, path) for row, path in paths if path not in exact]
    # The exported path may have more or fewer directories, or no extension.
    by_suffix, by_name = defaultdict(list), defaultdict(list)
    for image, name in own_names.items() if inexact_paths else ():
        normalized_name = _normalize_path(name)
        for variant in {normalized_name, normalized_name.rpartition(".")[0]} - {""}:
            by_name[variant].append(image)
            for suffix in _list_suffixes(variant):
                by_suffix[suffix].append(image)
    for row, path in inexact_paths:
        normalized_path = _normalize_path(path)
        matches = (by_name[each] for each in _list_suffixes(normalized_path) if each in by_name)
        candidates = by_suffix.get(normalized_path) or next(matches, [])
        # An image that another row names exactly is not claimed through a generic "logo.png".
        is_certain = len(candidates) == 1 and (
            candidates[0] not in exact_images or bool(_DIGITS.search(_get_stem(path)))
        )
        for image in candidates[:MAX_IMAGES_PER_FILING]:
            join.add_match(image, [row], is_certain=is_certain)


def _list_suffixes(path: str) -> list[str]:
    """Return "/a/b" and "/b" for "/a/b"."""
    return [path[separator.start() :] for separator in re.finditer("/", path)]


def _join_by_file_name(
    join: Join, names: dict[int, str], keys: _RowsByKey, numbers: Sequence[str]
) -> None:
    # "UK00003456789" also matches its digits alone.
    rows_by_key: _RowsByKey = {}
    for key, rows in keys.items():
        if not key.isdigit() and (digits := normalize_number("".join(_DIGITS.findall(key)))):
            rows_by_key.setdefault(digits, []).extend(rows)
    rows_by_key |= keys

    # Names are compared with those that have the same count of digit runs.
    positions_by_count: dict[int, list[_RunPosition]] = {}
    for image, name in names.items():
        stem = _get_stem(name)
        if stem_rows := rows_by_key.get(normalize_number(stem)):
            join.add_match(image, stem_rows)
            continue
        runs, words = list(_DIGITS.finditer(stem)), list(_WORD.finditer(stem))
        if len(runs) not in positions_by_count:
            positions_by_count[len(runs)] = [_RunPosition() for _ in runs]
        for position, run in zip(positions_by_count[len(runs)], runs, strict=True):
            word = next(word[0] for word in words if word.end() >= run.end())
            word_rows = rows_by_key.get(normalize_number(word))
            rows = word_rows or keys.get(normalize_number(run[0]), [])
            is_long = len(run[0]) >= MIN_NUMBER_DIGITS
            if is_long:
                position.values.add(run[0])
            if rows and (is_long or (len(runs) == 1 and run[0] == numbers[rows[0]])):
                position.matches[image] = rows
                position.has_only_years &= bool(_YEAR.fullmatch(numbers[rows[0]]))
    for positions in filter(None, positions_by_count.values()):
        _join_best_position(join, positions)


@dataclass
class _RunPosition:
    """The digit runs at one position of similar file names."""

    values: set[str] = field(default_factory=set)
    matches: dict[int, list[int]] = field(default_factory=dict)
    """The matching rows, by image."""
    has_only_years: bool = True


def _join_best_position(join: Join, positions: list[_RunPosition]) -> None:
    """Join by the position that distinguishes most filings, and then most files.

    Another position holds a date or a batch number, so its matches are ambiguous.
    """
    max_value_count = max(len(position.values) for position in positions)

    def score_position(position: _RunPosition) -> tuple[int, int]:
        if position.has_only_years and len(position.values) < max_value_count:
            return 0, 0
        return len({rows[0] for rows in position.matches.values()}), len(position.values)

    scores = list(map(score_position, positions))
    best = [each for each, score in zip(positions, scores, strict=True) if score == max(scores)]
    for position, score in zip(positions, scores, strict=True):
        for image, rows in position.matches.items():
            is_agreed = all(other.matches.get(image, rows) == rows for other in best)
            is_first = position is best[0] and score[0] > 0
            join.add_match(image, rows, is_certain=is_first and is_agreed)


def _join_by_directory(
    join: Join, names: dict[int, str], keys: _RowsByKey, _numbers: Sequence[str]
) -> None:
    images_by_directory = defaultdict(list)
    for image, name in names.items():
        for directory in name.split("/")[:-1]:
            images_by_directory[directory].append(image)
    for directory, images in images_by_directory.items():
        rows = keys.get(normalize_number(directory), [])
        # Years and the groups of a number, as in 018/000/018000001, are shorter.
        if rows and len(directory) > MIN_NUMBER_DIGITS:
            for image in dict.fromkeys(images):
                join.add_match(image, rows, is_certain=len(images) <= MAX_IMAGES_PER_FILING)


def _get_stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def _normalize_path(path: str) -> str:
    return "/" + unicodedata.normalize("NFC", path).casefold().lstrip("/")
