import io
import zipfile

import openpyxl
import pytest

from tests.support.exports import parse_export
from tests.support.register_xml import (
    build_st66,
    build_st66_image,
    build_st66_record,
    write_archive,
)
from tmviewer.register.fields import Field
from tmviewer.register.readers import sources
from tmviewer.register.readers.dates import DateOrder
from tmviewer.register.readers.reading import TableOptions, read_records
from tmviewer.runtime.errors import UserError


@pytest.fixture
def read_file(tmp_path):
    def read_data(data, name="export.csv", **options):
        (path := tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        records, diagnostics = read_records([path], TableOptions(**options))
        return [record.particulars for record in records], "\n".join(map(str, diagnostics))

    return read_data


def build_workbook(*sheets, edit=lambda _: None):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    edit(workbook)
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    ("encoding", "header", "owner"),
    [
        ("cp1252", "Number,Owner", "Crèmerie Müller S.A."),
        ("utf-8", "Number,Owner", "ÄÖÜßäöü™®©"),
        ("utf-16", "Number,Owner", "Crèmerie Müller S.A."),
        ("cp1251", "Number,Owner", "Новая Звезда"),
        ("big5", "申請案號,申請人", "星光企業有限公司"),
        ("cp932", "出願番号,出願人", "株式会社スター"),
    ],
)
def test_text_encoding_is_detected(read_file, encoding, header, owner):
    assert read_file(f"{header}\r\n7,{owner}\r\n".encode(encoding))[0][0].owner == owner


def test_explicit_encoding_overrides_detection(read_file):
    data = "Number,Name\n7,Café\n".encode("mac-roman")
    assert read_file(data, encoding="mac-roman")[0][0].name == "Café"
    for encoding, message in [("utf-8", "line 2 is not utf-8"), ("klingon", "not the name")]:
        with pytest.raises(UserError, match=message):
            read_file(data, encoding=encoding)


def test_sheets_with_different_columns_are_combined(tmp_path):
    (path := tmp_path / "export.xlsx").write_bytes(
        build_workbook(
            [["Number", "Status"], [1, "Live"]],
            [["NUMBER", "Owner", "Notes"], [2, "B", "x"]],
            [["Status", "Total"], ["Live", 1]],
        )
    )
    parsed_table = parse_export(path)
    assert parsed_table.rows == {"1": ["1", "", "Live"], "2": ["2", "B", ""]}
    assert parsed_table.incomplete_fields == {"1": {Field.OWNER}, "2": {Field.STATUS}}
    assert "other headings" in parsed_table.diagnostics[0].text


def test_hidden_sheet_is_skipped_and_reported(read_file):
    def hide_sheet(workbook):
        workbook.worksheets[1].sheet_state = "veryHidden"

    header = ["Number", "Class"]
    data = build_workbook([header, [1, 9]], [header, [1, 25], [2, 1]], edit=hide_sheet)
    filings, messages = read_file(data, "export.xlsx")
    assert [(filing.number, filing.nice) for filing in filings] == [("1", "9")]
    assert "it is hidden" in messages


@pytest.mark.parametrize(
    "data",
    [
        build_workbook([["Number", "Class"], [7, 9], [7, 35]]),
        "<html><table><tr><th>Number<th>Class<tr><td rowspan=2>7<td>9<tr><td>35</table></html>",
        "Number\tClass\n7\t9, 35\n",
    ],
    ids=["xlsx", "html", "text"],
)
def test_content_decides_format_of_xls_file(read_file, data):
    assert [(each.number, each.nice) for each in read_file(data, "export.xls")[0]] == [
        ("7", "9, 35")
    ]


def test_damaged_workbook_gets_advice_to_save_again(read_file):
    with pytest.raises(UserError, match="save it again as XLSX"):
        read_file(build_workbook([["Number"], [7]])[:-300], "export.xlsx")


def test_sparse_workbook_is_refused(read_file):
    data = build_workbook([["Number"], [7]], edit=lambda book: book.active.cell(5000, 16384, " "))
    with pytest.raises(UserError, match="row 5,000 and column 16,384 but is almost empty"):
        read_file(data, "export.xlsx")


def test_repeated_ods_cells_are_refused(tmp_path):
    content = """<t:table xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0">
        <t:table-row t:number-rows-repeated="9000">
        <t:table-cell t:number-columns-repeated="9000"><p>x</p></t:table-cell>
        </t:table-row></t:table>"""
    with pytest.raises(UserError, match="row 9,000 and column 9,000"):
        read_records([write_archive(tmp_path / "export.ods", {"content.xml": content})])


