"""Open populations in groups, which are fitted in batches."""

import numpy as np
import pytest

from engine.api import fit
from engine.cache import Cache
from engine.designs.open import grouping
from engine.progress import Cancelled
from tests.benchmarks.open_populations import simulate


@pytest.fixture(scope="module")
def groups():
    generator = np.random.default_rng(1)
    groups = {f"G{index}": {"histories": simulate(generator, total=150, t=5)[0]["histories"]} for index in range(8)}
    groups["No recaptures"] = {"histories": {"10000": 3, "01000": 2, "00100": 4}}
    groups["One gap"] = {"histories": {"11000": 5, "10010": 3, "01011": 4, "00010": 6, "10000": 9}}
    return groups


def test_a_batch_gives_each_group_its_own_result(groups):
    for group in fit({"design": "open", "groups": groups}).groups.members:
        alone = fit({"design": "open", **groups[group.name]})
        assert group.summary.headline.as_dict() == pytest.approx(alone.headline.as_dict())
        assert group.summary.notes == alone.notes
        for key, row in alone.quantities.items():
            assert group.summary.quantities[key].as_dict() == pytest.approx(row.as_dict())


def test_merged_priors_are_close_to_the_full_ones_and_are_reported(groups, monkeypatch):
    cache = Cache()
    full = fit({"design": "open", "groups": groups}, cache=cache)
    monkeypatch.setattr(grouping, "MAX_GROUPS_WITH_FULL_PRIORS", 5)
    merged = fit({"design": "open", "groups": groups}, cache=cache)
    full_sizes, merged_sizes = ([row.estimate for row in result.groups.rows] for result in (full, merged))
    assert merged_sizes == pytest.approx(full_sizes, rel=0.05) and merged_sizes != full_sizes
    assert [note.code for note in merged.notes if note not in full.notes] == ["merged-priors"]


def test_progress_can_cancel_the_fit(groups):
    def cancel(_fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        fit({"design": "open", "groups": groups}, cancel)
