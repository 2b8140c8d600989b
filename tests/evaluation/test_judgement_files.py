import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tmviewer.evaluation.judgement_files import read_judgement_records
from tmviewer.evaluation.trec import decode_name, encode_name, format_run_lines
from tmviewer.runtime.errors import UserError

deterministic = settings(derandomize=True, database=None, deadline=None, max_examples=200)
EXPECTED_JUDGEMENTS = [("q 1.png", "007.png", True), ("q 1.png", "é%.png", False)]


def parse_content(directory, name, content):
    path = directory / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_judgement_records(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.qrels", "q%201.png 0 007.png 1\nq%201.png 0 é%25.png 0\n"),
        ("a.txt", "\ufeff# by eye\r\nq%201.png\tQ0\t007.png\t2 \r\n\r\nq%201.png 0 é%.png 0"),
        ("a.tsv", "q%201.png\t0\t007.png\t1\nq%201.png\t0\té%25.png\t0\n"),
        ("a.tsv", "q%201.png 0 007.png 1\nq%201.png 0 é%25.png 0\n"),
        ("a.tsv", "q 1.png\t007.png\t1\nq 1.png\té%.png\t0\n"),
        ("a.tsv", '"q 1.png"\t"007.png"\t"1"\n"q 1.png"\t"é%.png"\t"0"\n'),
        ("a.qrels", "q%201.png 0 007.png 1\nq%201.png 0 é%25.png 0\n".encode("utf-16")),
        ("a.tsv", "query-id\tcorpus-id\tscore\nq 1.png\t007.png\t1\nq 1.png\té%.png\t0\n"),
        ("a.txt", "qid\titer\tdocno\trel\nq 1.png\t0\t007.png\t1\nq 1.png\t0\té%.png\t0\n"),
        ("a.qrels", "qid Q0 docid rel\nq%201.png 0 007.png 1\nq%201.png 0 é%25.png 0\n"),
        ("a.csv", "query,score,mark,grade\nq 1.png,0.1,007.png,1\nq 1.png,0.9,é%.png,0\n"),
        ("a.csv", "query,mark,relevant\nq 1.png,007.png,1\nq 1.png,é%.png,0\n"),
        ("a.CSV", "List;;\n\nGrade;QUERY;File name\nYes;q 1.png;007.png\n;;\nno;q 1.png;é%.png"),
    ],
)
def test_format_variants_parse_to_same_records(tmp_path, name, content):
    records = parse_content(tmp_path, name, content)
    assert [(s.query.name, s.mark.name, s.grade > 0) for s in records] == EXPECTED_JUDGEMENTS


def test_class_table_needs_no_query_column(tmp_path):
    records = parse_content(tmp_path, "a.csv", "file,group,note\na.png,ring,x\nb.png,ring,\n")
    assert [(s.query.name, s.mark, s.class_name) for s in records] == [
        ("a.png", None, "ring"),
        ("b.png", None, "ring"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "query,mark,relevant\nq,a,\n"),
        ("a.csv", "query,mark,relevant\nq,a,-1\n"),
        ("a.qrels", "q 0 a -1"),
    ],
)
def test_blank_or_negative_grade_yields_no_judgement(tmp_path, name, content):
    (record,) = parse_content(tmp_path, name, content)
    assert record.mark is None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.qrels", "q 0 a 1\nq Q0 a 1 0.9 tmviewer\n", "line 2 has 6 fields"),
        ("a.qrels", "q 0 a 1\n\nq 0 b 0.5\n", "line 3 has the verdict '0.5'"),
        ("a.tsv", "q\t0\t\t1\n", "line 1 has an empty name"),
        ("a.qrels", "q 0 a 1\nq 0 555\n", "line 2 has 3 fields"),
        ("a.csv", "query,mark,grade,record type\nq,a,1,withdrawal\n", "withdrawal with a grade"),
        ("a.qrels", "\n", "holds no judgements"),
        ("a.csv", "query,mark,relevant\nq,a,maybe\n", "line 2 has the verdict 'maybe'"),
        ("a.csv", "query,mark,relevant\n,a,1\n", "line 2 names no query"),
        ("a.csv", "query,mark,mark sha256\nq,a,12\n", "line 2 has a mark sha256"),
        ("a.csv", "q.png,a.png,1\n", "no header line"),
        ("a.csv", "query,mark,similar?\nq,a,no\n", "no column is named “relevant”"),
        ("a.csv", "query,mark,file\nq,a,b\n", "two columns"),
    ],
)
def test_parse_error_reports_line_and_reason(tmp_path, name, content, cause):
    with pytest.raises(UserError, match=cause):
        parse_content(tmp_path, name, content)


@deterministic
@given(st.text(min_size=1))
def test_any_name_round_trips_as_single_field(name):
    (line,) = format_run_lines(name, [(name, 0.5)])
    assert line.split() == [encode_name(name), "Q0", encode_name(name), "1", "0.500000", "tmviewer"]
    assert decode_name(encode_name(name)) == name


def test_tied_scores_are_written_strictly_decreasing():
    lines = format_run_lines("q", zip("abcde", [1, 1, 0.5, 0, 0], strict=True))
    assert [float(line.split()[4]) for line in lines] == [1, 0.999999, 0.5, 0.000001, 0]


FUZZ_TOKENS = [
    *' \t\n\r,;"%#\0\ufeff',
    "q.png",
    "0",
    "1",
    "-1",
    "yes",
    "%zz",
    "%ff",
    "9" * 5000,
    "٣",
]
fuzz_chunks = st.lists(
    st.sampled_from(FUZZ_TOKENS).map(str.encode) | st.binary(max_size=3), max_size=40
)


@deterministic
@given(
    st.sampled_from(
        [
            ("fuzz.qrels", b"q 0 a 1\n"),
            ("fuzz.csv", b"query,mark,relevant\nq,a,1\n"),
            ("fuzz.csv", b"mark;class;mark sha256\nq;a;\n"),
        ]
    ),
    fuzz_chunks,
)
def test_fuzzed_suffix_parses_or_reports_line_number(tmp_path_factory, start, chunks):
    name, valid_prefix = start
    # Invalid UTF-8 could change the detected encoding of the prefix.
    suffix = b"".join(chunks).decode(errors="ignore").encode()
    try:
        assert parse_content(tmp_path_factory.getbasetemp(), name, valid_prefix + suffix)
    except UserError as error:
        assert re.fullmatch(rf"{name}: line \d+ .+", str(error))


@deterministic
@given(st.sampled_from(["fuzz.qrels", "fuzz.csv", "fuzz.xlsx"]), fuzz_chunks)
def test_fuzzed_file_parses_or_reports_file_name(tmp_path_factory, name, chunks):
    try:
        assert parse_content(tmp_path_factory.getbasetemp(), name, b"".join(chunks))
    except UserError as error:
        assert str(error).startswith(name)
