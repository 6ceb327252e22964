"""The third-party notices, collected from the installed packages."""

from importlib import metadata

import pytest

from resources.packaging.licence_texts import MissingLicenceError, select_licence_texts
from resources.packaging.notices import collect_notices

EXPECTED_TEXTS_BY_DISTRIBUTION = {
    "latex2mathml": ["Ronie Martinez", "The licence MIT", "Günter Milde", "LaTeX Project Public"],
    "ziamath": ["STIX", "SIL OPEN FONT LICENSE"],
    "ziafont": ["DejaVu", "Bitstream"],
    "python-calamine": ["quick-xml", "encoding_rs", "The Rust standard library", "The licence Apache-2.0"],
    "shiboken6": ["The Qt Company", "GNU LESSER GENERAL PUBLIC LICENSE", "The licence GPL-3.0-only"],
}


def test_the_notices_cover_distributions_and_their_embedded_components():
    files = [file for name in EXPECTED_TEXTS_BY_DISTRIBUTION for file in metadata.files(name)]
    notices = collect_notices(str(file.locate()) for file in files)
    for name, expected_texts in EXPECTED_TEXTS_BY_DISTRIBUTION.items():
        assert [text for text in expected_texts if text not in notices] == [], name
    assert "\npytest " not in notices


@pytest.mark.parametrize("expression", ["", "Proprietary", "MIT AND Proprietary"])
def test_an_expression_without_its_texts_raises(expression):
    with pytest.raises(MissingLicenceError, match="sample-package"):
        select_licence_texts("sample-package", expression)


def test_one_alternative_with_a_text_is_enough():
    assert list(select_licence_texts("sample-package", "Proprietary OR MIT")) == ["MIT"]
