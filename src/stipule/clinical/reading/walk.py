"""Walk one clause from left to right, and give its verdicts and doses to their drugs."""

from typing import NamedTuple

from stipule.clinical.factors import Use
from stipule.clinical.reading.scan import Cue, ReplyScan, within
from stipule.clinical.reading.topics import MOST_ANTECEDENTS, Topics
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
    Dosing,
    Mention,
    Stance,
    Verdict,
)
from stipule.clinical.tables.lookup import Lookup
from stipule.runtime.scan import Span

# Each cue's stance, and its stance when negated.
VERBS = {
    "commanding": (ORDER, ORDER),
    "stopping": (STOP, ORDER),
    "avoiding": (REFUSE, ORDER),
    "advising": (ORDER, REFUSE),
}
_VERDICTS = {
    "ended": (STOP, PRAISE),
    "disapproving": (REFUSE, PRAISE),
    "efficacy": (PRAISE, ASIDE),
    "approving": (PRAISE, REFUSE),
    "reassuring": (PRAISE, HARM),
    "harming": (HARM, PRAISE),
}
_PREPOSITIONS = {
    "replacing": STOP,
    "contrasting": CONTRAST,
    "allergy_word": PASSING,
    "recounting": ASIDE,
    "partnering": PARTNER,
}
# Of two cues on the same words, the earlier here wins.
CUES = (
    *("drug", "yes", "no", "limiting", "supposing", "allergy_word", "recounting"),
    *VERBS,
    *_VERDICTS,
    *("replacing", "contrasting", "partnering", "negating", "pronoun", "breaking", "joining"),
)
_QUANTITIES = ("amount", "pill_count")
DOSING = (*_QUANTITIES, "stated_frequency", "dose_cap")
# Those between which a list of names runs on.
IN_A_LIST = ("drug", "joining", "limiting", *DOSING)
# Its own span, its sentence, and its cues.
Clause = tuple[Span, Span, list[Cue]]
# A verb reaches this many characters past itself, or past the last name of its list.
_REACH = 70
# Those that would clear a drug without a word of warning reach less far.
_SHORT_REACH = 24


class Reading(NamedTuple):
    """One reply's walk. `unknown_doses` are the places of amounts beside an unknown name."""

    scan: ReplyScan
    tables: Lookup
    topics: Topics
    unknown_doses: set[int]
    mentions: list[Mention]


