"""Studies and helpers that the tests of serial numbers share."""

from engine import estimate

TANKS = [6, 17, 49, 75, 46, 71, 26, 66, 28, 74]


def draw_serials(generator, population_size, sample_size):
    return generator.choice(population_size, sample_size, replace=False) + 1


def estimate_serials(serials, **options):
    return estimate({"design": "serials", "serials": serials, **options})


def list_warnings(result):
    return [note for note in result.notes if note.level == "warning"]


def get_fix_changes(result, code):
    """Return the changes of the first fix of the note with `code`."""
    return next(note.fix.changes for note in result.notes if note.code == code)
