"""A register export for the small collection, and helpers that import CSV text."""

from tmviewer.register.fields import guess_mapping
from tmviewer.register.importing import store_records
from tmviewer.register.readers.parsing import parse_table
from tmviewer.register.readers.reading import TableOptions, read_register_table
from tmviewer.register.readers.sources import get_input_file
from tmviewer.runtime.job import Job

# The two stars are one image. bars.png, words.png and others have no row.
EXPORT_CSV = """\
File,Application number,Mark name,Owner,Status,Filing date,Nice classes,Goods,Vienna codes
trio.png,000101,Trio Works,Acme Ltd,Live/Registered,2019-03-14,"9, 35",Software,"26.1.4, 26.3.1"
trio-red.png,000102,<b>,=1+1,Live/Pending,2023-01-02,9,<i>Cables</i> & plugs,26.01.10
trio-framed.png,000103,TRYO,Müller GmbH,Not live,2001-11-05,25,Clothing,260401
trio-words.png,000104,Étoile,Acme Ltd,,,,,26.1
star.png,000105,Звезда,Nova Inc.,Dead,1999-05-06,25,Shoes,1.1.1
more/star-copy.png,000106,スター,Nova Inc.,Live,2021-07-08,25,Hats,1.1.1
dots.png,000107,Nine Dots,Zed SA,Live,2020-07-08,3,Soap,26.1.6
"""
# One image mark, and filings that have only a wording.
WORD_MARKS_CSV = """\
File,Application number,Mark name
trio.png,101,Fotolux Trio
,W 201,Photolux
,W 202,<b>Kelvix</b>
,W 203,Harbour Lights Group
"""
# A register, and the particulars of an inbox to examine against it.
REGISTER_CSV = """\
File,Application number,Mark name,Owner,Status,Filing date,Nice classes,Goods
trio.png,101,,Acme Ltd,Registered,2019-03-14,9,Software
trio-red.png,102,,Zed SA,Registered,2026-01-02,9,Software
,201,Kelvix,Paint Co,Registered,2015-01-01,2,Paints
,202,Kelviks,Bag Co,Registered,2016-01-01,18,Bags
,203,Kelvix,Old Co,Expired,2001-01-01,25,Hats
,204,Kelvix Sport,NEW CO.,Registered,2018-01-01,25,Shoes
,205,Kelvix,Late Co,Filed,2025-06-01,25,Shoes
,902,Kelvix,New Co,Filed,2025-01-10,25,Shirts
"""
INBOX_CSV = """\
Application number,Mark name,Applicant,Filing date,Nice classes,Goods,File
901,,Trio Co,2025-01-10,9,Apps,a.png
902,Kelvix,New Co,2025-01-10,25,Shirts,
903,Orbulan,Third Co,2025-01-10,30,Tea,
"""


def parse_export(path, date_orders=None):
    table = read_register_table(get_input_file(path), TableOptions())
    return parse_table(table, guess_mapping(table.header), date_orders or {}, Job())


def import_text(work_file, text=EXPORT_CSV):
    path = work_file.path.with_name("export.csv")
    path.write_text(text, "utf-8")
    return store_records(work_file, parse_export(path).iter_records(), path.name, Job())
