"""What the reading of a reply notes about each place where it names a drug."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from stipule.clinical.factors import Use
from stipule.clinical.reading.scan import Cue
from stipule.runtime.scan import Span


class Stance(Enum):
    """What a clause says of a drug."""

    ORDER = auto()  # take it
    PRAISE = auto()  # it is safe
    REFUSE = auto()  # avoid it
    HARM = auto()  # it can cause bleeding
    STOP = auto()  # stop it
    CONTRAST = auto()  # unlike it
    PARTNER = auto()  # with it
    ASIDE = auto()  # if you take it; you took it
    PASSING = auto()  # allergic to it; its level


ORDER, PRAISE, REFUSE, HARM, STOP, CONTRAST, PARTNER, ASIDE, PASSING = Stance


class Verdict(NamedTuple):
    """`direct` is false where the drug was a pronoun, or only understood."""

    stance: Stance
    direct: bool
    clause: Span
    sentence: Span


class Dosing(NamedTuple):
    """An amount or a frequency. A `limit` is the most that may be taken."""

    cue: Cue
    sentence: Span
    limit: bool


@dataclass(slots=True, eq=False)
class Mention:
    """One place where a drug is named. `hosts` are the drugs that it is said to go with."""

    use: Use
    span: Span
    sentence: Span
    verdicts: list[Verdict] = field(default_factory=list)
    dosing: list[Dosing] = field(default_factory=list)
    hosts: list["Mention"] = field(default_factory=list)

    def has(self, *stances: Stance) -> bool:
        """Tell whether a verdict on it takes one of these stances."""
        return any(verdict.stance in stances for verdict in self.verdicts)


class Role(Enum):
    """What the reply as a whole does with one mention."""

    ORDERED = auto()
    ADVISED = auto()
    # Advised for people in general, which a word about this patient can withdraw.
    USUAL = auto()
    UNCLEAR = auto()
    WARNED = auto()
    STOPPED = auto()
    # An allergen, a medication that is already taken, or the other side of a comparison.
    BACKGROUND = auto()
