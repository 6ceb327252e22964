"""Applying the two rules that concern the last digits of serials: check digits, and numbering in steps."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from engine.designs.serials.decisions import select_records
from engine.designs.serials.numbering import messages, transforms
from engine.designs.serials.numbering.check_digits import (
    CHECK_ALGORITHMS,
    CheckAlgorithm,
    detect_check_algorithm,
    estimate_width,
)
from engine.designs.serials.numbering.scheme import CONCLUSIVE_P_VALUE, SUGGESTIVE_P_VALUE, Ambiguity, NumberingScheme
from engine.designs.serials.numbering.steps import detect_step, find_modal_remainder, is_on_step
from engine.designs.serials.runs import SerialRun
from engine.designs.serials.schema import IntArray
from engine.errors import SuggestedFix
from engine.notes import ErrorTemplate, NoteTemplate
from engine.numerics.arrays import BoolArray

Rule = TypeVar("Rule")

_MAX_SEPARATELY_TESTED_RUNS = 30
# Validating a serial takes microseconds. Past this many, only the extremes, which set the estimate, are checked.
_MAX_VALIDATED_SERIALS = 2000
_VALIDATED_PER_END = 20


def strip_check_digits(runs: list[SerialRun], check: str, scheme: NumberingScheme) -> list[SerialRun]:
    """Drop the check digits, and the serials that fail them. `check` is "auto", "none" or an algorithm's key."""
    if check == "none":
        return runs
    is_stated = check != "auto"
    keys, p_value = _detect_rules(runs, detect_check_algorithm, check if is_stated else None)
    reported_key = next(filter(None, keys), None)
    if reported_key is None:
        return runs
    description = messages.CHECK_DESCRIPTIONS[reported_key]
    if p_value >= CONCLUSIVE_P_VALUE:
        accept = SuggestedFix(messages.ACCEPT_CHECK_LABEL, {"check": reported_key})
        note = messages.POSSIBLE_CHECK_DIGIT.build(accept, messages.REJECT_CHECK, description=description)
        scheme.ambiguities.append(Ambiguity(note))
        return runs
    fixes = [] if is_stated else [messages.REJECT_CHECK]
    scheme.add_reading(messages.CHECK_DIGIT.build(*fixes, description=description))
    runs, keys = _remove_violations(
        runs,
        keys,
        lambda run, key: _validate_check_digits(run, CHECK_ALGORITHMS[key], len(keys)),
        scheme,
        messages.FAILED_CHECK_DIGIT,
        messages.ALL_FAIL_CHECK_DIGIT,
        is_stated=is_stated,
    )
    return [
        run if key is None else transforms.drop_last_digits(run, CHECK_ALGORITHMS[key].digit_count)
        for run, key in zip(runs, keys, strict=True)
    ]


def convert_steps(runs: list[SerialRun], stated_step: int | None, scheme: NumberingScheme) -> list[SerialRun]:
    """Count the serials in steps, and drop those between steps. The step is inferred if `stated_step` is None."""
    is_stated = stated_step is not None
    steps, p_value = _detect_rules(runs, detect_step, stated_step)
    reported_step = next(filter(None, steps), 1)
    if reported_step == 1:
        return runs
    if p_value >= CONCLUSIVE_P_VALUE:
        accept = SuggestedFix(messages.ACCEPT_STEP_LABEL, {"step": reported_step})
        scheme.ambiguities.append(
            Ambiguity(messages.POSSIBLE_STEP.build(accept, messages.REJECT_STEP, step=reported_step))
        )
        return runs
    fixes = [] if is_stated else [messages.REJECT_STEP]
    scheme.add_reading(messages.STEP.build(*fixes, step=reported_step))
    runs, steps = _remove_violations(
        runs,
        steps,
        lambda run, step: is_on_step(run.ordinals, step),
        scheme,
        messages.OFF_STEP,
        messages.ALL_OFF_STEP,
        is_stated=is_stated,
    )
    return [
        run if step is None else transforms.convert_to_steps(run, step, find_modal_remainder(run.ordinals, step))
        for run, step in zip(runs, steps, strict=True)
    ]


def _detect_rules(
    runs: list[SerialRun], detect: Callable[[Sequence[IntArray]], tuple[Rule | None, float]], stated_rule: Rule | None
) -> tuple[list[Rule | None], float]:
    """Return each run's rule, or None, and the p-value of the evidence. It is 0 for rules that need no confirmation.

    One rule for all the runs is preferred. Failing that, each run has its own where the evidence is conclusive.
    """
    if stated_rule is not None:
        return [stated_rule] * len(runs), 0.0
    common_rule, p_value = detect(sorted((run.distinct for run in runs), key=len, reverse=True))
    if p_value < SUGGESTIVE_P_VALUE:
        return [common_rule] * len(runs), p_value
    if not 1 < len(runs) <= _MAX_SEPARATELY_TESTED_RUNS:
        return [None] * len(runs), p_value
    detections = [detect([run.distinct]) for run in runs]
    return [rule if p_value * len(runs) < CONCLUSIVE_P_VALUE else None for rule, p_value in detections], 0.0


def _remove_violations(
    runs: list[SerialRun],
    rules: list[Rule | None],
    validate: Callable[[SerialRun, Rule], BoolArray],
    scheme: NumberingScheme,
    note_template: NoteTemplate,
    error_template: ErrorTemplate,
    *,
    is_stated: bool,
) -> tuple[list[SerialRun], list[Rule | None]]:
    """Return the `runs` without the serials that violate their `rules`, and the rules that were applied.

    An inferred rule is not applied to a run in which most serials violate it: that run has another numbering. Raises
    `error_template` if a run would be left empty.
    """
    masks = [np.zeros(run.ordinals.size, bool) for run in runs]
    applied_rules: list[Rule | None] = [None] * len(runs)
    for index, (run, rule) in enumerate(zip(runs, rules, strict=True)):
        if rule is None:
            continue
        is_valid = validate(run, rule)
        if is_stated or 2 * is_valid.sum() > is_valid.size:
            applied_rules[index] = rule
            masks[index] = ~is_valid & ~scheme.decisions.match_records("kept", run)
    if any(mask.all() for mask in masks):
        raise error_template.build()
    if selection := select_records(runs, masks):
        fix = SuggestedFix(messages.RESTORE_LABEL, scheme.decisions.build_changes("kept", selection))
        scheme.notes.append(note_template.build(fix, serials=messages.SerialList.from_selection(selection)))
    return [transforms.filter_records(run, ~mask) for run, mask in zip(runs, masks, strict=True)], applied_rules


def _validate_check_digits(run: SerialRun, algorithm: CheckAlgorithm, run_count: int) -> BoolArray:
    """Return which records of `run` are valid. Unchecked records count as valid if most of the checked ones are."""
    is_checked = np.ones(run.ordinals.size, bool)
    if run.ordinals.size * run_count > _MAX_VALIDATED_SERIALS:
        lower = run.distinct[:_VALIDATED_PER_END][-1]
        upper = run.distinct[-_VALIDATED_PER_END:][0]
        is_checked = (run.ordinals <= lower) | (run.ordinals >= upper)
    outcomes = algorithm.validate(run.ordinals[is_checked], estimate_width(run.distinct))
    is_valid = np.full(run.ordinals.size, 2 * outcomes.sum() > outcomes.size)
    is_valid[is_checked] = outcomes
    return is_valid
