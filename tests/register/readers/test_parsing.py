import csv
import datetime
import io
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.exports import EXPORT_CSV, parse_export
from tmviewer.register.fields import Field, guess_mapping
from tmviewer.register.importing import store_records
from tmviewer.register.readers.dates import DateOrder, read_dates
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job

ROWS = list(csv.reader(io.StringIO(EXPORT_CSV)))


@pytest.fixture
def parse_csv(tmp_path):
    def parse_text(text, orders=None):
        path = tmp_path / "export.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return parse_export(path, orders)

    return parse_text


def format_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        format_csv(ROWS, delimiter=";"),
        format_csv(ROWS, delimiter="\t", lineterminator="\r"),
        "sep=;\n" + format_csv(ROWS, delimiter=";", quoting=csv.QUOTE_ALL),
        "\ufeffRegister of marks\nStatus,all\n\n" + EXPORT_CSV + ",,,\n\n",
        format_csv([[cell.upper() + " " for cell in ROWS[0]], [], *ROWS[1:3], ROWS[3], *ROWS[4:]]),
        format_csv([*row[::-1], "x"] for row in ROWS),
        EXPORT_CSV.replace("É", "E\u0301").replace("Acme Ltd", " Acme\xa0Ltd\0"),
        EXPORT_CSV + EXPORT_CSV,
    ],
)
def test_csv_dialects_parse_identically(parse_csv, text):
    parsed_table = parse_csv(text)
    assert parsed_table.rows == parse_csv(EXPORT_CSV).rows
    assert not parsed_table.diagnostics


def test_workbook_parses_like_csv(parse_csv, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on this export"])
    sheet = workbook.create_sheet()
    sheet.append(["Register"])
    sheet.append(ROWS[0])
    for file, number, name, owner, status, filed, nice, *rest in ROWS[1:]:
        day = datetime.datetime.fromisoformat(filed) if filed else None
        classes = int(nice) if nice.isdigit() else nice
        sheet.append([file, int(number), name, owner, status, day, classes, *rest])
        sheet.cell(sheet.max_row, 2).number_format = "000000"
        sheet.cell(sheet.max_row, 4).data_type = "s"
    workbook.save(tmp_path / "export.XLSX")
    parsed_table = parse_export(tmp_path / "export.XLSX")
    assert parsed_table.rows == parse_csv(EXPORT_CSV).rows
    assert parsed_table.get_column(Field.NUMBER)[0] == "000101"
    assert parsed_table.lines["101"] == 3


def test_ods_merged_cells_are_read(tmp_path):
    def build_cell(text, span=1):
        attributes = f'office:value-type="string" table:number-rows-spanned="{span}"'
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = '<table:table-row table:number-rows-repeated="2"/>' + "".join(
        f"<table:table-row>{gap}{cells}</table:table-row>"
        for cells in (
            build_cell("ID") + build_cell("Class"),
            build_cell("007", span=2) + build_cell("9"),
            "<table:covered-table-cell/>" + build_cell("35"),
        )
    )
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "export.ods", "w") as workbook:
        workbook.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        workbook.writestr("META-INF/manifest.xml", "<manifest/>")
        workbook.writestr(
            "content.xml", f'<table:table {namespaces} table:name="A">{rows}</table:table>'
        )
    assert parse_export(tmp_path / "export.ods").rows == {"7": ["007", "9, 35"]}


def test_xls_dates_and_merged_cells_are_read():
    parsed_table = parse_export(Path(__file__).parents[2] / "fixtures" / "particulars.xls")
    assert parsed_table.rows == {"7": ["007", "Müller", "2020-02-01", "9, 35"]}


def test_every_sheet_with_the_same_headings_is_read(tmp_path):
    workbook = openpyxl.Workbook()
    sheets = (
        [["Number", "Status"], [1, "Live"]],
        [["Dead marks"], [None, "Status", "Number"], [None, "Dead", 2]],
        [["Status", "Total"], ["Live", 1]],
    )
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(tmp_path / "export.xlsx")
    assert parse_export(tmp_path / "export.xlsx").rows == {"1": ["1", "Live"], "2": ["2", "Dead"]}


def test_merged_number_cell_collects_all_classes(tmp_path):
    workbook = openpyxl.Workbook()
    for row in ([], ["Number", "Class"], [7, 9], [None, 35], [8, 25]):
        workbook.active.append(row)
    workbook.active.merge_cells("A3:A4")
    workbook.save(tmp_path / "export.xlsx")
    assert parse_export(tmp_path / "export.xlsx").rows == {"7": ["7", "9, 35"], "8": ["8", "25"]}


