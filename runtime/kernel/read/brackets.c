/* Paired marks: citations, other square brackets, and quotes. */
#include "passes.h"

static uint32_t digits_end(const reader *w, uint32_t at) {
    while (is_digit(peek(w, at))) at++;
    return at;
}

/* The end of the longest fact id at `at`, or 0. State 0 is dead, and state 1 is the start. */
static uint32_t fact_id_end(const reader *w, uint32_t at) {
    const uint8_t *steps = (const uint8_t *)w->program.id_step;
    uint32_t end = 0;
    for (uint32_t state = 1; state && at < w->end && w->text[at] < 0x80;) {
        uint8_t step = steps[state * 128 + w->text[at++]];
        if (step & ID_COMPLETE) end = at;
        state = step & ~ID_COMPLETE;
    }
    return end;
}

static uint32_t number_or_range_end(const reader *w, uint32_t at) {
    at += peek(w, at) == '^';
    uint32_t end = digits_end(w, at), dash = skip_indent(w, end);
    if (end == at) return 0;
    if (peek(w, dash) != '-') return end;
    at = skip_indent(w, dash + 1);
    end = digits_end(w, at);
    return end > at ? end : 0;
}

static bool is_year(const reader *w, uint32_t at) {
    bool century = (peek(w, at) == '1' && peek(w, at + 1) == '9') || (peek(w, at) == '2' && peek(w, at + 1) == '0');
    return century && digits_end(w, at) == at + 4;
}

/* Read `[1, 2-4]` or `[AB-CD-001]`, and return its end or 0. Fact ids go to `ids`, if given. */
static uint32_t read_citation(const reader *w, uint32_t at, reader *ids) {
    if (peek(w, at) != '[' || is_year(w, at + 1)) return 0;
    do {
        at = skip_indent(w, at + 1);
        uint32_t end = fact_id_end(w, at);
        if (end && ids) add_span(ids, &ids->unit[UNIT_FACT_ID], at, end, 0);
        if (!end && !(end = number_or_range_end(w, at))) return 0;
        at = skip_indent(w, end);
    } while (peek(w, at) == ',' || peek(w, at) == ';');
    at += peek(w, at) == '\\';
    return peek(w, at) == ']' ? at + 1 : 0;
}

/* The brackets of a link are not on the map. */
uint32_t citation_end(const reader *w, uint32_t at) {
    return on(w, MAP_BRACKET, at) ? read_citation(w, at, NULL) : 0;
}

static bool is_checkbox(const reader *w, uint32_t open, uint32_t close) {
    if (close != open + 2 || (w->text[open + 1] != ' ' && lower(w->text[open + 1]) != 'x')) return false;
    while (is_indent(peek(w, open - 1))) open--;
    return !on(w, MAP_WORDY, open - 1) && (close + 1 == w->end || is_space(peek(w, close + 1)));
}

/* Sort one pair of square brackets, and return where the search goes on. */
static uint32_t take_pair(reader *w, uint32_t open, uint32_t close) {
    if (is_checkbox(w, open, close)) return close + 1;
    add_span(w, &w->unit[UNIT_BRACKET], open, close + 1, 0);
    if (read_citation(w, open, NULL)) {
        uint32_t ids = w->unit[UNIT_FACT_ID].count;
        read_citation(w, open, w);
        add_span(w, &w->unit[UNIT_CITATION], open, close + 1, 0);
        if (ids == w->unit[UNIT_FACT_ID].count)
            add_span(w, &w->unit[UNIT_NUMBERED_CITATION], open, close + 1, 0);
    }
    return close + 1;
}

