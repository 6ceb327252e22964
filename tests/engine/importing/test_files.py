import io
import json
import subprocess
import sys
import zipfile
from collections import Counter
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from engine import StudyError, estimate
from engine.cli import load_study
from engine.designs import DESIGNS
from engine.importing.formats.source import Source
from engine.importing.pipeline import propose_import
from engine.limits import MAX_BYTES, MAX_GROUPS, MAX_ROWS
from engine.progress import Cancelled
from tests.support.cases import PUBLISHED_DIRECTORY, ROOT, load_published_cases
from tests.support.importing import derive_text, detect_design, get_blocking_error, import_data, to_lists

INPUTS = ROOT / "tests" / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))
WRECKS = {"serials": [6, 17, 49], "dates": ["2024-01-02", "2024-03-04", "2024-05-06"]}


def list_cases(outcome):
    return [pytest.param(case, id=case["file"]) for case in EXPECTED if outcome in case]


def estimate_file(path, design):
    return estimate(load_study(path, design)).as_dict()


def build_workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for position, value in cells.items():
            sheet[position] = value
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("case", list_cases("same_as"))
def test_a_messy_file_gives_the_clean_study(case):
    inputs = to_lists(load_study(INPUTS / case["file"], case["design"]))
    study = {
        "design": case["design"],
        **{key: inputs[key] for key in inputs.keys() - {"import_notes", "names", "by_prefix"}},
    }
    assert study == case["same_as"]
    assert estimate_file(INPUTS / case["file"], case["design"])["seen"] == estimate(study).as_dict()["seen"]


@pytest.mark.parametrize("case", list_cases("refuse"))
def test_a_bad_file_is_refused(case):
    expected_message = {
        "letter-o.txt": "Line 2 .* letter O",
        "spreadsheet-rounded.csv": "rounded",
        "too-many-recaptures.csv": "14",
    }
    with pytest.raises(StudyError, match=expected_message[case["file"]]):
        estimate_file(INPUTS / case["file"], case["design"])


@pytest.mark.parametrize("case", list_cases("warn"))
def test_an_ambiguous_file_is_read_and_has_a_warning(case):
    assert "warning" in [note["level"] for note in estimate_file(INPUTS / case["file"], case["design"])["notes"]]


@pytest.mark.parametrize("case", load_published_cases("files/manifest", "file"))
def test_published_files(case):
    path = PUBLISHED_DIRECTORY / "files" / case["file"]
    inputs = load_study(path, case["design"])
    assert detect_design(Source.from_paths([path]), "two-sample") == case["design"]
    if case["design"] == "histories":
        histories = [
            item
            for own in inputs.get("groups", {"": inputs}).values()
            for item in Counter(own.get("animals") or own["histories"]).items()
        ]
        occasions = range(len(case["caught_per_occasion"]))
        assert sum(count for _, count in histories) == case["seen"]
        assert [sum(n for history, n in histories if history[index] == "1") for index in occasions] == case[
            "caught_per_occasion"
        ]
    elif case["file"].startswith("goodman"):
        assert len(inputs["serials"]) == 31
    elif case["file"].startswith("boston"):
        assert list(inputs["serials"]) == ["F", "No prefix", "W"]
        assert sum(map(len, inputs["serials"].values())) == 31_984
        assert inputs["serials"]["No prefix"].max() == 35_912
    else:
        assert inputs["serials"]["XU"].tolist() == [30426483, 72764025]
        assert inputs["import_notes"][0].startswith("Left out 43 rows with no number")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, ending):
    text = ending.join(["Hôpital;Décès;Médecin", "oui;oui;non", "non;oui;oui"])
    assert import_data(text.encode(encoding), "lists")["names"] == ["Hôpital", "Décès", "Médecin"]


def test_accents_that_first_appear_late():
    text = "Serial,Factory\n" + "".join(f"{serial},Kiel\n" for serial in range(5, 90_000, 3)) + "7,Köln\n"
    assert list(import_data(text, "serials")["serials"]) == ["Kiel", "Köln"]


def test_xlsx_with_a_sheet_of_notes_first():
    cells = {"B2": "Serial", "B3": 6, "B4": 17.0, "B5": "049", "C2": "Date"}
    cells |= {f"C{row}": date.fromisoformat(day) for row, day in enumerate(WRECKS["dates"], 3)}
    content = build_workbook(Notes={"A1": "Exported on 2024-06-01"}, Wrecks=cells, Spare={"A1": 900, "A2": 1000})
    assert import_data(content, "serials") == WRECKS
    assert "Read the sheet “Wrecks”, one of 3." in derive_text(content, "serials").notes
    assert import_data(content, "serials", answers={"sheet": "Spare"}) == {"serials": [900, 1000]}


