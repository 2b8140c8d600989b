import io
import re
from xml.sax.saxutils import escape

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import register_xml
from tests.support.register_xml import (
    ST66,
    build_st66,
    build_st66_applicant,
    build_st66_image,
    build_st66_record,
)
from tmviewer.register.fields import Particulars
from tmviewer.register.readers import xml_stream
from tmviewer.register.readers.reading import read_records
from tmviewer.register.readers.uspto_statuses import describe_uspto_status
from tmviewer.runtime.errors import UserError

EXPECTED_PARTICULARS = {
    ST66: Particulars(
        "018/000/018000001/0001.JPG",
        "018000001",
        "ZORVAN",
        "Zorvan & Söhne; Ada Quill",
        "Registered",
        *("2020-04-09", "2019-12-31", "2020-08-11", "2030-04-09"),
        "9, 35",
        "Advertising\nMètres",
        "3.1.1, 26.4.1",
    ),
    register_xml.ST96_US: Particulars(
        *("", "73000001", "QUELL", "New Inc.", "Dead/Cancelled (Not maintained)", "1977-03-21"),
        nice="8",
        goods="FILES",
        us_codes="03.09.06",
    ),
    register_xml.ST96_CA: Particulars(
        *("2000001.png", "300000200000100", "ÉRABLIX", "A Ltd; B Ltd", "Application filed"),
        priority="2019-05-06",
        nice="30",
        vienna="5.3.4",
    ),
    register_xml.USPTO_DAILY: Particulars(
        *("", "87000001", "VELMOR", "New LLC; Joint LLC", "Pending/Examination (645)"),
        *("2017-01-23", "2016-11-01"),
        nice="9",
        goods="Meters",
        us_codes="26.09.21",
    ),
    register_xml.MADRID: Particulars(
        *("", "900001", "ORVELLE", "ORVELLE SA", "", "2000-06-23", "", "2000-06-23", "2030-06-23"),
        nice="31",
        goods="Semences.",
    ),
    register_xml.TIPO_GAZETTE: Particulars(
        "", "109000001", "星嵐", "星嵐有限公司", filed="2010-12-15", expires="2032-03-15", nice="9"
    ),
    register_xml.TIPO_OPEN_DATA: Particulars(
        "", "000000009", "月嵐", filed="1951-02-27", goods="棉紗"
    ),
}
DOCUMENTS = list(EXPECTED_PARTICULARS)


@pytest.fixture
def read_xml(tmp_path):
    def read_document(text):
        (path := tmp_path / "export.xml").write_bytes(
            text if isinstance(text, bytes) else text.encode()
        )
        records, diagnostics = read_records([path])
        return [record.particulars for record in records], list(map(str, diagnostics))

    return read_document


@pytest.mark.parametrize("document", DOCUMENTS, ids=range(len(DOCUMENTS)))
def test_every_field_of_each_format_is_read(read_xml, document):
    assert read_xml(document) == ([EXPECTED_PARTICULARS[document]], [])


@pytest.mark.parametrize(
    "data",
    [
        ST66.replace("UTF-8", "UTF-16").encode("utf-16"),
        ST66.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        ST66.replace("\n", "\r\n").encode("utf-8-sig"),
        re.sub(r"<(/?)(?=[A-Z])", r"<\1tm:", ST66).replace("xmlns=", "xmlns:tm="),
        re.sub(r' xmlns="[^"]*"', "", ST66),
        ST66.replace("ZORVAN", "\n  ZOR<!-- x --><![CDATA[VAN]]>\n"),
    ],
    ids=["utf-16", "latin-1", "bom", "prefix", "no namespace", "comment"],
)
def test_serialisation_does_not_change_record(read_xml, data):
    assert read_xml(data) == ([EXPECTED_PARTICULARS[ST66]], [])


def test_present_owner_outside_record_is_found(read_xml):
    parties = [
        build_st66_applicant(
            name, f"<ApplicantExt><PartyTypeCode>{code}</PartyTypeCode></ApplicantExt>"
        )
        for name, code in [("Old", 10), ("New", 30)]
    ]
    trailer = f"<ApplicantDetails>{''.join(parties)}</ApplicantDetails>"
    assert read_xml(build_st66(build_st66_record(), trailer=trailer))[0][0].owner == "New"


def test_owner_keys_are_resolved_and_never_stored(read_xml):
    key = "<ApplicantKey><Identifier>{}</Identifier></ApplicantKey>"
    key = f"<ApplicantDetails>{key}</ApplicantDetails>"
    records = [build_st66_record(number, extra=key.format(number)) for number in (1, 2)]
    party = build_st66_applicant("Two Ltd", "<ApplicantIdentifier>2</ApplicantIdentifier>")
    filings, _ = read_xml(
        build_st66(*records, trailer=f"<ApplicantDetails>{party}</ApplicantDetails>")
    )
    assert [filing.owner for filing in filings] == ["", "Two Ltd"]


def test_st66_category_of_us_office_is_us_design_code(read_xml):
    image = build_st66_image(
        "<MarkImageCategory><CategoryCode>260102</CategoryCode></MarkImageCategory>"
    )
    (filing,), _ = read_xml(build_st66(build_st66_record(extra=image, office="US")))
    assert (filing.vienna, filing.us_codes) == ("", "26.01.02")


