import pytest

from tests.support import marks
from tests.support.exports import import_text
from tmviewer.runtime.job import Job
from tmviewer.search.dispatch import run_search
from tmviewer.search.grouping import GroupedRanking
from tmviewer.search.owner_folding import fold_by_owner
from tmviewer.search.query import load_file_query
from tmviewer.search.request import SearchRequest

STAR_NAMES = ["more/star-copy.png", "red-star.jpg", "star.png"]


@pytest.mark.parametrize(
    ("owners_and_wordings", "expected_groups"),
    [
        (["Nova Inc.,", "NOVA INC,", "Nova Inc.,"], [STAR_NAMES]),
        (["Nova Inc.,", "Zed SA,", "Nova Inc.,"], [STAR_NAMES[::2]]),
        (["Nova Inc.,", "Nova Inc.,Astra", "Nova Inc.,"], [STAR_NAMES[::2]]),
        (["Zed SA,", "Nova Inc.,", "Nova Inc.,"], [STAR_NAMES[1:]]),
        ([",", ",", ","], [STAR_NAMES[::2]]),
    ],
)
def test_only_near_identical_marks_of_one_owner_fold(
    collection, owners_and_wordings, expected_groups
):
    red_star = marks.render_image(marks.make_star(150, 150, 110, colour="red"), size=(300, 300))
    marks.write_files(collection.directory, {"red-star.jpg": marks.encode_image(red_star, "JPEG")})
    collection.refresh_index(Job())
    rows = [
        *map(",".join, zip(STAR_NAMES, owners_and_wordings, strict=True)),
        "more/hexagon.png,Nova Inc.,",
    ]
    import_text(collection.work, "\n".join(["File,Owner,Wording", *rows]))
    query = load_file_query(collection, collection.directory / "star.png")
    ranking = run_search(collection, SearchRequest(), query, Job())
    groups = fold_by_owner(collection, GroupedRanking(ranking))
    names = [
        sorted(ranking[position].name for position in groups.get_positions(index))
        for index in range(len(groups))
    ]
    assert [group for group in names if len(group) > 1] == expected_groups
    assert sum(map(len, names)) == len(ranking)