@pytest.mark.parametrize("first", ["a.png", "UK00012345", "18/123"])
def test_data_row_resembling_headings_is_not_header(parse_csv, first):
    parsed_table = parse_csv(f"Number,Sign,Stage\n{first},Brand,Registered\n")
    assert parsed_table.get_column(Field.NUMBER) == [first]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (['="00123"', "'00124"], ["00123", "00124"]),
        (["123.0", "124.0", ""], ["123", "124"]),
        (["30123.0", "30124.7"], ["30123.0", "30124.7"]),  # Check digits.
    ],
)
def test_export_formatting_is_stripped_from_numbers(parse_csv, cells, numbers):
    assert parse_csv(format_csv([["Number"], *zip(cells)])).get_column(Field.NUMBER) == numbers


@pytest.mark.parametrize(
    "header",
    [
        "Registernummer;Markentext;Aktenzustand;Anmeldetag;Klasse(n);Bildklasse(n)",
        "N° de dépôt;Nom de la marque;Statut;Date de depot;Classe(s);Codes de Vienne",
        "Nº de solicitud;Denominación;Situación;Fecha de presentación;Clases;Códigos de Viena",
        "申请号;商标名称;商标状态;申请日期;国际分类;图形要素",
    ],
)
def test_headings_are_recognised_in_several_languages(header):
    fields = ["number", "name", "status", "filed", "nice", "vienna"]
    assert guess_mapping(header.split(";")) == fields


@pytest.mark.parametrize(
    ("heading", "cell", "value"),
    [
        ("Vienna", "26.1.4; 26.01.04 | 260104", "26.1.4"),
        ("Vienna", "A26.3.10 CFE 26.03.02\n10104", "1.1.4, 26.3.2, 26.3.10"),
        ("Nice classes", "Class 009 and 35; 29-31", "9, 29, 30, 31, 35"),
        ("Nice classes", "Kl. 9 und 35; clases 3 y 5; 第25类", "3, 5, 9, 25, 35"),
        ("Nice classes", "9.0", "9"),
        ("Vienna", '="26.01.04"', "26.1.4"),
        ("Nice classes", "n/a", ""),
        ("Design search codes", "26.01.02 - Circles, plain; 260521", "26.01.02, 26.05.21"),
        ("Image", r".\marks\a.png; b.png", "marks/a.png\nb.png"),
        ("Mark", "None", "None"),
    ],
)
def test_cell_values_are_normalised(parse_csv, heading, cell, value):
    parsed_table = parse_csv(format_csv([["Number", heading], ["7", cell]]))
    assert set(parsed_table.rows["7"]) == {"7", value}
    assert not parsed_table.diagnostics


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Vienna", "2004-01-26"),
        ("Vienna", "26.1.4, 5"),
        ("Vienna", "US.26.01.02"),
        ("Nice", "9.35"),
        ("Nice", "9-35"),
        ("Nice", "46"),
        ("Filed", "2024-02-30"),
        ("Filed", "31/01/2563"),
        ("Filed", "平成31年1月15日"),
    ],
)
def test_invalid_value_is_reported_and_skipped(parse_csv, heading, cell):
    parsed_table = parse_csv(format_csv([["Number", heading], ["7", cell]]))
    assert parsed_table.rows["7"] == ["7", ""]
    assert str(parsed_table.diagnostics[0]).startswith(f"line 2: {heading} “{cell}” was left out")


def test_rounded_number_is_rejected(parse_csv):
    parsed_table = parse_csv("Number,Name\n1.23457E+11,A\n")
    assert not parsed_table.rows
    assert any("rounded" in diagnostic.text for diagnostic in parsed_table.diagnostics)


