"""Does the evidence give a claim's value for something else?"""

import math

from stipule.grounding.claims import SURE, Trace
from stipule.grounding.reading.lexicon import within
from stipule.grounding.reading.places import Place
from stipule.grounding.reading.values import NUMBER


def check_place(claimed: Place, stated: list[Place], rivals: list[Place], trace: Trace) -> None:
    """Weigh the places where the value stands against those of other values of its kind."""
    best, others = stated[0], {value.key for value in trace.values} - {claimed.value.key}
    was = within(best.sentence.page.spans["former_value"], best.value.start, best.value.end)
    is_of_all = trace.sentence.spans("all_of")
    for rival in rivals[:3]:
        # "It was $200" is over, and "both weigh 2 kg" fails on the other thing's weight.
        is_former = was and rival.sentence is best.sentence and not trace.sentence.spans("former")
        is_twin = is_of_all and best.own ^ rival.own == best.subject ^ rival.subject
        if (is_former and rival.value.key not in others) or (is_twin and best.own != rival.own):
            trace.report("moved_value", SURE, rival.sentence, claimed.text, rival.text)
        elif _displacement(claimed, best, rival) and not _is_excused(claimed, rival, trace):
            # Values that stand together in the evidence vouch for each other.
            together = max(len(others & each.sentence.keys) for each in stated)
            strength = min(_displacement(claimed, each, rival) for each in stated)
            if strength and together <= len(others & rival.sentence.keys):
                trace.report("moved_value", strength, rival.sentence, claimed.text, rival.text)
    elsewhere = (claimed.own & trace.evidence.index.keys()).difference(*[s.ties for s in stated])
    if len(elsewhere) > 1 or elsewhere == claimed.own != set():
        # It is sure where the claim has only traded the thing measured for another.
        is_traded = set() < claimed.own - elsewhere < best.own and len(trace.phrases) == 1
        is_sure = is_traded and len(claimed.own) < 6 and not (trace.new or best.sentence.field)
        strength = SURE if is_sure else len(elsewhere) / len(claimed.own) / 4
        trace.report("stray_value", strength, best.sentence, claimed.text)


def _is_excused(claimed: Place, rival: Place, trace: Trace) -> bool:
    """Whether the claim rounds the rival, or has it too and in a place that fits it better."""
    same = [v for v in trace.values if v is not claimed.value and v.equals(rival.value)]
    twins = [Place(value, trace.sentence) for value in same]
    fit = rival.affinity(claimed.ties)
    return claimed.value.admits(rival.value) or any(rival.affinity(t.ties) >= fit for t in twins)


def _displacement(claimed: Place, stated: Place, rival: Place) -> float:
    """Measure how clearly a claim has the words that tell the rival's place from the value's."""
    said, interval = claimed.said, claimed.value.interval
    if stated.own and stated.own <= said and rival.own - said:
        return 0
    leads = [claimed.ties[key] * (rival.ties.get(key, 0) - stated.ties.get(key, 0)) for key in said]
    if interval and rival.value.interval and not stated.value.interval:
        leads.append(interval.equals(rival.value.interval) / 2)
    if claimed.noun == rival.noun not in ("", stated.noun):
        leads.append(1)
    toward = math.fsum([lead for lead in leads if lead > 0])
    against = toward - math.fsum(leads)
    # "Nausea occurred in 8%, and headache in 5%" leaves words out of its second half.
    if rival.sentence is stated.sentence and rival.own <= said and stated.own - said:
        against /= 4
    if toward <= against:
        return 0
    telling = rival.own - stated.own
    named = len(telling & said) / max(len(telling), 1)
    if said <= rival.sentence.context and not said <= stated.sentence.context and not against:
        named = 1
    covered = len(claimed.own & rival.ties.keys()) / max(len(claimed.own), 1)
    # Plain numbers are of one kind if they count the same thing, or fill the same field.
    labels = {each.sentence.field and each.sentence.field.label for each in (stated, rival)}
    is_measure = claimed.value.unit is not NUMBER or claimed.noun == rival.noun != ""
    is_measure |= len(labels) == 1 and None not in labels
    if is_measure and named == 1 and covered >= 0.8 and against < 0.7:
        return SURE
    return (named + covered) / 2 * (1 - against / toward) * (0.9 if is_measure else 0.4)
