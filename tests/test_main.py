"""`main.py estimate`, and the limits, through real processes."""

import contextlib
import json
import os
import subprocess
import sys

import pytest

from engine import estimate
from engine.limits import MAX_BYTES
from main import main
from tests.support.cases import ROOT

TWO_SAMPLE = {"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 12}
MAX_CPU_SECONDS = 20
MAX_MEMORY_BYTES = 1200 * 1024**2


@pytest.fixture
def study_path(tmp_path):
    path = tmp_path / "stadium.json"
    path.write_text(json.dumps(TWO_SAMPLE))
    return str(path)


def run_estimate(*arguments, **options):
    command = [sys.executable, ROOT / "main.py", "estimate", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)


def test_estimate_prints_a_table(study_path, capsys):
    assert main(["estimate", study_path, "--set", "calibration=none"]) == 0
    assert capsys.readouterr().out.splitlines()[:3] == [
        "6,250    95% interval 3,696 to 11,882 (exact)",
        "As field data, in which catchability differs: 3,441 to 19,437.",
        "You saw 538. About 5,712 went unseen.",
    ]


def test_json_output_equals_the_engine_result_after_assignments(study_path, capsys):
    assignments = ["--set", "confidence=0.8", "--set", 'prior={"kind": "power"}', "--set", "prior.upper=9000"]
    main(["estimate", study_path, "--json", *assignments])
    expected = estimate({**TWO_SAMPLE, "confidence": 0.8, "prior": {"kind": "power", "upper": 9000}}).as_dict()
    assert json.loads(capsys.readouterr().out) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "recaptured=260"], "recaptured: 260"),
        (["--set", "confidence"], "KEY=VALUE"),
        (["--set", "confidence=90%"], "“90%” is not a number"),
        (["--set", "prior={kind: power}"], "is not JSON"),
        (["--design", "serials"], "holds a two-sample study"),
    ],
)
def test_invalid_input_exits_2_with_one_message(study_path, capsys, arguments, message):
    assert main(["estimate", study_path, *arguments]) == 2
    output, error = capsys.readouterr()
    assert (output, error.count("\n")) == ("", 1)
    assert message in error


def test_text_needs_no_quotes(capsys):
    path = ROOT / "resources" / "examples" / "lists" / "0-registers.unseen"
    assert main(["estimate", str(path), "--json", "--set", "model=12,3", "--set", "title=Three registers"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["headline"]["estimate"] == result["rows"]["12,3"]["estimate"]


def test_files_may_follow_options(tmp_path, capsys):
    for name, ids in (("a.csv", range(30)), ("b.csv", range(20, 60))):
        (tmp_path / name).write_text("name\n" + "".join(f"P{person_id}\n" for person_id in ids))
    assert main(["estimate", str(tmp_path / "a.csv"), "--design", "lists", str(tmp_path / "b.csv")]) == 0
    assert capsys.readouterr().out.startswith("120 ")


def test_a_data_file_needs_a_design(capsys):
    assert main(["estimate", str(ROOT / "tests" / "inputs" / "commas.txt")]) == 2
    assert "--design" in capsys.readouterr().err


def test_every_view_plots_without_a_display(study_path, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("QT_QPA_PLATFORM", raising=False)
    views = {
        "likelihood": "png",
        "posterior": "svg",
        "intervals": "pdf",
        "coverage": "png",
        "what-if": "svg",
        "plan": "pdf",
    }
    process = run_estimate(
        study_path,
        "--set",
        "view.likelihood.log=true",
        *(f"--plot={view}={tmp_path / view}.{extension}" for view, extension in views.items()),
    )
    assert (process.returncode, process.stderr) == (0, "")
    signatures = {"png": b"\x89PNG", "svg": b"<?xm", "pdf": b"%PDF"}
    assert all(
        (tmp_path / f"{view}.{extension}").read_bytes()[:4] == signatures[extension]
        for view, extension in views.items()
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("what-if.mark_lost=20", "Did you mean “marks_lost”?"),
        ("what-if.marks_lost=0.2", "a whole number from 0 to 60"),
        ("likelihood.scale=logs", "one of relative, log"),
        ("likelihood.log=yes", "true or false"),
        ("likelhood.log=true", "Did you mean “likelihood”?"),
        ("selected=chapmann", "Its rows are mle, exact"),
    ],
)
def test_a_view_setting_that_is_unknown_or_invalid_is_rejected(study_path, tmp_path, capsys, setting, message):
    view = "what-if" if setting.startswith("what-if") else "likelihood"
    assert main(["estimate", study_path, "--set", f"view.{setting}", f"--plot={view}={tmp_path / 'a.png'}"]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        ("checks=a.png", "views are likelihood"),
        ("plan=a.bmp", ".png, .svg or .pdf"),
        ("plan=no/a.png", "could not be written"),
    ],
)
def test_an_invalid_plot_request_exits_2_with_its_cause(
    application, study_path, tmp_path, monkeypatch, capsys, plot, message
):
    monkeypatch.chdir(tmp_path)
    assert main(["estimate", study_path, "--plot", plot]) == 2
    assert message in capsys.readouterr().err


def test_the_engine_and_the_command_never_load_qt(study_path):
    script = f"import sys, main; main.main(['estimate', {study_path!r}]); sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, check=False).returncode == 0


def test_the_window_does_not_load_scipy_before_it_shows():
    script = "import sys, gui.main_window.app; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False).returncode == 0


def write_oversized_file(path):
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)


