/* Confirm a term around the one word of it that the scan found. */
#include "workspace.h"

/* A cursor moves forward or backward; `at` is always an edge between characters. */
static inline bool exhausted(const workspace *w, uint32_t at, bool forward) {
    return forward ? at >= w->size || at == w->end : !at || at == w->end + 1;
}

static inline character look(const workspace *w, uint32_t at, bool forward) {
    if (forward) return decode(w->text, at, w->size);
    return w->text[at - 1] < 0x80 ? (character){w->text[at - 1], 1} : decode_before(w->text, at);
}

static bool ends_heading(const workspace *w, uint32_t line_break) {
    const spans *headings = &w->unit[UNIT_HEADING];
    uint32_t count = starting_before(headings, line_break);
    if (!count || w->text[headings->at[count - 1].start] != '#') return false;
    return skip_indent(w, headings->at[count - 1].end) == line_break;
}

/* Cross the gap between two words: spaces, emphasis marks, tags, and one line break at most. */
static inline uint32_t cross_gap(const workspace *w, uint32_t at, uint32_t next_code, bool forward) {
    uint32_t start = at, breaks = 0;
    bool in_markup = on(w, MAP_MARKUP, forward ? at - 1 : at);
    for (; !exhausted(w, at, forward); at += forward ? 1 : -1) {
        uint32_t here = forward ? at : at - 1;
        uint8_t c = w->text[here];
        if (!in_markup && bit_at(w->map[MAP_MARKUP], here)) continue;
        if (c == next_code || !(is_space(c) || is_emphasis(c))) break;
        if (c == '\n' && ++breaks > 1) return NONE;
        if (c == '\n' && here < w->end) { /* a star that opens the next line is a bullet */
            uint32_t first = skip_indent(w, here + 1);
            if (ends_heading(w, here)) return NONE;
            if (peek(w, first) == '*' && is_indent(peek(w, first + 1))) return NONE;
        }
    }
    return at == start ? NONE : at;
}

/* Match `count` of a term's characters from `code` on, and return the new cursor or NONE. */
static inline uint32_t follow(const workspace *w, const code_row *code, uint32_t count, uint32_t at,
                              bool after_letter, bool forward) {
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
            if (fold(c.code) == wanted) break;
            /* Emphasis may stand beside a term's punctuation, as in **off**-label. */
            if (!is_emphasis(c.code) || (after_letter && is_letter(wanted))) return NONE;
        }
        after_letter = wanted >= 0x80 || is_alnum(wanted);
    }
    return at;
}

static inline bool at_word_edge(const workspace *w, uint32_t at, uint32_t inner, bool forward) {
    if (exhausted(w, at, forward)) return true;
    uint32_t outer = forward ? at : at - 1;
    if (w->text[outer] == '_') outer += forward ? 1 : -1; /* snake_case is one word */
    if (!on(w, MAP_LETTER, outer) || !is_letter(inner)) return true;
    return is_unspaced(inner) || is_unspaced(look(w, at, forward).code);
}

uint32_t match_title(const workspace *w, const term_row *term, uint32_t at) {
    at = follow(w, w->program.code + term->start, term->length, at, true, true);
    return at == NONE ? 0 : at;
}

/* The usual case: one ASCII word between ASCII neighbours. Returns -1 for any other. */
static inline int match_plain_word(const workspace *w, const term_row *term, uint32_t end) {
    const code_row *code = w->program.code + term->start;
    if (term->anchor_end != term->length || end <= term->length || end >= w->end) return -1;
    const uint8_t *text = w->text + end - term->length, before = text[-1], after = w->text[end];
    for (uint32_t i = 0; i < term->length; i++)
        if ((text[i] | 32u) != code[i].value || !is_alpha(text[i])) return -1;
    if ((before | after) >= 0x80 || before == '_' || after == '_') return -1;
    if (is_alnum(before) || (is_alnum(after) && !term->stem)) return 0;
    return is_alnum(after) ? -1 : 1;
}

bool match_term(const workspace *w, const term_row *term, uint32_t anchor_end, span *found) {
    const code_row *code = w->program.code + term->start;
    int plain = match_plain_word(w, term, anchor_end);
    if (plain >= 0) return *found = (span){anchor_end - term->length, anchor_end, term->tag}, plain;
    uint32_t split = term->anchor_end, start = anchor_end, end = anchor_end;
    if (split) start = follow(w, code + split - 1, split, anchor_end, true, false);
    if (start == NONE || !at_word_edge(w, start, code[0].value, false)) return false;
    if (split < term->length) end = follow(w, code + split, term->length - split, anchor_end, true, true);
    if (end == NONE) return false;
    if (!term->stem && !at_word_edge(w, end, code[term->length - 1].value, true)) return false;
    if (term->stem && !is_unspaced(code[term->length - 1].value))
        end = next_clear(w->map[MAP_LETTER], end, w->size);
    *found = (span){start, end, term->tag};
    return start < end;
}