@pytest.mark.parametrize(
    ("value", "expected_message"), [("#DIV/0!", "Row 5 has “#DIV/0!”"), (1.234, "not a whole number")]
)
def test_a_bad_cell_is_named_by_its_row_in_the_sheet(value, expected_message):
    assert expected_message in get_blocking_error(
        build_workbook(Data={"C3": "Serial", "C4": 6, "C5": value, "C6": 49}), "serials"
    )


def test_xls():
    assert to_lists(load_study(Path(__file__).with_name("wrecks.xls"), "serials")) == {
        "design": "serials",
        **WRECKS,
    }


def test_a_damaged_xls_is_read_or_refused():
    valid_content, refusals = Path(__file__).with_name("wrecks.xls").read_bytes(), 0
    for position in range(1400, 2000, 7):
        try:
            refusals += bool(
                get_blocking_error(valid_content[:position] + b"\0" + valid_content[position + 1 :], "serials")
            )
        except StudyError:
            refusals += 1
    assert refusals


def test_ods():
    rows = "".join(
        f'<table:table-row><table:table-cell office:value-type="float" office:value="{serial}"/>'
        f'<table:table-cell office:value-type="date" office:date-value="{day}"/></table:table-row>'
        for serial, day in zip(*WRECKS.values(), strict=True)
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="Wrecks">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
    assert import_data(content.getvalue(), "serials") == WRECKS


def build_oversized_archive():
    content = io.BytesIO()
    with (
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.xml", "w") as member,
    ):
        for _ in range(MAX_BYTES // 2**20 + 1):
            member.write(bytes(2**20))
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (build_oversized_archive, "Unpacked"),
        (lambda: build_workbook(Data={"A1": 6, "XFD1048576": 7}), "XFD1048576"),
        (lambda: build_workbook(Data={"A1": 6, "CA1000000": 7}), "CA1000000"),
        (lambda: build_workbook(Data={"A1": 6})[:-40], "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither text nor a workbook"),
        (lambda: b"7\n" * (MAX_ROWS + 200), "5,000,000 rows"),
        (lambda: b"Serial,Note\n" + b"1," * 2000, "1,000 columns"),
        (lambda: "\n".join(f"S{n}-{n + 1000}" for n in range(MAX_GROUPS + 1)).encode(), "10,000 series"),
        (lambda: b"", "no rows"),
    ],
)
def test_limits_and_damage(tmp_path, content, expected_message):
    (tmp_path / "data").write_bytes(content())
    with pytest.raises(StudyError, match=expected_message):
        load_study(tmp_path / "data", "serials")


def test_reading_reports_progress_and_can_be_cancelled():
    source, shares = Source.from_text("\n".join(map(str, range(100_000)))), []
    propose_import(source, DESIGNS["serials"], progress=shares.append)
    assert len(shares) > 10
    assert shares == sorted(shares)
    assert shares[-1] == 1

    def cancel(_share):
        raise Cancelled

    with pytest.raises(Cancelled):
        propose_import(source, DESIGNS["serials"], progress=cancel)


@pytest.mark.parametrize("case", [pytest.param(case, id=case["file"]) for case in EXPECTED])
def test_a_file_is_known_by_its_content(case):
    source = Source.from_paths([INPUTS / case["file"]])
    assert detect_design(source, "two-sample") == case["design"]
    assert detect_design(source, case["design"]) == case["design"]


@pytest.mark.parametrize(
    ("text", "design"),
    [
        ("90\n30\n12", "removal"),
        ("32,0\n41,5\n28,7", "schnabel"),
        ("32\t0\n41\t5", "schnabel"),
        ("300,250,12", "two-sample"),
        ("110\n011", "histories"),
        ("1 1 0\n0 1 1\n0 0 1", "lists"),
        ("10\n11\n100\n101", "serials"),
        ("GP,Lab\n101,101\n102,103", "lists"),
        ("Tank,Day\n6,1\n17,2", "serials"),
        ("Number,Caught in\n6,Caen\n17,Metz", "serials"),
        ("Tank,Visit\nA,1\nA,2\nB,2", "histories"),
    ],
)
def test_the_current_design_stays_if_it_could_be_right(text, design):
    assert detect_design(Source.from_text(text), design) == design


def test_the_serials_box_loads_no_heavy_library():
    code = (
        "import sys; from engine.designs import DESIGNS; DESIGNS['serials'].import_schema.parse_typed_list('6, 17');"
        "print(*{'scipy', 'chardet', 'clevercsv', 'python_calamine', 'dateutil'} & sys.modules.keys())"
    )
    assert not subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, check=True).stdout.strip()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_series_that_differ_only_by_a_late_accent_stay_apart(encoding):
    text = "Serial,Factory\n" + "".join(f"{serial},Kiel\n" for serial in range(5, 90_000, 3)) + "7,Mölln\n9,Mülln\n"
    assert list(import_data(text.encode(encoding), "serials")["serials"]) == ["Kiel", "Mölln", "Mülln"]
