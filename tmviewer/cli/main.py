"""The `tmviewer` command: it opens the window, or runs one of the commands."""

__lazy_modules__ = [
    "tmviewer.cli.self_test",
    "tmviewer.gui.application",
    "tmviewer.workspace.paths",
]

import errno
import glob
import importlib
import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from tmviewer.cli.self_test import run_self_test
from tmviewer.gui.application import run_application
from tmviewer.runtime.errors import UserError
from tmviewer.workspace.paths import find_workspace

# Command NAME is the function NAME of tmviewer/cli/NAME.py, imported only when it is used.
COMMAND_NAMES = (
    "index",
    "search",
    "describe",
    "corrections",
    "evaluate",
    "particulars",
    "codes",
    "examine",
    "report",
)


def _move_command_names_first(args: list[str]) -> list[str]:
    """Reorder `args` so that shared options given before the command name follow it."""
    command_names: list[str] = []
    options: list[str] = []
    remaining_args = args
    while remaining_args:
        if (
            remaining_args[0] == "--no-refresh"
            or remaining_args[0].partition("=")[0] == "--workspace"
        ):
            arg_count = 2 if remaining_args[0] == "--workspace" else 1
            options, remaining_args = (
                options + remaining_args[:arg_count],
                remaining_args[arg_count:],
            )
        elif command_names == ["corrections"] or (
            not command_names and remaining_args[0] in COMMAND_NAMES
        ):
            command_names, remaining_args = [*command_names, remaining_args[0]], remaining_args[1:]
        else:
            break
    return command_names + options + remaining_args


class _LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMAND_NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMAND_NAMES:
            return super().get_command(ctx, cmd_name)
        command: click.Command = getattr(
            importlib.import_module(f"tmviewer.cli.{cmd_name}"), cmd_name
        )
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = _move_command_names_first(args)
        known_first_args = {*COMMAND_NAMES, *self.commands, "-h", "--help", "--version"}
        return super().parse_args(
            ctx, args if args and args[0] in known_first_args else ["window", *args]
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            with suppress(OSError):  # Otherwise Python retries the flush at exit.
                sys.stdout.close()
            raise click.ClickException("Cannot write the results: the disk is full.") from error
        except click.UsageError as error:
            error.ctx = None  # Suppress the usage text, leaving the one-line message.
            raise


@click.group(
    "tmviewer",
    cls=_LazyCommandGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[FOLDER | COMMAND ...]",
)
@click.version_option(package_name="tmviewer", message="tmviewer %(version)s")
def cli() -> None:
    """Find similar trademarks by their figures and layout.

    \b
    tmviewer [FOLDER] [--workspace DIR]   opens the window
    tmviewer --sample                     opens it on the bundled sample
    tmviewer --self-test                  checks this installation
    """


@cli.command(hidden=True, context_settings={"allow_extra_args": True})
@click.argument("directory", metavar="[FOLDER]", required=False, type=click.Path(path_type=Path))
@click.option("--workspace", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--no-refresh", is_flag=True, help="Do not look for changed files.")
@click.option("--sample", is_flag=True, help="Open the bundled sample.")
@click.option("--self-test", is_flag=True, help="Check this installation.")
def window(
    directory: Path | None, workspace: Path | None, no_refresh: bool, sample: bool, self_test: bool
) -> None:
    """Open the window."""
    if click.get_current_context().args:
        raise click.UsageError(
            f"“{directory}” is not a command ({', '.join(COMMAND_NAMES)}). "
            "Quote a path that has spaces."
        )
    if self_test:
        sys.exit(run_self_test())
    if directory and sample:
        raise UserError("Give either a FOLDER or --sample.")
    if directory:
        find_workspace(directory, workspace)  # Reject an invalid path before starting Qt.

    sys.exit(run_application(directory, workspace, sample, refresh=not no_refresh))


def expand_windows_argument(argument: str) -> list[str]:
    """Expand `~`, variables, `*` and `?` in `argument`, as Windows shells leave that to programs.

    An existing path is literal. So are square brackets, which are common in file names.
    """
    if os.path.lexists(argument):
        return [argument]
    expanded = os.path.expandvars(os.path.expanduser(argument))  # noqa: PTH111 (it may be no path)
    return sorted(glob.glob(expanded.replace("[", "[[]"), recursive=True)) or [expanded]  # noqa: PTH207


def main() -> None:
    # tmviewer parallelises its own work, and OpenBLAS's idle threads busy-wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:]
    if sys.platform == "win32":
        arguments = [each for argument in arguments for each in expand_windows_argument(argument)]
    cli(arguments, prog_name="tmviewer")
