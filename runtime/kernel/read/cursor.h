/* Follow the characters of a term or a title through the view, in either direction. */
#pragma once
#include "read.h"

/* A cursor moves forward or backward; `at` is always an edge between characters. */
static inline bool exhausted(const reader *w, uint32_t at, bool forward) {
    return forward ? at >= w->size || at == w->end : !at || at == w->end + 1;
}

static inline character look(const reader *w, uint32_t at, bool forward) {
    if (forward) return decode(w->text, at, w->size);
    return w->text[at - 1] < 0x80 ? (character){w->text[at - 1], 1} : decode_before(w->text, at);
}

static inline bool at_word_edge(const reader *w, uint32_t at, uint32_t inner, bool forward) {
    if (exhausted(w, at, forward)) return true;
    uint32_t outer = forward ? at : at - 1;
    if (w->text[outer] == '_') outer += forward ? 1 : -1; /* snake_case is one word */
    if (!on(w, MAP_LETTER, outer) || !is_letter(inner)) return true;
    return is_unspaced(inner) || is_unspaced(look(w, at, forward).code);
}

static inline bool ends_heading(const reader *w, uint32_t line_break) {
    const spans *headings = &w->unit[UNIT_HEADING];
    uint32_t count = starting_before(headings, line_break);
    if (!count || w->text[headings->at[count - 1].start] != '#') return false;
    return skip_indent(w, headings->at[count - 1].end) == line_break;
}

/* A heading ends at its line's end, and a star that opens the next line is a bullet. */
static inline bool only_wraps(const reader *w, uint32_t line_break) {
    uint32_t first = line_break + 1;
    while (is_indent(peek(w, first)) || peek(w, first) == '>') first++;
    return !ends_heading(w, line_break) && !(peek(w, first) == '*' && is_indent(peek(w, first + 1)));
}

/* Whether a byte that is no space or emphasis may stand between two words of a phrase. */
static inline bool joins_words(const reader *w, uint32_t at) {
    uint8_t before = peek(w, at - 1), after = peek(w, at + 1);
    switch (w->text[at]) {
    case '-': return !is_space(before) && before != '-' && before != '>' && after != '-' && !is_indent(after);
    case '~': return before == '~' || after == '~';
    case '>': return opens_line(w, at);
    default: return w->text[at] == '\\' && after == '\n';
    }
}

/* Cross the gap between two words: spaces, a hyphen, Markdown's marks, tags, and one line break. */
static inline uint32_t cross_gap(const reader *w, uint32_t at, uint32_t next_code, bool forward) {
    uint32_t start = at, breaks = 0, behind = forward ? at - 1 : at;
    bool in_markup = on(w, MAP_MARKUP, behind), in_link = on(w, MAP_GLUE, behind) && on(w, MAP_LETTER, behind);
    for (; !exhausted(w, at, forward); at += forward ? 1 : -1) {
        uint32_t here = forward ? at : at - 1;
        uint8_t c = w->text[here];
        if (!in_markup && bit_at(w->map[MAP_MARKUP], here)) continue;
        if (c == next_code && (c == '[' || c == ']')) break;
        if (!in_link && bit_at(w->map[MAP_GLUE], here)) continue;
        if (c == next_code || !(is_space(c) || is_emphasis(c) || joins_words(w, here))) break;
        if (c == '\n' && (++breaks > 1 || (here < w->end && !only_wraps(w, here)))) return NONE;
    }
    return at == start ? NONE : at;
}

/* Match `count` of a term's characters from `code` on, and return the new cursor or NONE. */
static inline uint32_t follow(const reader *w, const code_row *code, uint32_t count, uint32_t at,
                              bool exact, bool forward) {
    bool after_letter = true;
    for (int step = forward ? 1 : -1; count; count--, code += count ? step : 0) {
        uint32_t wanted = code->value;
        if (wanted == ' ') {
            if ((at = cross_gap(w, at, count > 1 ? code[step].value : 0, forward)) == NONE) return NONE;
            after_letter = false;
            continue;
        }
        for (;;) {
            if (exhausted(w, at, forward)) return NONE;
            character c = look(w, at, forward);
            at += forward ? c.size : -c.size;
            if ((exact ? c.code : fold(c.code)) == wanted) break;
            /* Emphasis may stand beside a term's punctuation, as in **off**-label. */
            if (!is_emphasis(c.code) || (after_letter && is_letter(wanted))) return NONE;
        }
        after_letter = wanted >= 0x80 || is_alnum(wanted);
    }
    return at;
}
