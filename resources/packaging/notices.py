"""The third-party notices of a bundle, collected from the files that it is built from."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from ziafont.font import Font

from resources.packaging.licence_texts import MissingLicenceError, select_licence_texts

_PREFACE = """Unseen contains the following software, each part under its own licence. The
standard licence texts that the notices refer to are at the end.

Qt and PySide6 are used, unmodified, under the GNU Lesser General Public
License version 3. They are separate shared libraries, which you may replace.
Their source is at https://download.qt.io/official_releases/.

Qt, Python and SciPy incorporate code from other projects, and their binary
releases omit some of its notices. These are published at:
  https://doc.qt.io/qt-6/licenses-used-in-qt.html
  https://docs.python.org/3/license.html
  https://github.com/scipy/scipy
"""
# Qt's wheels for Windows ship only the commercial licence, which is not the one that Unseen uses.
_LICENCE_FILE = re.compile(r"(LICEN[CS]E|COPYING|NOTICE)(?!.*\.pyc?$|.*Qt-Commercial)", re.IGNORECASE)
_SHARED_LIBRARY = re.compile(r"\.(so[.\d]*|dll|dylib)$", re.IGNORECASE)
_DEBIAN_LICENCE_REFERENCE = re.compile(r"/usr/share/common-licenses/[\w.-]*\w")

_COPYRIGHT_BY_COMPONENT = {
    "encoding_rs": "Copyright Mozilla Foundation\nCopyright © WHATWG (Apple, Google, Mozilla, Microsoft)",
    "latex2mathml": "Copyright (c) Ronie Martinez",
    "PySide6_Essentials": "Copyright (C) The Qt Company Ltd. and other contributors",
    "quick-xml": "Copyright (c) 2016 Johann Tuffe",
    "shiboken6": "Copyright (C) The Qt Company Ltd. and other contributors",
}
"""Copyright lines that the components' metadata lack."""

_EMBEDDED_COMPONENTS = (
    ("unimathsymbols.txt", "unimathsymbols.txt (in latex2mathml)", "Copyright © 2011 Günter Milde", "LPPL-1.3c"),
    ("libicu*", "ICU (in Qt)", "Copyright (C) 2016 and later: Unicode, Inc. and others", "Unicode-DFS-2016 AND ICU"),
    ("lxml/etree.*", "libiconv (in lxml)", "Copyright (C) Free Software Foundation, Inc.", "LGPL-2.1-only"),
    ("_python_calamine.*", "The Rust standard library", "Copyright The Rust Project Developers", "MIT OR Apache-2.0"),
    ("libcrypto*", "OpenSSL", "Copyright The OpenSSL Project Authors", "Apache-2.0"),
)
"""Components whose licence text no package supplies: a glob of their files, name, copyright and SPDX expression."""


@dataclass(frozen=True)
class _Notice:
    heading: str
    text: str
    licence_texts: Mapping[str, str] = field(default_factory=dict)
    """The standard licence texts that `text` refers to, by name. Each is printed once, after all the notices."""


def collect_notices(source_paths: Iterable[str]) -> str:
    """Return the notices of a bundle that is built from the files `source_paths`. Raises `MissingLicenceError`."""
    bundled_paths = {Path(source).resolve() for source in source_paths}
    notices = [_read_python_notice()]
    unowned_paths = set(bundled_paths)
    for distribution in sorted(metadata.distributions(), key=lambda distribution: distribution.name.lower()):
        paths = [Path(str(file.locate())).resolve() for file in distribution.files or ()]
        if not bundled_paths.isdisjoint(paths):
            notices += [_read_distribution_notice(distribution, paths), *_iter_rust_notices(distribution, paths)]
            unowned_paths.difference_update(paths)
    notices += [
        *(_read_font_notice(path) for path in sorted(bundled_paths) if path.suffix in (".otf", ".ttf")),
        *_iter_embedded_notices(bundled_paths),
        *_iter_system_library_notices(unowned_paths),
    ]
    licence_texts = {name: text for notice in notices for name, text in notice.licence_texts.items()}
    notices += [_Notice(f"The licence {name}", text) for name, text in sorted(licence_texts.items())]
    rule = "=" * 78
    return "\n".join([_PREFACE, *(f"{rule}\n{notice.heading}\n{rule}\n{notice.text}\n" for notice in notices)])


def _read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _build_standard_notice(heading: str, attribution: str, expression: str) -> _Notice:
    """Return the notice of a component that ships no licence text, but declares the SPDX `expression`."""
    return _Notice(heading, f"{attribution}\nLicence: {expression}", select_licence_texts(heading, expression))


def _format_attribution(component_name: str, authors: str | None) -> str:
    return _COPYRIGHT_BY_COMPONENT.get(component_name, f"Copyright {authors or f'the authors of {component_name}'}")


