"""Tables of many blocks: what is read does not depend on where they end, or on what was read before."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.cache import Cache
from engine.designs import DESIGNS
from engine.importing.derivation import derive
from engine.importing.encoding import combine_codes, find_duplicates, rank_by_appearance
from engine.study.serialization import to_json
from engine.table import cells
from engine.table.dataset import Dataset
from engine.table.reasons import Reason
from engine.table.roles import DATE, FREQUENCY, GROUP, HISTORY, INDIVIDUAL, OCCASION, PRESENCE
from tests.support.importing import derive_text, import_data

TAGS = ["7", "007", "7.0", "12", "13", "A10", "a10", "A1O", "OX-5", "untagged", "Bo", "", "3.5E+14"]
VALUES = {
    INDIVIDUAL: TAGS,
    OCCASION: ["1", "2", "3"],
    DATE: ["2024-03-01", "2024-03-02 10:15", "2024-03-02"],
    GROUP: ["Weir", "weir", "Ford"],
    HISTORY: ["011", "110", "1 0 1", "1.1"],
    FREQUENCY: ["1", "-2", "30", "x"],
    PRESENCE: ["1", "0", "Yes", ""],
}
LAYOUTS = [
    ("histories", [INDIVIDUAL, OCCASION]),
    ("histories", [INDIVIDUAL, PRESENCE, PRESENCE, PRESENCE]),
    ("open", [GROUP, INDIVIDUAL, DATE]),
    ("open", [HISTORY, FREQUENCY]),
    ("frequencies", [INDIVIDUAL]),
    ("removal", [GROUP, OCCASION]),
]


def summarize(derivation):
    reasons = derivation.reasons[""].tolist()
    return to_json(dict(derivation.data)), derivation.questions, derivation.notes, derivation.error, reasons


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(LAYOUTS), st.randoms(use_true_random=False))
def test_an_edited_table_reads_as_a_new_one_does(layout, random):
    (design, roles), cache = layout, Cache()
    columns = [(role.title, role, random.choices(VALUES[role][:-1], k=12)) for role in roles]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cells, "BLOCK_CELLS", 4)
        dataset = Dataset.from_columns(columns)
    for _ in range(6):
        derive(DESIGNS[design], dataset, cache=cache)
        row, index = random.randrange(12), random.randrange(len(roles))
        columns[index][2][row] = text = random.choice(VALUES[roles[index]])
        dataset = dataset.with_cells({(row, index): text})
        dataset = dataset.with_reason(np.array([random.randrange(12)]), random.choice([Reason.KEPT, Reason.BY_REQUEST]))
        fresh = Dataset.from_columns(columns).with_reason(np.flatnonzero(dataset.stored_reasons), Reason.BY_REQUEST)
        assert summarize(derive(DESIGNS[design], dataset, cache=cache)) == summarize(derive(DESIGNS[design], fresh))


def test_a_letter_for_a_digit_is_found_however_far_apart_the_rows_are():
    others = "".join(f"K{number},1\n" for number in range(30_000))
    derivation = derive_text(f"tag,occasion\nOX-5,1\nA10,1\n{others}OX-5,2\nA1O,2\n", "histories")
    assert "“A1O” under “tag”, which is probably “A10”" in derivation.blocking_message


def test_a_long_log_of_many_occasions_gives_the_plain_tally():
    random, seen = np.random.default_rng(5), defaultdict(set)
    rows = list(zip(random.integers(1, 3000, 20_000).tolist(), random.integers(1, 151, 20_000).tolist(), strict=True))
    for tag, occasion in rows:
        seen[tag].add(occasion)
    expected = Counter("".join(str(int(index in own)) for index in range(1, 151)) for own in seen.values())
    text = "tag,occasion\n" + "".join(f"{tag},{occasion}\n" for tag, occasion in rows)
    assert import_data(text, "histories")["histories"] == expected


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 2**40])] * 3)))
@settings(derandomize=True, database=None)
def test_keys_tell_the_same_rows_apart_as_a_dictionary(rows):
    numbers = {row: index for index, row in enumerate(dict.fromkeys(rows))}
    keys = combine_codes(np.array(rows, dtype=np.int64).reshape(-1, 3).T, len(rows))
    assert rank_by_appearance(keys)[0].tolist() == [numbers[row] for row in rows]
    assert find_duplicates(keys).tolist() == [row in rows[:index] for index, row in enumerate(rows)]
