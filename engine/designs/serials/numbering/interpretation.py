"""The stages of interpreting the numbering, in order. Each takes runs and returns runs."""

from engine.designs.serials.dates import find_date_outliers
from engine.designs.serials.decisions import select_records
from engine.designs.serials.messages import NO_SERIALS
from engine.designs.serials.numbering import messages, transforms
from engine.designs.serials.numbering.blocks import split_into_blocks
from engine.designs.serials.numbering.digit_rules import convert_steps, strip_check_digits
from engine.designs.serials.numbering.scheme import NumberingScheme
from engine.designs.serials.numbering.shared_sequence import merge_shared_sequence
from engine.designs.serials.numbering.years import split_into_years
from engine.designs.serials.runs import SerialRun
from engine.designs.serials.schema import SerialInputs
from engine.errors import SuggestedFix


def resolve_numbering(runs: list[SerialRun], inputs: SerialInputs, scheme: NumberingScheme) -> list[SerialRun]:
    """Return the non-empty runs of consecutive ordinals in `runs`, and record the readings in `scheme`."""
    runs = [run for run in _remove_excluded(runs, scheme) if run.ordinals.size]
    if not runs:
        raise NO_SERIALS.build()
    if inputs.replicates:
        runs = [transforms.merge_runs(runs)]
    if inputs.masked is None:
        runs = strip_check_digits(runs, inputs.check, scheme)
        runs = convert_steps(runs, inputs.step, scheme)
    runs = merge_shared_sequence(runs, inputs, scheme)
    runs = _clear_date_outliers(runs, scheme)
    if inputs.by_year:
        runs = split_into_years(runs, scheme)
    return split_into_blocks(runs, scheme, infers_blocks=inputs.blocks != "none")


def _remove_excluded(runs: list[SerialRun], scheme: NumberingScheme) -> list[SerialRun]:
    if not scheme.decisions.lists["excluded"]:
        return runs
    masks = [scheme.decisions.match_records("excluded", run) for run in runs]
    if selection := select_records(runs, masks):
        fix = SuggestedFix(messages.RESTORE_LABEL, {"excluded": None})
        scheme.notes.append(messages.EXCLUDED.build(fix, serials=messages.SerialList.from_selection(selection)))
    return [transforms.filter_records(run, ~mask) for run, mask in zip(runs, masks, strict=True)]


def _clear_date_outliers(runs: list[SerialRun], scheme: NumberingScheme) -> list[SerialRun]:
    if all(run.dates is None for run in runs):
        return runs
    masks = [find_date_outliers(run.ordinals, run.dates) & ~scheme.decisions.match_records("kept", run) for run in runs]
    selection = select_records(runs, masks)
    if not selection:
        return runs
    fix = SuggestedFix(messages.USE_DATE_LABEL, scheme.decisions.build_changes("kept", selection))
    scheme.notes.append(messages.DATE_OUTLIERS.build(fix, serials=messages.SerialList.from_selection(selection)))
    return [transforms.clear_dates(run, mask) for run, mask in zip(runs, masks, strict=True)]
