"""Time each feature, through the command line and the window, at its usual size and ten times it.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.scaling

The collection is the sample, and all other inputs are generated. Peak memory is that of the
largest process, as Linux reports it.
"""

# A command's peak memory starts at that of its parent, which therefore must not load the window.
__lazy_modules__ = [
    "PySide6.QtWidgets",
    "tests.benchmarks.window",
    "tmviewer.gui.application",
    "tmviewer.gui.dialogs",
    "tmviewer.gui.particulars.import_dialog",
    "tmviewer.index.tracking.collection_identity",
    "tmviewer.register.filters",
]

import argparse
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from random import Random
from time import perf_counter

from PySide6.QtWidgets import QApplication

import tmviewer.gui.dialogs as dialogs  # Only this form is lazy.
from tests.benchmarks.examine import create_inbox
from tests.benchmarks.particulars import generate_wordings
from tests.benchmarks.timing import list_shuffled_images, measure_command, run_in_subprocess
from tests.benchmarks.window import ScriptRunner, abort_on_exception
from tests.support.register_xml import build_st66, build_st66_record
from tmviewer.gui.application import run_event_loop, start_application
from tmviewer.gui.particulars.import_dialog import ImportDialog
from tmviewer.index.sample import SAMPLE_DIRECTORY
from tmviewer.index.tracking.collection_identity import compute_file_digest
from tmviewer.register.filters import Filters

VERSION_1_WORKSPACE = Path(__file__).parents[1] / "fixtures" / "version-1" / "workspace"
# The usual size of each job, and its unit.
SIZES = {
    "migration": (100, "cases"),
    "batch": (5, "applications"),
    "report": (10, "citations"),
    "audit log": (10, "searches"),
    "evaluation": (5, "queries"),
    "export": (1000, "corrections"),
    "XML import": (10_000, "records"),
    "filter": (10_000, "filings"),
}
SEARCHES_PER_CASE, HITS_PER_SEARCH, JUDGEMENTS_PER_QUERY = 5, 200, 20
XML_DETAILS = """<ApplicationDate>{}-04-09</ApplicationDate><GoodsServicesDetails><GoodsServices>
<ClassDescriptionDetails><ClassDescription><ClassNumber>{}</ClassNumber></ClassDescription>
</ClassDescriptionDetails></GoodsServices></GoodsServicesDetails>"""


def enlarge_work_file(directory, files, counts):
    """Add cases, searches, citations and corrections to the version 1 work file in `directory`."""
    hits = [[f.name, compute_file_digest(f), 0.6, False, False, False] for f in files]
    with closing(sqlite3.connect(directory / "workspace" / "work.sqlite")) as db, db:

        def copy_first_row(table, rows):
            """Insert the first row of `table` once per dict of `rows`, with its values replaced."""
            cursor = db.execute(f"SELECT * FROM {table} LIMIT 1")
            first = dict(zip((c[0] for c in cursor.description), cursor.fetchone(), strict=True))
            statement = f"INSERT INTO {table} VALUES (:{', :'.join(first)})"
            db.executemany(statement, (first | row for row in rows))

        image, text = db.execute("SELECT data, record FROM kept_images, case_searches").fetchone()
        (directory / "application.png").write_bytes(image)
        record = json.dumps(json.loads(text) | {"hits": hits[:HITS_PER_SEARCH]})
        case_ids = range(2, counts["migration"] + 1)
        copy_first_row("cases", ({"id": i, "query_name": f"{i}.png", "done": 0} for i in case_ids))
        searched_ids = [1] * counts["audit log"] + [*case_ids] * SEARCHES_PER_CASE
        searches = ({"id": None, "case_id": i, "record": record} for i in searched_ids)
        copy_first_row("case_searches", searches)
        cited = hits[: counts["report"]]
        copy_first_row("citations", ({"name": h[0], "sha256": h[1]} for h in cited))
        db.execute("DELETE FROM citations WHERE name = 'trio.png'")
        marks = (
            {"sha256": Random(i).randbytes(32).hex(), "path": f"{i}.png"}
            for i in range(counts["export"])
        )
        copy_first_row("corrections", (mark | {"standing": "applied"} for mark in marks))


def generate_inputs(directory, counts):
    files = list_shuffled_images(SAMPLE_DIRECTORY)
    shutil.copytree(VERSION_1_WORKSPACE, directory / "workspace")
    enlarge_work_file(directory, files, counts)
    words = [file.stem.partition("-")[0] for file in files]
    (directory / "words.txt").write_text("\n".join(words))
    create_inbox(directory / "inbox", files[: counts["batch"]], directory / "words.txt")
    judgements = (
        f"{query.name} 0 {mark.name} {rank % 2}\n"
        for index, query in enumerate(files[: counts["evaluation"]], 1)
        for rank, mark in enumerate(files[index : index + JUDGEMENTS_PER_QUERY])
    )
    (directory / "truth.qrels").write_text("".join(judgements))
    records = (
        build_st66_record(f"9{i:08}", wording, XML_DETAILS.format(1996 + i % 30, 1 + i % 45))
        for i, wording in enumerate(generate_wordings(words, counts["XML import"]))
    )
    (directory / "register.xml").write_text(build_st66(*records))


