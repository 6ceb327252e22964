"""A smoke test of the built program: for each registered design, its views, a report and the import of a table.

The cases are derived from the design's examples. `samples/` adds the input formats that Unseen cannot write.
A failure stops the build.
"""

import json
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import cycle
from pathlib import Path

from engine import estimate
from engine.cli import load_study
from engine.design import Design
from engine.designs import DESIGNS
from engine.reporting.spreadsheet import write_cells
from engine.results.result import Result
from gui.designs import list_views
from gui.figures.views import View, draw
from gui.figures.views.context import NothingToDrawError, ViewContext
from resources import RESOURCE_DIRECTORY

_SAMPLE_DIRECTORY = Path(__file__).parent / "samples"
# This exercises paths with a space and a non-ASCII letter.
_DIRECTORY_PREFIX = "Étude "
_TIMEOUT_SECONDS = 300
_MAX_PROCESSES = 4
_VIEW_SETTINGS = {"what-if.runs": 10}
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_REPORT_SUFFIXES = (".docx", ".pdf", ".html")
_TABLE_SUFFIXES = (".csv", ".xlsx")
_MAGIC_BYTES = {
    ".png": b"\x89PNG",
    ".svg": b"<?xml",
    ".pdf": b"%PDF",
    ".xlsx": b"PK",
    ".docx": b"PK",
    ".html": b"<!DOCTYPE html",
}


@dataclass(frozen=True)
class Case:
    """One run of `unseen estimate`."""

    design_key: str
    input_paths: Sequence[Path]
    assignments: Sequence[str] = ()
    """The values of --set."""
    outputs: Mapping[str, str] = field(default_factory=dict)
    """The name of each output file, by the prefix of its option, such as "--table=" or "--plot=likelihood="."""

    @cached_property
    def expected_result(self) -> Result:
        """The result that the source gives."""
        first_path, *extra_paths = self.input_paths
        return estimate(load_study(first_path, self.design_key, self.assignments, extra_paths=extra_paths))


def run_smoke_test(program: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=_DIRECTORY_PREFIX) as table_directory:
        cases = build_cases(Path(table_directory))
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_PROCESSES)) as executor:
            list(executor.map(partial(check_case, [str(program)]), cases))
    output_count = sum(len(case.outputs) for case in cases)
    print(f"The built program passed {len(cases)} runs of {len(DESIGNS)} designs, and wrote {output_count} files.")


def build_cases(table_directory: Path) -> list[Case]:
    """Return the cases of every registered design and sample file. Their tables are written to `table_directory`."""
    cases = [Case(path.stem, [path]) for path in sorted(_SAMPLE_DIRECTORY.iterdir()) if path.stem in DESIGNS]
    for design, report_suffix, table_suffix in zip(DESIGNS.values(), cycle(_REPORT_SUFFIXES), cycle(_TABLE_SUFFIXES)):
        example_paths = sorted((RESOURCE_DIRECTORY / "examples" / design.key).glob("*.unseen"))
        if not example_paths:
            raise SystemExit(f"The design {design.key!r} has no example in resources/examples.")
        cases += _iter_view_cases(design, example_paths, report_suffix)
        cases.append(_build_import_case(design, example_paths[0], table_directory, table_suffix))
    return cases


def _iter_view_cases(design: Design, example_paths: Sequence[Path], report_suffix: str) -> Iterator[Case]:
    """Yield cases that together plot, once, each view of the design's examples. The first also writes a report."""
    plot_suffixes = cycle(_PLOT_SUFFIXES)
    plotted_modules: set[str] = set()
    for path in example_paths:
        result = estimate(load_study(path, design.key))
        views = [view for view in list_views(design, result) if view.module not in plotted_modules]
        views = [view for view in views if _can_draw(view, result)]
        outputs = {f"--plot={view.key}=": f"{view.key}{next(plot_suffixes)}" for view in views}
        if not plotted_modules:
            outputs |= {"--table=": "table.xlsx", "--report=": f"report{report_suffix}"}
        plotted_modules.update(view.module for view in views)
        if outputs:
            yield Case(design.key, [path], outputs=outputs)


def _can_draw(view: View, result: Result) -> bool:
    """An applicable view may have only a message to show, as for an improper posterior."""
    try:
        draw(view, ViewContext(result, result.settings.confidence, settings=_VIEW_SETTINGS))
    except NothingToDrawError:
        return False
    return True


def _build_import_case(design: Design, example_path: Path, table_directory: Path, suffix: str) -> Case:
    """Write each table of the example as a data file, and return the case that imports them with its options."""
    study = load_study(example_path, design.key)
    main_dataset = design.tabulate(study)
    paths = []
    for table_key, dataset in {"": main_dataset, **main_dataset.extra_tables}.items():
        if not dataset.table.row_count:
            continue
        path = table_directory / f"{table_key or design.key}{suffix}"
        write_cells(path, [dataset.column_names, *map(dataset.table.get_row, range(dataset.table.row_count))])
        paths.append(path)
    assignments = [f"{option.key}={json.dumps(study[option.key])}" for option in design.options if option.key in study]
    return Case(design.key, paths, assignments)


def check_case(program_command: Sequence[str], case: Case) -> None:
    """Run `case` with `program_command`. Raises `SystemExit` if it fails, or its estimate or an output is wrong."""
    with tempfile.TemporaryDirectory(prefix=_DIRECTORY_PREFIX) as directory_name:
        output_paths = {prefix: Path(directory_name) / name for prefix, name in case.outputs.items()}
        command = [*program_command, "estimate", *map(str, case.input_paths), f"--design={case.design_key}", "--json"]
        command += [f"--set={assignment}" for assignment in case.assignments]
        command += [f"--set=view.{key}={value}" for key, value in _VIEW_SETTINGS.items()]
        command += [f"{prefix}{path}" for prefix, path in output_paths.items()]
        process = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS, check=False
        )
        if process.returncode:
            stderr = process.stderr.decode(errors="replace")
            raise SystemExit(f"The built program exited with code {process.returncode}: {' '.join(command)}\n{stderr}")
        for path in output_paths.values():
            magic_bytes = _MAGIC_BYTES[path.suffix]
            if not path.exists() or not path.read_bytes().startswith(magic_bytes):
                raise SystemExit(
                    f"For {case.input_paths[0]}, {path.name} is missing or does not start with {magic_bytes!r}."
                )
    actual = json.loads(process.stdout)["headline"]["estimate"]
    expected = case.expected_result.headline.estimate
    if actual is None or not math.isclose(actual, expected, rel_tol=1e-6):
        raise SystemExit(
            f"The built program gives {actual} for {case.input_paths[0]}, where the source gives {expected}."
        )
