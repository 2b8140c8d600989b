import pytest

from tmviewer.register.joining import compute_join, join_particulars


def join_by_name(names, numbers=None, files=None):
    keys = numbers or files
    pairs = join_particulars(names, numbers or [""] * len(keys), files or [""] * len(keys))
    return {names[image]: keys[row] for image, row in pairs}


@pytest.mark.parametrize(
    "path", ["2020/Café.png", "Café.png", "D:/marks/2020/CAFE\u0301.PNG", "Café", "/2020/café"]
)
def test_path_matches_by_suffix_ignoring_case(path):
    assert join_by_name(["2020/Café.png", "2020/other.png"], files=[path]) == {
        "2020/Café.png": path
    }


@pytest.mark.parametrize("path", ["a.png", "2022/a.png", "2020/a.jpg"])
def test_ambiguous_or_different_path_does_not_match(path):
    assert not join_by_name(["2020/a.png", "2021/a.png"], files=[path])


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("x/000123456.jpg", "123456"),
        ("87123456_logo.png", "87/123,456"),
        ("2019-012345 (2).png", "2019-012345"),
        ("UK00003456789_1.jpg", "UK 00003456789"),
        ("3456789.jpg", "UK00003456789"),
        ("tm12.png", "12"),
    ],
)
def test_number_in_file_name_matches(name, number):
    assert join_by_name([name, "other.png"], [number, "999"]) == {name: number}


def test_other_numbers_in_name_do_not_match():
    names = [f"img_{number}_1_039002.jpg" for number in ("099037358", "099054452", "100000691")]
    assert join_by_name(names, ["1", "39002", "099037358", "099054452"]) == {
        names[0]: "099037358",
        names[1]: "099054452",
    }


def test_digit_in_word_does_not_match_padded_number():
    assert not join_by_name(["html5.png"], ["000000005"])


def test_same_digits_with_other_office_prefix_do_not_match():
    assert not join_by_name(["EU003456789.jpg"], ["UK00003456789"])


def test_path_takes_precedence_over_number():
    assert join_particulars(["1.png", "2.png"], ["1", "2"], ["2.png", ""]) == [(1, 0)]


def test_number_in_directory_name_matches():
    names = ["018/000/018000001/000160000009.JPG", "2024/a.png"]
    assert join_by_name(names, ["018000001", "18", "2024"]) == {names[0]: "018000001"}


@pytest.mark.parametrize(("numbers", "pairs"), [(["2024", "5001"], [(0, 1)]), (["2024"], [])])
def test_year_in_file_names_is_ambiguous(numbers, pairs):
    names = [f"2024_{number}.jpg" for number in range(5001, 5005)]
    join = compute_join(names, numbers, [""] * len(numbers))
    assert join.pairs == pairs
    assert join.ambiguous_rows == {0: {0, 1, 2, 3}}


def test_name_with_two_filings_numbers_is_ambiguous():
    join = compute_join(["4001_5001.jpg"], ["4001", "5001"], ["", ""])
    assert (join.pairs, join.ambiguous_rows) == ([], {0: {0}, 1: {0}})


def test_generic_path_does_not_take_image_of_other_row():
    assert join_particulars(["a/logo.png"], ["", ""], ["a/logo.png", "logo"]) == [(0, 0)]
