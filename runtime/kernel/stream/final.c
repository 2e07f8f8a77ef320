/* For a reply that is still arriving: how far its text and its layout are final. */
#include "stream.h"

#define LONGEST_NUMBERING 24

static bool is_last_open(const settling *w, const spans *list) {
    const spans *blanks = &w->reply->unit[UNIT_BLANK_LINE];
    return list->count && !(blanks->count && LAST(*blanks).start >= LAST(*list).end);
}

uint32_t last_line_start(const settling *w) {
    const spans *lines = &w->reply->unit[UNIT_LINE];
    if (!lines->count || next_set(w->reply->map[MAP_NEWLINE], LAST(*lines).end, w->reply->end) < w->reply->end) return NONE;
    return LAST(*lines).start;
}

/* Before this, more text cannot change what is prose, or where a word ends. */
uint32_t settled_text(const settling *w) {
    uint32_t at = w->reply->end;
    while (at && !is_space(w->reply->text[at - 1])) {
        character c = decode_before(w->reply->text, at);
        if (at < w->reply->end && is_unspaced(c.code)) break;
        at -= c.size;
    }
    const span *block = span_around(&w->reply->unit[UNIT_BLOCK], at);
    return MIN(block ? block->start : at, w->reply->unsettled);
}

/* The start of the line that more text could make the header of a table; else NONE. */
uint32_t possible_header(const settling *w) {
    const reader *r = w->reply;
    const spans *lines = &r->unit[UNIT_LINE];
    if (!is_last_open(w, &r->unit[UNIT_PARAGRAPH])) return NONE;
    span last = LAST(*lines);
    bool may_delimit = lines->count > 1 && last_line_start(w) != NONE && !has_words(r, last.start, last.end);
    if (may_delimit) last = lines->at[lines->count - 2];
    return span_around(&r->tables, last.start - 1) ? NONE : last.start;
}

/* Whether a line has something, by `text`, that makes it no ruler, table's delimiter, tag or fence. */
bool shows_text(const reader *r, uint32_t at, uint32_t text) {
    for (uint32_t end = next_set(r->map[MAP_NEWLINE], at, MIN(text + 1, r->end)); at < end; at++) {
        if (on(r, MAP_SPACE, at) || on(r, MAP_MARKUP, at)) continue;
        uint8_t c = r->text[at], next = peek(r, at + 1);
        if (c == '[' || c == '\\' || (c == '`' && next && next != '`' && peek(r, at - 1) != '`') || (at < text && on(r, MAP_WORDY, at))) return true;
    }
    return false;
}

/* The start of the last passage, if its marker or the end of a heading or row has set it apart; or 0. */
static uint32_t firm_passage(const reader *r, uint32_t text) {
    const spans *passages = &r->unit[UNIT_PASSAGE];
    uint32_t count = starting_before(passages, text + 1);
    if (count < 2) return 0;
    uint32_t start = passages->at[count - 1].start, above = passages->at[count - 2].start;
    bool is_marked = span_around(&r->unit[UNIT_BULLET], start) || (peek(r, start) == '#' && span_around(&r->unit[UNIT_HEADING], start));
    bool is_apart = is_marked || span_around(&r->unit[UNIT_HEADING], above) || span_around(&r->unit[UNIT_ROW], above);
    return is_apart && opens_line(r, start) && shows_text(r, start, text) ? start : 0;
}

/* Whether only a number such as `#1.` stands before `at` on its line. It is no marker, but may open a header. */
static bool follows_number(const reader *r, uint32_t at) {
    while (at && is_filler(r, at - 1) && r->text[at - 1] != '\n') at--;
    if (peek(r, at - 1) != '.' || !is_digit(peek(r, at - 2)) || !on(r, MAP_WORDY, at - 2)) return false;
    for (uint32_t left = LONGEST_NUMBERING; left && at && r->text[at - 1] != '\n' && !is_alpha(r->text[at - 1]); left--) at--;
    return !at || r->text[at - 1] == '\n';
}

/* Before this, sentences, headers and markers are final. */
uint32_t settled_layout(settling *w, uint32_t text) {
    const spans *sentences = &w->reply->unit[UNIT_SENTENCE], *blanks = &w->reply->unit[UNIT_BLANK_LINE];
    const spans *headings = &w->reply->unit[UNIT_HEADING];
    uint32_t line = last_line_start(w), blank = starting_before(blanks, text);
    uint32_t floor = blank ? MIN(skip_indent(w->reply, blanks->at[blank - 1].end), text) : 0;
    floor = MAX(floor, firm_passage(w->reply, text));
    if (headings->count && line != NONE && LAST(*headings).end > line) text = MIN(text, line);
    /* A table's header ends the passage above it, but is sure only once its delimiter has ended. */
    uint32_t header = possible_header(w), holder = span_around(&w->reply->tables, header) ? UNIT_PARAGRAPH : UNIT_PASSAGE;
    const span *above = header == NONE ? NULL : span_around(&w->reply->unit[holder], header);
    if ((w->awaits_table = above && above->start < header)) text = MIN(text, header);
    for (uint32_t i = starting_before(sentences, text); i-- && sentences->at[i].start >= floor;) {
        if (w->program.title_count && follows_number(w->reply, sentences->at[i].start)) continue;
        /* Until it has a word beyond any citation, it may yet join the sentence before. */
        uint32_t at = skip_lead(w->reply, sentences->at[i].start);
        if (peek(w->reply, at) == '[' && !on(w->reply, MAP_GLUE, at)) at = next_set(w->reply->map[MAP_BRACKET], at + 1, text);
        at = next_set(w->reply->map[MAP_WORDY], at, text);
        if (next_set(w->reply->map[MAP_SPACE], at, text) < text || (at < text && w->reply->text[at] >= 0x80)) {
            /* The number before a first sentence may yet be that of a header. */
            const span *passage = span_around(&w->reply->unit[UNIT_PASSAGE], at);
            return passage && !has_words(w->reply, passage->start, sentences->at[i].start) ? passage->start : sentences->at[i].start;
        }
    }
    return floor;
}
