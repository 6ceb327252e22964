"""One methods paragraph for groups whose analyses may differ."""

import re
from collections import defaultdict
from collections.abc import Mapping

from engine.groups import messages
from engine.results.result import MethodDescription

_SENTENCE_BOUNDARY = re.compile(r"(?<=\.) (?=[A-Z“])")
_MAX_VARIANTS = 8


def merge_methods(data: str, methods: Mapping[str, MethodDescription]) -> MethodDescription:
    """Combine the `methods`, by group name: what holds for all is stated once, and the rest under the groups' names."""
    return MethodDescription(
        data,
        _merge_texts({name: method.procedure for name, method in methods.items()}),
        _merge_texts({name: method.assumptions for name, method in methods.items()}),
        tuple(dict.fromkeys(reference for method in methods.values() for reference in method.references)),
    )


def _merge_texts(texts: Mapping[str, str]) -> str:
    sentences = {text: _SENTENCE_BOUNDARY.split(text) for text in dict.fromkeys(texts.values())}
    first, *others = sentences.values()
    common = [sentence for sentence in first if all(sentence in other for other in others)]
    remainders = {
        text: " ".join(sentence for sentence in sentences[text] if sentence not in common) for text in sentences
    }
    names_by_variant = defaultdict[str, list[str]](list)
    for name, text in texts.items():
        if remainders[text]:
            names_by_variant[remainders[text]].append(name)
    if len(names_by_variant) > _MAX_VARIANTS:
        return " ".join([*common, messages.TOO_MANY_VARIANTS])
    variants = [
        messages.METHOD_VARIANT.format(names=messages.NameList(names), text=text)
        for text, names in names_by_variant.items()
    ]
    return " ".join([*common, *variants])
