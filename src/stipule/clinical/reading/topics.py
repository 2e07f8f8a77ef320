"""What one clause leaves for later ones: the drugs last spoken of, and stances with no drug."""

from stipule.clinical.reading.layout import Outline, Place
from stipule.clinical.reading.scan import within
from stipule.clinical.reading.verdicts import Mention, Stance
from stipule.runtime.scan import Span

# A pronoun stands for at most this many names, which keeps the walk linear.
MOST_ANTECEDENTS = 50
# After this many sentences that don't speak of a drug, a pronoun no longer stands for it.
_MEMORY = 2


class Topics:
    """`current` are the drugs last spoken of.

    They are `referable` while a pronoun would stand for them, and `understood` while a clause with
    no subject or object would speak of them.
    """

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.current: list[Mention] = []
        self.understood = self.referable = False
        self.place: Place | None = None
        self._open: list[Span] = []
        self._named: dict[Span, list[Mention]] = {}
        self._starts: list[Span] = []
        self._listed: list[Mention] = []
        self._silent_sentences = 0

    def begin_sentence(self) -> None:
        """Move on to a new sentence."""
        if self._silent_sentences > _MEMORY:
            self.understood = self.referable = False
        self._silent_sentences += 1

    def is_adrift(self) -> bool:
        """Whether no pronoun or missing subject here could stand for a drug."""
        in_frame = self.place is not None and self.place.kind in ("heading", "row")
        return not (in_frame or self.understood or (self.referable and self.current))

    def recall(self) -> list[Mention]:
        """Give the drugs last spoken of, to a clause that speaks of them again."""
        self._silent_sentences = 0
        return self.current

    def leave_open(self, position: int, stance: Stance) -> None:
        """Note a stance that no drug took, for a list below to take."""
        self._open.append(Span(position, position, stance.value))

    def open_in(self, title: Span) -> Stance | None:
        """Give the stance that a title leaves open."""
        found = within(self._open, title)
        return Stance(found[-1].tag) if found else None

    def named_in(self, title: Span) -> list[Mention]:
        """Give the drugs that a title speaks of."""
        found = within(self._starts, title)
        return self._named[found[0]] if found else []

    def note(self, mentions: list[Mention]) -> None:
        """Note the drugs that a clause was about."""
        self.current = self._named[mentions[0].span] = mentions[-MOST_ANTECEDENTS:]
        self._starts.append(mentions[0].span)
        self.understood = self.referable = True
        self._silent_sentences = 0
        if self.place and self.place.listed:
            self._listed += mentions

    def enter(self, place: Place) -> None:
        """Move on to a new passage, which starts from the drugs that its title names."""
        self.place, self.understood = place, False
        above = self.named_in(place.titles[0]) if place.titles else []
        if place.kind in ("heading", "row"):
            self.current = []
        elif above and (place.listed or not self._listed):
            self.current, self.understood, self.referable = above, True, True
            self._silent_sentences = 0
        elif self._listed and not place.listed:
            # "Avoid all of them", below a list.
            self.current, self.referable = self._listed[-MOST_ANTECEDENTS:], True
        if not place.listed:
            self._listed = []

    def follow_column(self, place: Place, clause: Span) -> None:
        """In a table with a drug to each column, a cell speaks of its column's."""
        if place.header and not self.named_in(place.span):
            column = self.outline.column(clause.start)
            self.current = self.named_in(column) if column else []
            self.understood = self.referable = True
