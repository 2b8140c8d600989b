"""The options that filter by particulars, which `search` and `report` share."""

import functools
from typing import Any

import click

from tmviewer.cli.options import Command
from tmviewer.index.collection import Collection
from tmviewer.register.classification import load_classifications
from tmviewer.register.filters import Filters

_FILTER_OPTIONS: dict[str, dict[str, Any]] = {
    "nice": {"metavar": "N", "multiple": True, "help": "Keep filings in this Nice class."},
    "vienna": {
        "metavar": "CODE",
        "multiple": True,
        "help": 'Keep filings under this code or keyword. Combine as in "lion AND 24.9".',
    },
    "us_codes": {"metavar": "CODE", "multiple": True, "help": "The same, for US design codes."},
    "status": {
        "metavar": "TEXT",
        "multiple": True,
        "help": "Keep filings that are live, pending or dead, or have this status text.",
    },
    "filed_before": {"metavar": "DATE", "help": "Keep filings from before YYYY-MM-DD."},
    "exclude_lacking": {"is_flag": True, "help": "Leave out filings that lack a filter's field."},
}


def with_filters(command: Command) -> Command:
    """Add the filter options, and pass their values to `command` as one argument, `filters`.

    Apply it below `with_collection`, whose imported titles the keywords are searched in.
    """

    @functools.wraps(command)
    def invoke_command(collection: Collection, **options: Any) -> None:
        raw_values = {name: options.pop(name) for name in _FILTER_OPTIONS}
        filters = Filters.from_input(load_classifications(collection.work), **raw_values)
        command(collection, filters=filters, **options)

    decorated: Command = invoke_command
    for name, attributes in reversed(_FILTER_OPTIONS.items()):
        decorated = click.option(f"--{name.replace('_', '-')}", **attributes)(decorated)
    return decorated
