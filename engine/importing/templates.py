"""The template from which a question about a table is made."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from engine.notes import render
from engine.table.dataset import Question
from engine.table.reasons import Reason

# The options that apply to particular rows, and are therefore stored with those rows.
_REASON_BY_OPTION = {"leave": Reason.UNREADABLE, "total": Reason.TOTAL, "data": Reason.CONFIRMED}


def build_key(prefix: str, subject: str) -> str:
    """Return the key of a question about one heading, sheet or value. It needs no quoting in a shell."""
    return "-".join([prefix, *re.findall(r"[^\W_]+", subject.lower())])


@dataclass(frozen=True)
class QuestionTemplate:
    """Its texts are templates for `engine.notes.render`."""

    key: str
    text: str
    options: Mapping[str, str]
    """Labels by key. Until there is an answer, the first one applies, so that there is a preview."""
    fix: str = ""
    is_setting: bool = False
    implied_answer: str | None = None
    """The option that applies outside an import, so that a study that was saved without an answer keeps its result."""

    def build(
        self,
        answers: Mapping[str, str],
        *,
        subject: str = "",
        default: str | None = None,
        options: Mapping[str, str] | None = None,
        **parameters: Any,
    ) -> Question:
        """`subject` extends the key. `options` come before the template's own, and are not rendered."""
        key = build_key(self.key, subject)
        labels = {**(options or {}), **{option: render(label, **parameters) for option, label in self.options.items()}}
        answer = answers[key] if answers.get(key) in labels else default
        return Question(
            key,
            render(self.text, subject=subject, **parameters),
            labels,
            self.implied_answer if answer is None else answer,
            render(self.fix, **parameters),
            reason_by_option={option: _REASON_BY_OPTION[option] for option in labels if option in _REASON_BY_OPTION},
            is_setting=self.is_setting,
            is_answer_implied=answer is None and self.implied_answer is not None,
        )


def get_effective_answer(question: Question) -> str:
    return next(iter(question.options)) if question.answer is None else question.answer


def get_yes_or_no(question: Question) -> dict[str, str]:
    """Return "yes" or "no" by option, if `question` is a yes-or-no question. Otherwise return nothing."""
    words = {option: label.partition(",")[0].lower() for option, label in question.options.items()}
    return words if sorted(words.values()) == ["no", "yes"] else {}