def test_deleted_record_is_dead(read_xml):
    (filing,), _ = read_xml(build_st66(build_st66_record()).replace("Insert", "Delete"))
    assert filing.status.startswith("Dead")


@pytest.mark.parametrize(
    ("code", "start"), [("602", "Dead"), ("690", "Pending"), ("790", "Live"), ("1", "1")]
)
def test_uspto_status_code_is_described(code, start):
    assert describe_uspto_status(code).startswith(start)


def test_invalid_value_is_reported_with_line_and_others_are_kept(read_xml):
    document = "\n" * 70_000 + ST66.partition("\n")[2].replace("030101", "lion")
    (filing,), diagnostics = read_xml(document.replace("\n", "<!---->\n", 1))
    line = document[: document.index("lion")].count("\n") + 1
    assert filing.vienna == "26.4.1"
    assert diagnostics[0].startswith(f"line {line}: Vienna codes “lion” was left out")


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("<?xml version='1.0'?>\n<rss><item>1</item></rss>", "export.xml: the <rss> document"),
        ("<Marks><Trademark><Id>1</Id></Trademark></Marks>", "the <Marks> document"),
        ("<Workbook><Worksheet/></Workbook>", "save it as XLSX"),
        (ST66.replace("</ExpiryDate>", ""), r"line \d+ is not well-formed"),
        (ST66[:600], r"line \d+ is not well-formed"),
    ],
    ids=range(5),
)
def test_other_xml_is_refused_by_name(read_xml, document, message):
    with pytest.raises(UserError, match=message):
        read_xml(document)


@pytest.mark.parametrize("is_external", [False, True])
def test_entities_are_not_expanded(read_xml, tmp_path, is_external):
    (path := tmp_path / "entity.txt").write_text("EXPANDED")
    definition = f'SYSTEM "{path.as_uri()}"' if is_external else '"EXPANDED"'
    with pytest.raises(UserError, match="line 5 uses the entity &e;"):
        read_xml(f"<!DOCTYPE TradeMark [<!ENTITY e {definition}>]>" + build_st66_record(1, "&e;"))


def test_oversized_record_is_refused(read_xml, monkeypatch):
    monkeypatch.setattr(xml_stream, "MAX_RECORD_BYTES", 100_000)
    with pytest.raises(UserError, match="after line 4 exceeds"):
        read_xml(build_st66(build_st66_record(), build_st66_record(2, extra="<a/>" * 100_000)))


def test_parsed_records_are_freed(monkeypatch):
    tree_sizes, extract_record = [], xml_stream.extract_record

    def measure_tree(element, *arguments):
        tree_sizes.append(element.xpath("count(//*)"))
        return extract_record(element, *arguments)

    monkeypatch.setattr(xml_stream, "extract_record", measure_tree)
    monkeypatch.setattr(xml_stream, "_CHUNK_BYTES", 1000)
    stream = io.BytesIO(build_st66(*map(build_st66_record, range(1, 4001))).encode())
    offsets = [stream.tell() for _ in xml_stream.XmlReader(stream, [])]
    assert len(offsets) == 4000
    assert offsets[0] < offsets[-1] / 3
    assert max(tree_sizes) < 50


FUZZ_SETTINGS = settings(
    max_examples=200,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
TEXTS = st.text(st.characters(min_codepoint=32, max_codepoint=0xD7FF), max_size=12) | st.text(
    "0123456789./-:[T²٣ ", max_size=14
)


def check_filings_or_line(read_xml, data):
    try:
        filings, diagnostics = read_xml(data)
    except UserError as error:
        assert re.search(r"line [1-9]", str(error))
    else:
        assert filings
        assert all(filing.number for filing in filings)
        assert all(re.match(r"line [1-9]", diagnostic) for diagnostic in diagnostics)


@FUZZ_SETTINGS
@given(st.sampled_from(DOCUMENTS), st.data())
def test_corrupt_xml_gives_filings_or_message_with_line(read_xml, document, data):
    content = document.encode()
    offset = data.draw(st.integers(0, len(content)))
    noise = data.draw(st.binary(max_size=4) | st.sampled_from([b"<", b"&x;", b"</TradeMark>"]))
    end = offset + data.draw(st.integers(0, 60))
    check_filings_or_line(read_xml, content[:offset] + noise + content[end:])


@FUZZ_SETTINGS
@given(st.sampled_from(DOCUMENTS), st.data())
def test_arbitrary_values_give_filings_or_message_with_line(read_xml, document, data):
    def replace_text(match):
        return f">{escape(data.draw(TEXTS))}</" if data.draw(st.booleans()) else match[0]

    check_filings_or_line(read_xml, re.sub(r">[^<>\n]+</", replace_text, document))


@FUZZ_SETTINGS
@given(st.lists(st.text("aZ9é星&<>\"'", min_size=1), min_size=1, max_size=5))
def test_wordings_round_trip(read_xml, wordings):
    records = [build_st66_record(index, escape(text)) for index, text in enumerate(wordings, 1)]
    assert [filing.name for filing in read_xml(build_st66(*records))[0]] == wordings