def test_code_stored_as_number_keeps_displayed_zero_or_is_reported(read_file):
    def format_cell(workbook):
        workbook.active["B2"].number_format = "0.00"

    rows = [["Number", "Vienna"], [1, 26.1], [2, 26.1], [3, 26.4]]
    filings, messages = read_file(build_workbook(rows, edit=format_cell), "export.xlsx")
    assert [filing.vienna for filing in filings] == ["26.10", "", "26.4"]
    assert "line 3: Vienna “26.1” was left out: it is a number, and may be 26.10" in messages


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        (["38012", "40204", "30101"], ["", "", "3.1.1"]),
        (["38012", "40204", "260104"], ["", "4.2.4", "26.1.4"]),
    ],
)
def test_date_serial_is_not_taken_for_code(read_file, cells, codes):
    rows = "".join(f"{number},{cell}\n" for number, cell in enumerate(cells, 1))
    filings, messages = read_file(f"Number,Vienna\n{rows}")
    assert [filing.vienna for filing in filings] == codes
    assert "line 2: Vienna “38012” was left out" in messages


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("申請案號,申請日期", "99/04/03", "2010-04-03"),
        ("申請案號,申請日期", "1091215", "2020-12-15"),
        ("申請案號,申請日期", "2020/04/03", "2020-04-03"),
        ("申請案號,申請日期", "20200403", "2020-04-03"),
        ("Number,Filed", "民國99年4月3日", "2010-04-03"),
        ("Number,Filed", "99/04/03", "1999-04-03"),
        ("Number,Filed", "2003-06-11-04:00", "2003-06-11"),
        ("Number,Filed", "2003-06-11Z", "2003-06-11"),
    ],
)
def test_calendars_and_zone_offsets_are_read(read_file, header, cell, expected):
    assert read_file(f"{header}\n7,{cell}\n")[0][0].filed == expected


def test_explicit_date_order_is_never_overruled(read_file):
    text = "Number,Filed\n1,01/02/2020\n2,13/01/2020\n"
    filings, messages = read_file(text, date_order=DateOrder.MONTH_FIRST)
    assert [filing.filed for filing in filings] == ["2020-01-02", ""]
    assert messages.startswith("line 3: Filed “13/01/2020” was left out")


@pytest.mark.parametrize(
    ("header", "status", "expected_status"),
    [
        ("Filing number,Name,Filing date/ Designation date,Classes,Status", "602", "602"),
        ("SerialNumber,Wordmark,FiledDate,InternationalClass,Status", "Dead", "Dead"),
        (
            "serial_no,mark_id_char,filing_dt,intl_class_cd,cfh_status_cd",
            "602",
            "Dead/Abandoned (602)",
        ),
    ],
)
def test_offices_exports_are_recognised(read_file, header, status, expected_status):
    (filing,), messages = read_file(
        f"{header},OwnerFullText,GoodsAndServicesTruncated\n"
        f"7,ZORVAN,2021-03-04,042 045 200 A B.,{status},Z LLC,Advice\n"
    )
    assert not messages
    assert list(filter(None, filing)) == [
        *("7", "ZORVAN", "Z LLC", expected_status, "2021-03-04", "42, 45", "Advice")
    ]


def test_directory_is_read_in_numeric_order_and_other_xml_is_listed(tmp_path):
    (directory := tmp_path / "register").mkdir()
    write_archive(directory / "day10.zip", {"a.xml": build_st66(build_st66_record(1, "NEW"))})
    (directory / "day9.xml").write_text(build_st66(build_st66_record(1, "OLD")))
    (directory / "._day9.xml").write_bytes(b"\0\5")
    (directory / "index.xml").write_text("<index/>")
    (record,), (diagnostic,) = read_records([directory])
    assert record.particulars.name == "NEW"
    assert str(diagnostic).startswith("Skipped index.xml: the <index> document")


def test_archive_without_register_is_refused_by_name(tmp_path):
    with pytest.raises(UserError, match=r"a\.zip/index\.xml: the <index>"):
        read_records([write_archive(tmp_path / "a.zip", {"index.xml": "<index/>"})])


def test_record_cannot_attach_image_outside_its_directory(tmp_path):
    (tmp_path / "register").mkdir()
    (tmp_path / "other.png").write_bytes(b"x")
    image = build_st66_image("<MarkImageFilename>../other.png</MarkImageFilename>")
    (path := tmp_path / "register" / "a.xml").write_text(build_st66_record(extra=image))
    assert not read_records([path])[0][0].images


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
def test_decompression_bomb_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="expands more than 500 times"):
        read_records([write_archive(tmp_path / name, {"a.xml": bytes(17 << 20)})])


@pytest.mark.parametrize("limit", ["MAX_ARCHIVE_BYTES", "MAX_ARCHIVE_MEMBERS"])
def test_archive_past_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(sources, limit, 1)
    with pytest.raises(UserError, match=r"a\.zip: .* split it"):
        read_records([write_archive(tmp_path / "a.zip", {"a.xml": "<a/>", "b.xml": "<a/>"})])


def test_damaged_archive_member_is_named(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.xml", build_st66_record())
    path.write_bytes(path.read_bytes().replace(b"ZORVAN", b"ZORVAX"))
    with pytest.raises(UserError, match=r"a\.zip/a\.xml: the archive is damaged"):
        read_records([path])
