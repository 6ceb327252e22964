"""Unseen: estimate the size of a population from a sample."""

import argparse
import errno
import io
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

# Imports are made where they are needed: the command never loads Qt unless it plots, and the window shows before SciPy.
# ruff: noqa: PLC0415

_EXIT_INVALID_INPUT = 2


def main(arguments: Sequence[str] | None = None) -> int:
    # The matrices here are small, and a pool of BLAS threads costs more to start and to wake than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:] if arguments is None else arguments
    if list(arguments) == ["--read-workbook"]:
        # A frozen application has no separate interpreter, so it runs itself as the workbook subprocess.
        from engine.importing.formats import workbook_process

        return workbook_process.main()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if arguments and arguments[0] == "estimate":
        return _run_estimate(_build_estimate_parser().parse_intermixed_args(arguments[1:]))
    parser = argparse.ArgumentParser(
        prog="unseen", description=__doc__, epilog="Without a window: unseen estimate --help"
    )
    parser.add_argument("file", nargs="?", type=Path, help="a study or a data file to open")
    path = parser.parse_args(arguments).file

    from gui.main_window.app import run_application

    return run_application(path)


def _build_estimate_parser() -> argparse.ArgumentParser:
    from engine.designs import DESIGNS

    parser = argparse.ArgumentParser(prog="unseen estimate", description="Print the result for a study or data file.")
    parser.add_argument("file", type=Path, help="a study (.unseen, .json), or a data file with --design")
    parser.add_argument(
        "extra_files", nargs="*", type=Path, metavar="file", help="further files: other lists, tables or parts"
    )
    parser.add_argument("--design", help=f"one of {', '.join(DESIGNS)}")
    for flag, metavar, help_text in (
        ("--role", "COLUMN=ROLE", "say what a data file's column holds: site=group, notes=unused"),
        ("--answer", "KEY=ANSWER", "answer a question about a data file, as its message says"),
        ("--filter", "COLUMN=VALUE", "use only the rows of a data file that have this value, or any that is given"),
        ("--exclude", "COLUMN=VALUE", "leave out the rows of a data file that have this value"),
        ("--set", "KEY=VALUE", "change an input: confidence=0.9"),
        ("--plot", "VIEW=OUT", "write a view (likelihood, intervals, checks and so on) to a .png, .svg or .pdf file"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help_text)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument(
        "--table",
        type=Path,
        metavar="OUT",
        help="write the table to a .csv or .xlsx file; --set view.view=VIEW chooses a view's own",
    )
    parser.add_argument("--report", type=Path, metavar="OUT", help="write a report to a .pdf, .docx or .html file")
    return parser


def _run_estimate(options: argparse.Namespace) -> int:
    from engine import StudyError, estimate
    from engine.cli import format_fix_options, load_study, parse_view_settings
    from engine.reporting.spreadsheet import write_cells
    from engine.reporting.tables import build_result_cells
    from engine.reporting.terminal import format_result
    from engine.storage import check_output_path

    plot_paths = [Path(request.partition("=")[2]) for request in options.plot]
    try:
        for output_path in filter(None, [options.table, options.report, *plot_paths]):
            check_output_path(output_path, [options.file, *options.extra_files])
        study = load_study(
            options.file,
            options.design,
            options.set,
            extra_paths=options.extra_files,
            roles=options.role,
            answers=options.answer,
            filters=options.filter,
            exclusions=options.exclude,
        )
        result = estimate(study)
        view_settings = parse_view_settings(options.set)
        view_table_path = options.table if "view" in view_settings else None
        if options.table and not view_table_path:
            write_cells(options.table, build_result_cells(result))
        if options.plot or options.report or view_table_path:
            from gui.cli import write_outputs

            write_outputs(result, study, view_settings, options.plot, options.report, view_table_path)
    except StudyError as error:
        print(f"unseen: {error}{format_fix_options(error.fixes)}", file=sys.stderr)
        return _EXIT_INVALID_INPUT
    return _print_result(json.dumps(result.as_dict(), allow_nan=False) if options.json else format_result(result))


def _print_result(text: str) -> int:
    """Print `text` and return the exit status."""
    try:
        print(text, flush=True)
    except OSError as error:
        # Python flushes stdout again at exit, which would raise the same error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A pipe closed by its reader is not a failure. Windows reports it as EINVAL.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            print(f"unseen: The result could not be written: {error.strerror}.", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