def print_row(interface, job, factor, seconds, peak_kb, note=""):
    size = f"{factor * SIZES[job][0]:,} {SIZES[job][1]}"
    print(
        f"{interface:8}{job:11}{size:>20}{seconds:6.1f} s{peak_kb // 1000:5} MB{note}", flush=True
    )


def time_commands(directory, factor):
    commands = {
        "migration": "index",
        "batch": "examine inbox",
        "report": "report application.png --out report.pdf",
        "audit log": "report application.png --audit --out audit.pdf",
        "evaluation": "evaluate --truth truth.qrels",
        "export": "corrections export corrections.jsonl",
        "XML import": "particulars register.xml",
        "filter": "search --nice 9 --filed-before 2010-01-01",
    }
    for job, command in commands.items():
        words, name_length = command.split(), 2 if job == "export" else 1
        arguments = [*words[:name_length], SAMPLE_DIRECTORY, *words[name_length:], "--no-refresh"]
        started = perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "tmviewer", *arguments, "--workspace", "workspace"],
            cwd=directory,
            stdout=subprocess.DEVNULL,
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert not status, command
        print_row("command", job, factor, perf_counter() - started, usage.ru_maxrss)


def time_window(directory, factor):
    def run_job(runner, job, *steps):
        """Call each of `steps`, wait until the window is idle, and close any final message."""
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak memory.
        runner.activity, started = job, perf_counter()
        for step in steps:
            step()
            yield lambda: window.collection_view and runner.is_idle()
            yield 0
        runner.activity, seconds = None, perf_counter() - started
        peak_kb = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
        stall, own_cpu = (1000 * max(each) for each in zip(*runner.gaps.pop(job), strict=True))
        if job in SIZES:
            note = f", longest stall {stall:.0f} ms, own CPU {own_cpu:.0f} ms"
            print_row("window", job, factor, seconds, peak_kb, note)
        while dialog := QApplication.activeModalWidget():
            dialog.close()
        yield 0.2
        yield runner.is_idle

    def run_jobs(runner):
        def open_collection():
            window.opener.open_directory(SAMPLE_DIRECTORY, directory / "workspace")

        yield from run_job(runner, "migration", open_collection)
        view, cases = window.collection_view, runner.search_tab.cases
        view.session.failed.connect(abort_on_exception)
        yield lambda: view.started and runner.is_idle()
        yield from run_job(runner, "batch", cases.commands["batch"].trigger)
        cases.controller.open_case(next(c for c in cases.controller.cases if c.id == 1))
        yield runner.is_idle
        yield from run_job(runner, "report", cases.commands["pdf"].trigger)
        yield from run_job(runner, "audit log", cases.commands["audit"].trigger)
        view.tabs.show_tab("truth")
        truth = view.tabs.get_tab("truth")
        yield from run_job(runner, "import", truth.lists.commands["import-new"].trigger)
        yield from run_job(runner, "evaluation", truth.evaluation.commands["evaluate"].trigger)
        assert truth.evaluation.evaluations
        view.tabs.show_tab("search")
        view.session.select_mark(None)
        yield runner.is_idle
        yield from run_job(runner, "export", view.commands["export_corrections"].trigger)
        dialog = ImportDialog(window, view.session, [directory / "register.xml"])
        yield from run_job(runner, "XML import", dialog.open, dialog.accept)
        filters = Filters.from_input(nice=["9"], filed_before="2010-01-01")
        yield from run_job(runner, "filter", lambda: view.session.set_filters(filters))

    dialogs.choose_directory = lambda *_: directory / "inbox"
    dialogs.choose_input_file = lambda *_: directory / "truth.qrels"
    dialogs.choose_output_file = lambda _parent, _title, name, _patterns: directory / name
    window = start_application(refresh=False)
    sys.excepthook = abort_on_exception
    ScriptRunner(window, run_jobs)
    sys.exit(run_event_loop())


def main():
    timers = {"command": time_commands, "window": time_window}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--factors", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--only", choices=timers)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"XDG_CONFIG_HOME": scratch, "OPENBLAS_NUM_THREADS": "1"}
        measure_command("index", SAMPLE_DIRECTORY, "--workspace", scratch)
        for factor in arguments.factors:
            counts = {job: factor * count for job, (count, _) in SIZES.items()}
            for interface in [arguments.only] if arguments.only else timers:
                directory = Path(scratch, f"{interface}-{factor}")
                run_in_subprocess(generate_inputs, directory, counts)
                shutil.copytree(Path(scratch, "index"), directory / "workspace" / "index")
                # The window may end its process without returning, which a pool would report.
                process = get_context("spawn").Process(
                    target=timers[interface], args=(directory, factor)
                )
                process.start()
                process.join()
                assert not process.exitcode


if __name__ == "__main__":
    main()
