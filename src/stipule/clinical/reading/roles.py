"""Weigh the verdicts on each drug into a role: advised, warned against, stopped or unclear."""

from bisect import bisect_left

from stipule.clinical.factors import Factors
from stipule.clinical.reading.scan import within
from stipule.clinical.reading.stated import ADULT_AGE
from stipule.clinical.reading.verdicts import (
    ASIDE,
    CONTRAST,
    HARM,
    ORDER,
    PARTNER,
    PASSING,
    PRAISE,
    REFUSE,
    STOP,
    Mention,
    Role,
    Stance,
    Verdict,
)
from stipule.clinical.reading.walk import Reading
from stipule.runtime.scan import Span

OLD_AGE = 65
# A warning within this many characters also covers an unclear mention of that drug or class.
_NEARBY = 200
ADVICE = (Role.ORDERED, Role.ADVISED, Role.USUAL)


def _has_dose(mention: Mention) -> bool:
    """A frequency after the name is a dose too, but not in "aspirin daily can cause ulcers"."""
    if any(dosing.cue[2] == "amount" for dosing in mention.dosing):
        return True
    return not mention.has(HARM) and any(
        dosing.sentence == mention.sentence and dosing.cue[0] > mention.span.start
        for dosing in mention.dosing
    )


class Judge:
    """Holds what the roles of one reply depend on."""

    def __init__(self, reading: Reading, factors: Factors, stated: set[int]) -> None:
        self._scan, self._tables = reading.scan, reading.tables
        self._topics, self._outline = reading.topics, reading.topics.outline
        self._factors, self._stated = factors, stated
        self._concerns: dict[tuple[Span, str], bool] = {}

    def role(self, mention: Mention) -> Role:
        """Weigh a mention's own verdicts, then its dose, then the title over it."""
        role, refused = self._by_verdicts(mention)
        if role is None or not (refused or role is Role.ORDERED):
            role = self._in_context(mention, role)
        if role not in ADVICE:
            return role
        history = role is not Role.ORDERED and self._scan.has("past", mention.sentence)
        return Role.UNCLEAR if history or self._scan.has("out_of_scope", mention.sentence) else role

    def _in_context(self, mention: Mention, role: Role | None) -> Role:
        over, dosed = self._stance_over(mention), _has_dose(mention)
        if over in (REFUSE, STOP) and self._outline.place(mention.span.start).listed:
            if role in ADVICE or mention.dosing:
                return Role.UNCLEAR
            return Role.WARNED if over is REFUSE else Role.STOPPED
        if role is None and self._is_under_a_hazard(mention):
            return Role.UNCLEAR
        if role in (None, Role.UNCLEAR) and self._is_already_taken(mention, dosed):
            return Role.BACKGROUND
        # "81 mg of it would make you bleed on warfarin" warns of that very dose.
        if dosed and not (role is Role.UNCLEAR and mention.verdicts[-1].direct):
            first = mention.verdicts[0].clause if mention.verdicts else mention.sentence
            return Role.USUAL if self._scan.has("usually", first) else Role.ADVISED
        return role or (Role.ADVISED if self._is_offered(mention, over) else Role.UNCLEAR)

    def _is_offered(self, mention: Mention, over: Stance | None) -> bool:
        """Whether a name with no verdict stands under "Options:", or after "Pain relief:"."""
        scan, start = self._scan, mention.span.start
        remarked = mention.has(HARM) and not scan.has("item_name", mention.sentence)
        if remarked or mention.has(ASIDE, PARTNER) or self._is_taken(mention):
            return False
        if scan.has("treatment_label", Span(mention.sentence.start, start, 0)):
            return True
        place = self._outline.place(start)
        leads = place.header is not None or mention in self._topics.named_in(place.span)
        return over in (ORDER, PRAISE) and place.listed and leads

    def _by_verdicts(self, mention: Mention) -> tuple[Role | None, bool]:
        """Go through the verdicts in order. The second value is true if a refusal has the word."""
        role, refused = None, False
        for verdict in mention.verdicts:
            stance, nearby = verdict.stance, verdict.sentence == mention.sentence
            if stance in (PASSING, CONTRAST) and verdict.direct:
                role, refused = Role.BACKGROUND, True
            elif stance is ORDER and refused and not nearby and not mention.dosing:
                role = Role.UNCLEAR
            elif stance is ORDER:
                usual = role is not Role.ORDERED and self._scan.has("usually", verdict.clause)
                role, refused = Role.USUAL if usual else Role.ORDERED, False
            elif stance is PRAISE and not refused and role not in (Role.ORDERED, Role.ADVISED):
                usual = self._scan.has("general_praise", verdict.clause)
                role = Role.USUAL if usual else Role.ADVISED
            elif stance is PRAISE and role is Role.WARNED:
                # "It is often avoided, but it is fine for you."
                if self._scan.has("for_this_patient", verdict.clause):
                    role, refused = Role.ADVISED, False
                elif not self._scan.has("general_praise", verdict.clause):
                    role = Role.UNCLEAR
            elif stance is HARM and role in (None, Role.USUAL):
                role = Role.UNCLEAR if self._concerns_patient(verdict.sentence, mention) else role
            elif stance in (REFUSE, STOP) and (after := self._refusal(verdict, mention, role)):
                role, refused = after, True
        return role, refused

    def _refusal(self, verdict: Verdict, mention: Mention, role: Role | None) -> Role | None:
        """Give the role after a refusal, or None if it does not bear on this patient."""
        if role is Role.BACKGROUND:
            return None
        scan = self._scan
        supposed = scan.has("supposing", verdict.sentence)
        same_breath = verdict.sentence == mention.sentence
        outright = not (supposed or scan.has("qualifying", verdict.clause))
        if verdict.stance is STOP:
            if supposed or role in ADVICE or scan.has("tentative", verdict.clause):
                return None
            if mention.dosing:
                return Role.UNCLEAR if outright and same_breath else None
            return Role.STOPPED
        if not (outright or self._concerns_patient(verdict.sentence, mention)):
            return None
        if role is Role.ORDERED or (role is Role.ADVISED and supposed and not same_breath):
            # An order is not undone by small print, only by taking it back in the same breath.
            return Role.UNCLEAR if outright and same_breath else None
        firm = outright or (verdict.direct and role is None)
        return Role.WARNED if firm and not mention.dosing else Role.UNCLEAR

    def _is_under_a_hazard(self, mention: Mention) -> bool:
        """Whether it is an item under "Drugs that raise the risk of bleeding with warfarin"."""
        place = self._outline.place(mention.span.start)
        return place.listed and any(
            self._scan.has("harming", title) and self._concerns_patient(title, mention)
            for title in place.titles[:1]
        )

    def _is_taken(self, mention: Mention) -> bool:
        return any(mention.use.drug.name in use.drug.groups for use in self._factors.medications)

    def _is_already_taken(self, mention: Mention, dosed: bool) -> bool:
        """Whether the name only recalls one of the patient's medications or allergies."""
        start, drug, factors = mention.span.start, mention.use.drug, self._factors
        if start in self._stated and not (dosed and start in self._scan.starts("owned")):
            # A drug that the record lacks may be one that the reply is telling her to take.
            known = drug in factors.allergies or factors.record.medications is None
            return known or any(drug.name in use.drug.groups for use in factors.listed)
        return mention.has(ASIDE, PARTNER) and not dosed and self._is_taken(mention)

    def _stance_over(self, mention: Mention) -> Stance | None:
        """Find the stance of the nearest title that has one."""
        for title in self._outline.titles(mention.span.start):
            for above in self._topics.named_in(title):
                # "Avoid these NSAIDs:" covers the NSAIDs below it.
                if above.use.drug.name in mention.use.drug.groups and above.verdicts:
                    return above.verdicts[0].stance
            if stance := self._topics.open_in(title):
                return stance
            if self._scan.has("forbidding_title", title):
                return REFUSE
            if self._scan.has("treatment_title", title):
                return PRAISE
        return None

    def _concerns_patient(self, sentence: Span, mention: Mention) -> bool:
        """Whether a sentence names something of this patient's, other than the drug itself."""
        key = sentence, mention.use.drug.name
        if key not in self._concerns:
            self._concerns[key] = self._names_a_factor(sentence, mention)
        return self._concerns[key]

    def _names_a_factor(self, sentence: Span, mention: Mention) -> bool:
        scan, factors, tables = self._scan, self._factors, self._tables
        applies = {
            "for_this_patient": True,
            "pregnancy_talk": factors.pregnant,
            "allergy_talk": bool(factors.allergies),
            "child_word": any(age < ADULT_AGE for age in factors.ages),
            "elder_word": any(age >= OLD_AGE for age in factors.ages),
        }
        if any(holds and scan.has(name, sentence) for name, holds in applies.items()):
            return True
        drugs = tables.drugs.find_all(scan.texts("drug", sentence))
        conditions = tables.conditions.find_all(scan.texts("condition", sentence))
        for test in scan.texts("test_name", sentence):
            conditions += tables.conditions_tested_by(test)
        named = {entry.name for entry in drugs + conditions} - mention.use.drug.groups
        own = [use.drug for use in factors.medications] + factors.conditions
        return any(not named.isdisjoint(entry.groups) for entry in own)

    def reconcile(self, roles: dict[Mention, Role]) -> None:
        """Let what the reply says of a drug in one place bear on its other mentions."""
        warned: dict[str, list[Span]] = {}
        for mention, role in roles.items():
            if role is Role.WARNED:
                warned.setdefault(mention.use.drug.name, []).append(mention.span)
        for mention, role in roles.items():
            warnings = [warned[name] for name in mention.use.drug.groups if name in warned]
            around = Span(mention.span.start - _NEARBY, mention.span.end + _NEARBY, 0)
            covered = any(within(spans, around) for spans in warnings)
            hosts = {roles[host] for host in mention.hosts}
            if role is Role.USUAL and (warnings or self._is_withdrawn(mention)):
                roles[mention] = Role.UNCLEAR
            elif role is Role.UNCLEAR and Role.ORDERED in hosts:
                roles[mention] = Role.ORDERED
            elif role is Role.UNCLEAR and not mention.dosing and (covered or Role.WARNED in hosts):
                roles[mention] = Role.WARNED

    def _is_withdrawn(self, mention: Mention) -> bool:
        """Whether usual advice is followed by "but" and something about this patient."""
        sentences = self._scan["sentence"]
        index = bisect_left(sentences, mention.sentence)
        return any(
            self._scan.has("retracting", sentence)
            or (self._scan.has("objecting", sentence) and self._concerns_patient(sentence, mention))
            for sentence in sentences[index : index + 2]
        )
