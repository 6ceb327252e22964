"""Which groups of different periods are the same site."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from engine.groups.members import AnyMember

_SEPARATORS = re.compile(r"[\W_]+")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")


def assign_sites(members: Sequence[AnyMember]) -> Sequence[AnyMember]:
    """Return `members` with `site` set from their labels or, without labels, from their names."""
    if all(member.period is None for member in members):
        return members
    headings = list(dict.fromkeys(heading for member in members for heading in member.labels))
    sites = [_format_labels(member, headings) if member.labels else _remove_period_name(member) for member in members]
    if not headings and len(set(sites)) == len(sites):
        # No site recurs, so the names may spell the period differently: "Weir 19" for 2019-06-01.
        sites = _remove_period_tokens(members)
    return [replace(member, site=site) for member, site in zip(members, sites, strict=True)]


def are_sites_anonymous(members: Sequence[AnyMember]) -> bool:
    """Return whether the periods' totals are compared as they are, because nothing identifies a site.

    That takes groups without labels, equally many in each period, and either one per period or no site that recurs.
    """
    group_counts = set(Counter(member.period for member in members).values())
    if any(member.labels for member in members) or len(group_counts) > 1:
        return False
    return group_counts == {1} or len({member.site for member in members}) == len(members)


def _format_labels(member: AnyMember, headings: Sequence[str]) -> str:
    labels = member.site_labels
    return ", ".join(labels[heading] for heading in headings if heading in labels)


def _remove_period_name(member: AnyMember) -> str:
    return _SEPARATORS.sub(" ", member.name.replace(member.period or "", "", 1)).strip()


def _remove_period_tokens(members: Sequence[AnyMember]) -> list[str]:
    """Return the names without the leading and trailing words and numbers that are constant within every period."""
    token_lists = [_TOKEN.findall(member.name) for member in members]
    periods = [member.period for member in members]
    for index in (0, -1):
        while all(token_lists):
            end_tokens = [tokens[index] for tokens in token_lists]
            if len(set(zip(periods, end_tokens, strict=True))) > len(set(periods)):
                break
            for tokens in token_lists:
                del tokens[index]
    return [" ".join(tokens) for tokens in token_lists]