def test_similar_headings_are_disambiguated():
    header = ["Reg. No.", "(210) Application No", "NAME", "Mark name", "US class", "Class 1"]
    header += ["Class 2", "Design Code(s)", "Filing date (dd/mm/yyyy)", "Status date"]
    assert guess_mapping(header) == [
        *(None, Field.NUMBER, None, Field.NAME, None, Field.NICE),
        *(Field.NICE, Field.US_CODES, Field.FILED, None),
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["01/02/2024", "31/01/2024"],
        ["2/1/2024 3:04 PM", "1/31/2024"],
        ["2/1/24", "1/31/24"],
        ["01.02.2024", "31.01.2024"],
        ["2024/02/01", "2024-01-31T23:00:00Z"],
        ["1 Feb 2024", "January 31st, 2024"],
        ["01-Feb-24", "2024年1月31日"],
        ["20240201", "45322"],
    ],
)
def test_date_order_is_inferred_from_column(cells):
    column = read_dates(cells, None)
    assert [column.dates[cell] for cell in cells] == ["2024-02-01", "2024-01-31"]
    assert column.ambiguous_cell is None


@pytest.mark.parametrize(
    "cells", [["01/02/2024", "03/03/2024"], ["01/02/2024", "13/01/2024", "01/13/2024"]]
)
def test_ambiguous_date_column_requires_explicit_order(parse_csv, cells):
    text = format_csv([["Number", "Filing date"], *enumerate(cells, 1)])
    assert "“Filing date”" in parse_csv(text).ambiguous_columns[1]
    assert parse_csv(text).rows["1"] == ["1", ""]
    assert parse_csv(text, {1: DateOrder.MONTH_FIRST}).rows["1"] == ["1", "2024-01-02"]


def test_filing_rows_are_merged_and_conflicting_field_is_cleared(parse_csv):
    parsed_table = parse_csv("Number,Class,Status\n007,35,Live\n7,9,Dead\n7,9,Dead\n")
    assert parsed_table.rows == {"7": ["007", "", "9, 35"]}
    assert [diagnostic.line for diagnostic in parsed_table.diagnostics] == [3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("Name,Owner\nA,B\n", "number or the image file"),
        ("Number,Name,Owner\n1,A,Smith, Jones\n", "line 2 has 4 cells"),
        ('Number,Name\n1,A\n2,"B\n3,C\n', "line 3 has a stray or unclosed"),
    ],
)
def test_malformed_file_is_rejected_with_cause(parse_csv, text, cause):
    with pytest.raises(UserError, match=cause):
        parse_csv(text)


CELLS = st.one_of(
    st.text(max_size=12),
    st.text("0123456789./-, ;:٣²AE+", max_size=14),
    st.sampled_from([cell for row in ROWS for cell in row] + ["1" * 5000]),
)
FUZZ_SETTINGS = settings(
    max_examples=120,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


@FUZZ_SETTINGS
@given(st.lists(st.lists(CELLS, min_size=9, max_size=9), min_size=1, max_size=4))
def test_fuzzed_cells_are_stored_or_reported_by_line(parse_csv, work_file, rows):
    parsed_table = parse_csv(
        format_csv([ROWS[0], *rows]), dict.fromkeys(range(9), DateOrder.DAY_FIRST)
    )
    assert all(diagnostic.line >= 2 for diagnostic in parsed_table.diagnostics)
    if parsed_table.rows:
        report = store_records(work_file, parsed_table.iter_records(), "export.csv", Job())
        # A row without a number merges into a numbered one that has the same image file.
        numbered_count = sum(not key.startswith("/") for key in parsed_table.rows)
        assert max(numbered_count, 1) <= report.added + report.updated <= len(parsed_table.rows)


@FUZZ_SETTINGS
@given(st.integers(0, len(EXPORT_CSV)), st.integers(0, 30), st.binary(max_size=6) | st.just(b'"'))
def test_corrupt_csv_parses_or_raises_user_error(parse_csv, offset, deleted_length, noise):
    data = EXPORT_CSV.encode()
    try:
        assert all(parse_csv(data[:offset] + noise + data[offset + deleted_length :]).rows)
    except UserError as error:
        assert "line" in str(error) or "column" in str(error)


@FUZZ_SETTINGS
@given(st.data())
def test_corrupt_workbook_parses_or_raises_user_error(tmp_path, data):
    path = tmp_path / "export.xlsx"
    if not (valid_path := tmp_path / "whole.xlsx").exists():
        workbook = openpyxl.Workbook()
        workbook.active.append(["Number"])
        workbook.active.append([7])
        workbook.active["A2"].number_format = "000"
        workbook.save(valid_path)
    content = bytearray(valid_path.read_bytes())
    content[data.draw(st.integers(0, 4000))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    with suppress(UserError):
        assert parse_export(path).fields == [Field.NUMBER]