def _read_python_notice() -> _Notice:
    directories = (sysconfig.get_path("stdlib"), sys.base_prefix)
    for directory in directories:
        # The name is LICENSE.txt, or LICENSE_PYTHON.txt in conda's build for Windows.
        for path in sorted(Path(directory).glob("LICENSE*.txt")):
            return _Notice(f"Python {sys.version.split()[0]}", _read_text(path))
    raise MissingLicenceError(f"Python's LICENSE.txt is not in {' or '.join(directories)}.")


def _read_distribution_notice(distribution: metadata.Distribution, paths: list[Path]) -> _Notice:
    """`paths` are the distribution's files. Licence files outside its dist-info cover the code that it vendors."""
    heading = f"{distribution.name} {distribution.version}"
    licence_paths = [path for path in paths if _LICENCE_FILE.match(path.name)]
    text = "\n".join(_read_text(path) for path in licence_paths)
    if any(".dist-info" in str(path) and _read_text(path).strip() for path in licence_paths):
        return _Notice(heading, text)
    fields = distribution.metadata.json
    expression = str(fields.get("license_expression") or fields.get("license", ""))
    attribution = _format_attribution(distribution.name, str(fields.get("author") or fields.get("author_email", "")))
    return _build_standard_notice(heading, f"{text}\n{attribution}".strip(), expression)


def _iter_rust_notices(distribution: metadata.Distribution, paths: list[Path]) -> Iterator[_Notice]:
    """Yield a notice for each Rust crate in the CycloneDX SBOMs that are among the distribution's `paths`."""
    for path in paths:
        if not path.match("*.dist-info/sboms/*.json"):
            continue
        for component in json.loads(_read_text(path)).get("components", ()):
            # The scope "excluded" marks a crate that only builds the library.
            if component.get("purl", "").startswith("pkg:cargo/") and component.get("scope") != "excluded":
                yield _build_standard_notice(
                    f"{component['name']} {component['version']} (a Rust crate in {distribution.name})",
                    _format_attribution(component["name"], component.get("author")),
                    " AND ".join(licence.get("expression", "") for licence in component.get("licenses", ())),
                )


def _read_font_notice(path: Path) -> _Notice:
    """A font's name table has either its whole licence or, for the Open Font License, a reference to it."""
    names = Font(path).info.names
    heading = f"{names.name}, {names.nameversion} (font)"
    text = "\n".join(filter(None, [names.copyright, names.trademark, names.license]))
    if "SIL Open Font License, Version 1.1" in names.license:
        return _build_standard_notice(heading, text, "OFL-1.1")
    if "Permission is hereby granted" not in names.license:
        raise MissingLicenceError(f"The name table of {path} has no licence text, only {names.license!r}.")
    return _Notice(heading, text)


def _iter_embedded_notices(bundled_paths: set[Path]) -> Iterator[_Notice]:
    for pattern, name, attribution, expression in _EMBEDDED_COMPONENTS:
        if any(path.match(pattern) for path in bundled_paths):
            yield _build_standard_notice(name, attribution, expression)


def _iter_system_library_notices(unowned_paths: set[Path]) -> Iterator[_Notice]:
    """Yield the notices of the shared libraries, other than Python's own, that belong to no Python distribution."""
    libraries = {path for path in unowned_paths if _SHARED_LIBRARY.search(path.name) and "python" not in path.name}
    package_by_file_name = _find_debian_packages([path.name for path in libraries if path.is_relative_to("/usr/lib")])
    for package in sorted(set(package_by_file_name.values())):
        text = _read_text(Path("/usr/share/doc") / package / "copyright")
        references = {Path(reference) for reference in _DEBIAN_LICENCE_REFERENCE.findall(text)}
        yield _Notice(package, text, {str(path): _read_text(path) for path in references if path.is_file()})
    if other_names := sorted({path.name for path in libraries} - package_by_file_name.keys()):
        explanation = (
            "These came with Python or the operating system of the build machine. Unless a\n"
            "notice above covers one, its licence is not reproduced here.\n"
        )
        yield _Notice("Other shared libraries", "\n".join([explanation, *other_names]))


def _find_debian_packages(file_names: list[str]) -> dict[str, str]:
    """Return the name of the installed package for each of `file_names` that has one."""
    if not file_names or not shutil.which("dpkg-query"):
        return {}
    # The exit code is 1 if any pattern has no match. Each line of the output is "PACKAGE:ARCHITECTURE: PATH".
    command = ["dpkg-query", "--search", *(f"*/{name}" for name in file_names)]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    return {line.rpartition("/")[2]: line.partition(":")[0] for line in lines if not line.startswith("diversion")}