def make_json_writer(study):
    return lambda path: path.write_text(json.dumps(study))


OVERSIZED_INPUTS = {
    "count": ("a.json", make_json_writer({**TWO_SAMPLE, "marked": 10**15 + 1}), "10¹⁵"),
    "digits": (
        "a.json",
        lambda path: path.write_text('{"design": "serials", "serials": [' + "9" * 10**6 + "]}"),
        "not a study file",
    ),
    "bytes of a study": ("a.json", write_oversized_file, "200 MB"),
    "bytes of data": ("a.csv", write_oversized_file, "200 MB"),
    "rows of a study": ("a.json", make_json_writer({"design": "serials", "serials": [1] * 5_000_001}), "5,000,000"),
    "rows of data": ("a.csv", lambda path: path.write_text("1\n" * 5_100_000), "5,000,000"),
    "occasions": ("a.json", make_json_writer({"design": "histories", "histories": {"1" * 201: 5}}), "200"),
    "lists": ("a.json", make_json_writer({"design": "lists", "histories": {"1" * 13: 5}}), "12"),
    "series": (
        "a.json",
        make_json_writer({"design": "serials", "serials": {str(name): [1] for name in range(10_001)}}),
        "10,000",
    ),
    "nesting": ("a.json", lambda path: path.write_text('{"prior": ' * 10**6), "nested too deeply"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
@pytest.mark.parametrize("limit", OVERSIZED_INPUTS)
def test_each_limit_is_enforced_within_bounded_time_and_memory(tmp_path, limit):
    import resource  # noqa: PLC0415 - not on Windows

    def set_resource_limits():
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))

    name, write, message = OVERSIZED_INPUTS[limit]
    write(tmp_path / name)
    options = ["--design", "serials"] if name.endswith("csv") else []
    process = run_estimate(tmp_path / name, *options, preexec_fn=set_resource_limits)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert message in process.stderr


def test_output_is_utf8_on_any_console_and_a_closed_pipe_is_not_an_error(tmp_path):
    (tmp_path / "a.json").write_text(
        json.dumps({"design": "serials", "serials": {f"Ø{n}☃": [3, 9 + n] for n in range(3000)}})
    )
    command = [sys.executable, ROOT / "main.py", "estimate", tmp_path / "a.json"]
    pipe = subprocess.PIPE
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    assert "Ø7☃" in subprocess.run(command, stdout=pipe, env=environment, check=True).stdout.decode("utf-8")
    with subprocess.Popen(command, stdout=pipe, stderr=pipe) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "faults").iterdir()), ids=lambda path: path.name)
def test_edge_case_input_gives_a_result_or_one_error_message(path):
    options = [] if path.suffix == ".json" else ["--design", "serials"]
    process = subprocess.run(
        [sys.executable, ROOT / "main.py", "estimate", path, "--json", *options], capture_output=True, check=False
    )
    if options:
        assert (
            process.returncode == 2
            and process.stderr.startswith(b"unseen: file: ")
            and process.stderr.count(b"\n") == 1
        )
    else:
        result = json.loads(process.stdout)
        assert not process.stderr and result["seen"] <= result["headline"]["lower"]


def test_a_report_and_a_plot_of_one_group(application, tmp_path, capsys):
    path = tmp_path / "sites.json"
    groups = {"Weir": {"caught": [60, 25, 9]}, "Ford": {"caught": [33, 15, 4]}}
    path.write_text(json.dumps({"design": "removal", "groups": groups}))
    outputs = ["--report", str(tmp_path / "r.html"), "--plot", f"working={tmp_path / 'w.svg'}"]
    assert main(["estimate", str(path), "--set", "view.group=Ford", *outputs]) == 0
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    # The second pass at the ford, after a cumulative catch of 33.
    assert '<td>2</td><td class="number">33</td><td class="number">15</td>' in report
    assert (tmp_path / "w.svg").exists()
    for invalid_arguments, message in (
        (["--set", "view.group=Mill", *outputs], "no group called"),
        (["--report", "r.txt"], "must end in"),
    ):
        assert main(["estimate", str(path), *invalid_arguments]) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize("spelling", ["same", "relative", "missing directory", "symbolic link", "hard link"])
@pytest.mark.parametrize(("flag", "suffix"), [("--table", "csv"), ("--report", "html"), ("--plot", "svg")])
def test_no_output_overwrites_an_input(tmp_path, monkeypatch, capsys, spelling, flag, suffix):
    monkeypatch.chdir(tmp_path)
    first_path, input_path = tmp_path / "first.csv", tmp_path / f"second.{suffix}"
    for path in (first_path, input_path):
        path.write_text("id\n1\n2\n")
    spellings = {"same": input_path, "relative": input_path.name, "missing directory": f"none/../{input_path.name}"}
    output_path = spellings.get(spelling, tmp_path / f"link.{suffix}")
    if spelling == "symbolic link":
        # Windows needs a privilege to create one, and Wine 8 reports success without creating it.
        with contextlib.suppress(OSError):
            output_path.symlink_to(input_path)
        if not output_path.is_symlink():
            pytest.skip("this system cannot create a symbolic link")
    elif spelling == "hard link":
        output_path.hardlink_to(input_path)
    output = f"intervals={output_path}" if flag == "--plot" else str(output_path)
    assert main(["estimate", str(first_path), str(input_path), "--design", "lists", flag, output]) == 2
    assert f"overwrite the input file {input_path.name}" in capsys.readouterr().err
    assert input_path.read_text() == "id\n1\n2\n"
