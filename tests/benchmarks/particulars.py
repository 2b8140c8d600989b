"""Invented particulars, for the benchmarks that need a register."""

import csv
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from random import Random

NICE_CLASSES = range(1, 46)
FIRST_FILING_DATE, FILING_PERIOD_DAYS = date(1996, 4, 1), 11_000


def generate_wordings(wordings: list[str], count: int, seed: int = 0) -> list[str]:
    """Return wordings of one to four words, half of which are spliced from two real words."""
    generator = Random(seed)
    words = [word for wording in wordings for word in wording.split()]

    def generate_word() -> str:
        first, second = generator.choices(words, k=2)
        is_spliced = generator.random() < 0.5
        return first[: len(first) // 2 + 1] + second[len(second) // 2 :] if is_spliced else first

    lengths = generator.choices([1, 2, 3, 4], [4, 3, 2, 1], k=max(count, 0))
    return [" ".join(generate_word() for _ in range(length)) for length in lengths]


def write_particulars(
    path: Path, files: Sequence[str], wordings_path: Path, first_number: int = 0
) -> None:
    """Write a CSV row for each of `files`, in which an empty name is a word-only filing.

    The wordings are recombined from the lines of `wordings_path`.
    """
    generator = Random(first_number)
    lines = wordings_path.read_text(encoding="utf-8").splitlines()
    wordings = generate_wordings(lines, len(files), first_number)
    with path.open("w", encoding="utf-8", newline="") as table:
        writer = csv.writer(table)
        writer.writerow(["file", "number", "name", "owner", "status", "filed", "nice"])
        for number, (file, wording) in enumerate(zip(files, wordings, strict=True), first_number):
            owner = f"{generator.choice(wordings)} Ltd"
            status = generator.choice(["Registered", "Registered", "Filed", "Expired"])
            filed = FIRST_FILING_DATE + timedelta(generator.randrange(FILING_PERIOD_DAYS))
            classes = sorted(generator.sample(NICE_CLASSES, generator.randint(1, 4)))
            nice = ", ".join(map(str, classes))
            writer.writerow([file, f"{number + 1:09}", wording, owner, status, filed, nice])