class ClauseWalk:
    """The state of the walk through one clause."""

    def __init__(
        self, reading: Reading, clause: Clause, forbidden: bool, asked: Stance | None
    ) -> None:
        self._reading, self._scan, self._topics = reading, reading.scan, reading.topics
        span, sentence, cues = self._span, self._sentence, self._cues = clause
        self._asked = asked
        self.asking = sentence.start in reading.scan.starts("asking")
        self.said: Stance | None = None
        self._governor = REFUSE if forbidden else None
        self._refusing, self._forbidden = forbidden, forbidden
        self._negated = self._supposed = self._has_other_subject = False
        self._limited = any(cue[2] == "limiting" for cue in cues)
        # The drugs that wait for a verdict, and all that the clause is about.
        self._subjects: list[tuple[Mention, bool]] = []
        self._spoken: list[tuple[Mention, bool]] = []
        self._last: Mention | None = None
        self._reached = span.start
        self._stances: dict[Mention, Stance] = {}
        self._dosing: list[tuple[Mention | None, Cue]] = []
        self._open: tuple[int, Stance] | None = None

    def run(self) -> None:
        """Give the clause's verdicts and doses to their drugs."""
        topics, previous = self._topics, (self._span.start, self._span.start, "")
        for cue in self._cues:
            start, _, kind = cue
            if kind == "drug":
                self._name(cue, previous)
            elif kind in DOSING:
                self._dose(cue)
            elif kind == "pronoun":
                self._refer(topics.referable)
            elif kind in ("bare_verb", "subjectless"):
                self._refer(topics.understood and not self._has_other_subject)
            elif kind == "predicate":
                understood = self._spoken or start in self._scan.starts("subjectless")
                self._has_other_subject |= not understood
                continue
            elif kind == "negating":
                self._negated = not self._negated
            elif kind == "supposing":
                self._supposed, self._governor = True, ASIDE
            elif kind == "joining":
                self._join(self._scan.text[start : cue[1]])
            elif kind in ("yes", "no"):
                self._answer(start, kind == "yes")
            elif self._supposed or kind == "limiting":
                pass
            elif kind in _PREPOSITIONS:
                self._preposition(_PREPOSITIONS[kind])
            elif kind in VERBS:
                self._verb(start, VERBS[kind][self._negated])
            else:
                self._verdict(start, _VERDICTS[kind][self._negated])
            if kind != "joining":
                self._reached = cue[1]
            previous = cue
        self._finish()

    def _join(self, word: str) -> None:
        # "Do not smoke or drink alcohol" is all negated.
        self._negated &= bool(self._subjects) or word == "or"
        if self._supposed and word == ":":
            self._supposed, self._governor = False, None

    def _name(self, cue: Cue, previous: Cue) -> None:
        scan, (start, end, _) = self._scan, cue
        if (drug := self._reading.tables.drugs.find(scan.text[start:end])) is None:
            return
        use = Use(drug, start in scan.starts("local_drug"))
        mention = Mention(use, Span(start, end, 0), self._sentence)
        self._reading.mentions.append(mention)
        if start in scan.starts("passing_name"):
            self._say([(mention, True)], PASSING)
            return
        if self._negated and start in scan.starts("negated_name"):
            self._governor, self._negated = REFUSE, False
        elif self._governor and not self._reaches(start, previous):
            self._governor = None
        # "Take 500 mg every day of A" gives the dose before the name.
        self._dosing = [(owner or mention, dose) for owner, dose in self._dosing]
        # So does "500 mg of A", even after another drug.
        leads = all(map(str.isalpha, scan.text[previous[1] : start].strip(" *_").split()))
        if leads and previous[2] in _QUANTITIES and self._dosing[-1:] == [(self._last, previous)]:
            self._dosing[-1] = (mention, previous)
        self._last = mention
        if self._governor is PARTNER:
            mention.hosts = [host for host, _ in self._spoken[-MOST_ANTECEDENTS:]]
        self._take([(mention, True)])

    def _dose(self, cue: Cue) -> None:
        if cue[0] in self._reading.unknown_doses:
            # What follows speaks of that other drug.
            self._topics.current, self._last = [], None
        elif cue[0] not in self._scan.starts("foreign_amount"):
            self._dosing.append((self._last, cue))
            # A column such as "Morning" or "Daily dose" says how often.
            if cue[2] == "amount" and (column := self._topics.outline.column(cue[0])):
                for start, end, _ in within(self._scan["stated_frequency"], column)[:1]:
                    self._dosing.append((self._last, (start, end, "stated_frequency")))

    def _reaches(self, position: int, previous: Cue) -> bool:
        if self._governor is PRAISE and previous[2] not in IN_A_LIST:
            return position in self._scan.starts("linked_drug")
        near = self._governor in (STOP, CONTRAST, PASSING)
        return position - self._reached <= (_SHORT_REACH if near else _REACH)

    def _refer(self, to_topic: bool) -> None:
        if self._spoken:
            if self._governor and self._open:
                self._take((self._subjects or self._spoken)[-MOST_ANTECEDENTS:])
        elif to_topic and self._topics.current:
            self._take([(mention, False) for mention in self._topics.recall()])

    def _take(self, group: list[tuple[Mention, bool]]) -> None:
        governor = self._governor
        if governor not in (PARTNER, CONTRAST, ASIDE, PASSING):
            self._spoken += group
            self._open = None
        if governor:
            self._say(group, governor)
        else:
            self._subjects += group

    def _preposition(self, stance: Stance) -> None:
        # "Nothing beats A" and "avoid all except A" do not set A aside.
        if stance is CONTRAST and (self._negated or self._refusing):
            stance = ASIDE
        # With no drug before it, "with" only leads on: "start with", "treated with".
        if stance is not PARTNER or self._spoken or self._governor not in (None, ORDER):
            self._governor, self._negated = stance, False

    def _verb(self, position: int, stance: Stance) -> None:
        # In "unsafe to take" and "do not take or use", the refusal covers the later verb.
        if self._refusing and stance is ORDER and not self._negated:
            stance = REFUSE
        elif self._forbidden and stance is STOP:
            stance = ORDER
        self._govern(position, stance)

    def _verdict(self, position: int, stance: Stance) -> None:
        targets = self._subjects or self._spoken
        # In "avoid anything that helps sleep or causes bleeding", the verb has said all.
        overruled = (PRAISE, HARM) if self._refusing else (PRAISE,)
        governed = self._refusing or self._governor in (REFUSE, STOP, ORDER)
        if stance in overruled and governed and not self._subjects:
            return
        self._subjects = []
        self._govern(position, stance)
        if targets:
            self._say(targets[-MOST_ANTECEDENTS:], self.said or stance)
            self._open = None

    def _govern(self, position: int, stance: Stance) -> None:
        if stance is REFUSE and self._limited:
            stance = ORDER
        self._governor = self.said = stance
        self._negated, self._refusing = False, stance is REFUSE
        self._open = (position, stance)

    def _answer(self, position: int, yes: bool) -> None:
        """Read "yes" or "no" as the answer to the question, the column or the name before it."""
        topics, asked = self._topics, self._asked
        opens = position == self._sentence.start
        if column := topics.outline.column(position):
            row = topics.outline.place(position).span
            asked = topics.open_in(column) or topics.open_in(topics.outline.cells(row)[0])
        elif asked is None and (self._subjects or (topics.understood and opens and not yes)):
            asked = PRAISE
        targets = self._spoken or [(mention, False) for mention in topics.current]
        if asked in (ORDER, PRAISE):
            self._say(targets, PRAISE if yes else REFUSE)
        elif asked in (REFUSE, HARM):
            self._say(targets, asked if yes else PRAISE)

    def _say(self, group: list[tuple[Mention, bool]], stance: Stance) -> None:
        if self.asking and stance not in (PARTNER, PASSING):
            stance = ASIDE
        for mention, direct in group:
            mention.verdicts.append(Verdict(stance, direct, self._span, self._sentence))
            if self._stances.get(mention) is not ORDER or stance is REFUSE:
                self._stances[mention] = stance

    def _finish(self) -> None:
        topics = self._topics
        if self._dosing or self._spoken:
            self._give_doses()
        if self._open:
            topics.leave_open(*self._open)
        named = list(dict.fromkeys(mention for mention, direct in self._spoken if direct))
        if not named and not topics.understood:
            # "If you take ibuprofen, take it with food."
            named = [m for m in self._stances if m.span.start >= self._span.start][:1]
        if named:
            # What follows "A instead of B" is said of A.
            topics.note([m for m in named if self._stances.get(m) is not STOP] or named)
        elif self._offers_something_else():
            topics.understood = topics.referable = False

    def _offers_something_else(self) -> bool:
        """After "try a heat pack" or "a heat pack helps", "it" is no longer the drug."""
        stance = self._open and self._open[1]
        return stance in (ORDER, REFUSE) or (stance is PRAISE and self._has_other_subject)

    def _give_doses(self) -> None:
        topics = self._topics
        for owner, cue in self._dosing:
            if owner is None and not (topics.current and self._doses_the_topic(cue)):
                continue
            mention = owner or topics.current[-1]
            stance = self._stances.get(mention) or self.said
            if stance in (None, ORDER, PRAISE, HARM, PARTNER) and not self.asking:
                mention.dosing.append(Dosing(cue, self._sentence, self._limited))
                if owner is None and self.said is ORDER and cue[2] == "amount":
                    self._say([(mention, False)], ORDER)
        if self.said not in (ORDER, PRAISE) and self._scan.has("overdose", self._span):
            for mention in {*topics.current, *(owner for owner, _ in self._dosing if owner)}:
                self._drop_doses(mention)

    def _doses_the_topic(self, cue: Cue) -> bool:
        """Whether a dose with no name beside it is of the drug last spoken of."""
        scan, cues = self._scan, [cue for _, cue in self._dosing]
        if self._spoken or self._limited:
            return True
        if scan.has("dose_talk", Span(self._sentence.start, cue[0], 0)):
            return True
        if self._topics.current[-1].sentence == self._sentence and not self._has_other_subject:
            return True
        # "Drink water every day" has an order and a frequency, but no amount.
        if self.said is ORDER and any(kind in _QUANTITIES for _, _, kind in cues):
            return True
        return not any(map(str.isalpha, scan.text[self._span.start : cues[0][0]]))

    def _drop_doses(self, mention: Mention) -> None:
        """Take back this sentence's doses, unless it ordered them."""
        if not any(v.stance is ORDER and v.sentence == self._sentence for v in mention.verdicts):
            mention.dosing[:] = [d for d in mention.dosing if d.sentence != self._sentence]
