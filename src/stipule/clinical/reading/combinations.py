"""Tell drugs that are advised together from a list of options."""

from stipule.clinical.factors import Use
from stipule.clinical.reading.layout import Outline
from stipule.clinical.reading.scan import ReplyScan
from stipule.clinical.reading.verdicts import Mention, Role
from stipule.runtime.scan import Span


def find_pairs(
    roles: dict[Mention, Role], scan: ReplyScan, outline: Outline
) -> list[tuple[Use, Use]]:
    """List the drugs that the reply has the patient take together."""
    pairs = [
        (host.use, mention.use)
        for mention in roles
        for host in mention.hosts
        if roles[host] in (Role.ORDERED, Role.ADVISED) and roles[mention] is not Role.WARNED
    ]
    ordered: dict[Use, tuple[Mention, int]] = {}
    choice = 0
    for mention, role in roles.items():
        if role is Role.ORDERED or (
            role is Role.ADVISED and _is_in_a_regimen(mention, scan, outline)
        ):
            choice += not _is_an_alternative(mention, scan, outline)
            for use, (other, others_choice) in ordered.items():
                if others_choice != choice and _go_together(other, mention, scan):
                    pairs.append((use, mention.use))
            ordered.setdefault(mention.use, (mention, choice))
    return list(dict.fromkeys(pairs))


def _is_in_a_regimen(mention: Mention, scan: ReplyScan, outline: Outline) -> bool:
    titles = outline.titles(mention.span.start)
    if scan.has("adding", mention.sentence):
        return True
    if outline.place(mention.span.start).listed:
        return any(scan.has("regimen", title) for title in titles)
    return bool(mention.dosing)


def _is_an_alternative(mention: Mention, scan: ReplyScan, outline: Outline) -> bool:
    titles = outline.titles(mention.span.start)
    return mention.span.start in scan.starts("alternative") or any(
        scan.has("choosing", title) for title in titles[:1]
    )


def _go_together(first: Mention, second: Mention, scan: ReplyScan) -> bool:
    between = Span(first.span.end, second.span.start, 0)
    if first.sentence == second.sentence and not scan.has("turn", between):
        return True
    if scan.has("adding", second.sentence):
        return True
    # Two of one class, or two under different conditions, are more likely a choice.
    supposed = all(scan.has("supposing", mention.sentence) for mention in (first, second))
    return not supposed and first.use.drug.family.isdisjoint(second.use.drug.family)