void find_brackets(reader *w) {
    const spans *paragraphs = &w->unit[UNIT_PARAGRAPH];
    uint32_t at = 0;
    for (uint32_t i = 0; i < paragraphs->count; i++) {
        uint32_t end = paragraphs->at[i].end, open = NONE, depth = 0, outermost = NONE;
        for (at = MAX(at, paragraphs->at[i].start); at < end;) {
            if ((at = next_set(w->map[MAP_BRACKET], at, end)) == end) break;
            if (w->text[at] == '[' && !depth++) outermost = at;
            if (w->text[at] == ']' && depth && !--depth) outermost = NONE;
            if (w->text[at] == '[') open = peek(w, at - 1) == '\\' && !read_citation(w, at, NULL) ? NONE : at;
            if (w->text[at] != ']' || open == NONE) at++;
            else at = take_pair(w, open, at), open = NONE;
        }
        if (paragraphs->at[i].start < w->unsettled) w->open_bracket = outermost;
    }
}

/* The outermost round or square bracket that a passage leaves open, or NONE. */
uint32_t open_bracket_in(const reader *w, span passage) {
    uint32_t depth = 0, outermost = 0;
    for (uint32_t at = passage.start; (at = next_set(w->map[MAP_BRACKET], at, passage.end)) < passage.end; at++) {
        uint8_t c = w->text[at], before = peek(w, at - 1 - (peek(w, at - 1) == '-'));
        bool frowns = c == '(' && (before == ':' || before == ';') && !on(w, MAP_LETTER, at + 1);
        bool quoted = on(w, MAP_QUOTE, at - 1) && peek(w, at + 1) == w->text[at - 1];
        if (frowns || quoted) continue;
        if (c == ')' || c == ']') depth -= depth > 0;
        else if (!depth++) outermost = at;
    }
    return depth ? outermost : NONE;
}

/* Only the last passage counts: a stray bracket further up is no sign of a cut. */
void find_open_bracket(reader *w) {
    uint32_t passages = starting_before(&w->unit[UNIT_PASSAGE], w->calls_start);
    if (w->unit[UNIT_UNCLOSED].count || !passages) return;
    span last = w->unit[UNIT_PASSAGE].at[passages - 1];
    uint32_t open = last.end < w->visible_end ? NONE : open_bracket_in(w, last);
    if (open != NONE) add_span(w, &w->unit[UNIT_UNCLOSED], open, last.end, 0);
}

static void add_quote(reader *w, uint32_t start, uint32_t end) {
    spans *quotes = &w->unit[UNIT_QUOTE];
    while (quotes->count && LAST(*quotes).start > start) quotes->count--;
    if (quotes->count && LAST(*quotes).end > start) LAST(*quotes).end = end;
    else add_span(w, quotes, start, end, 0);
}

void find_quotes(reader *w) {
    const spans *paragraphs = &w->unit[UNIT_PARAGRAPH];
    for (uint32_t i = 0; i < paragraphs->count; i++) {
        uint32_t end = paragraphs->at[i].end, open[2] = {NONE, NONE};
        for (uint32_t at = paragraphs->at[i].start; (at = next_set(w->map[MAP_QUOTE], at, end)) < end; at++) {
            bool single = w->text[at] == '\'', after_word = on(w, MAP_WORDY, at - 1);
            bool before_word = on(w, MAP_WORDY, at + 1);
            /* Inches, apostrophes and '90s open no quote. */
            bool opens = !after_word && (!single || (before_word && !is_digit(peek(w, at + 1))));
            bool closes = !single || (!before_word && !is_space(peek(w, at - 1)));
            if (open[single] != NONE && closes) {
                add_quote(w, open[single], at + 1);
                if (open[!single] > open[single]) open[!single] = NONE;
                open[single] = NONE;
            } else if (opens) {
                open[single] = at;
            }
        }
        if (paragraphs->at[i].start < w->unsettled) w->open_quote = MIN(open[0], open[1]);
    }
    /* An apostrophe at the very end may be no closing quote. */
    const spans *quotes = &w->unit[UNIT_QUOTE];
    if (quotes->count && LAST(*quotes).end == w->end) {
        w->open_quote = MIN(w->open_quote, LAST(*quotes).start);
    }
}
