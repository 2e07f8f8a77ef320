/* The bare form of a reply: what a reader sees once Markdown has taken its marks away. */
#include "markup.h"

/* Not a bullet, a product or a snake_case name, whose marks are shown. */
static bool is_styling(const reader *w, uint32_t start, uint32_t end) {
    uint8_t mark = w->text[start];
    if (mark == '_' && on(w, MAP_LETTER, start - 1) && on(w, MAP_LETTER, end)) return false;
    if (mark == '~' && end - start != 2) return false;
    return (start && !is_space(w->text[start - 1])) || (end < w->end && !is_space(w->text[end]));
}

/* How many bytes from `at` on show as something else, and as what: a character, or 0 for none. */
static character shown_as(const reader *w, uint32_t at) {
    uint8_t c = w->text[at], next = peek(w, at + 1);
    if (on(w, MAP_GLUE, at)) return (character){0, next_clear(w->map[MAP_GLUE], at, w->end) - at};
    if (c == '<' && on(w, MAP_MARKUP, at) && !span_around(&w->unit[UNIT_BLOCK], at)) {
        uint32_t end = at + 1;
        while (end < w->end && on(w, MAP_MARKUP, end) && !(w->text[end] == '<' && w->text[end - 1] == '>')) end++;
        return (character){on(w, MAP_SPACE, at) ? ' ' : 0, end - at};
    }
    if (c == '`' && peek(w, at - 1) != c && run_end(w, at) - at < 3) return (character){0, run_end(w, at) - at};
    /* Code and blocks often hold JSON. */
    if (on(w, MAP_HIDDEN, at)) return c == '\\' ? read_json_escape(w->text, at, w->end) : (character){0};
    if (is_escaped_break(w, at)) return (character){'\n', 2};
    if (c == '&') return read_entity(w->text, at, w->end);
    if (c == '\\' && (is_punctuation(next) || next == '\n')) return (character){next, 2};
    if (c == '>' && opens_line(w, at)) return (character){0, 1 + (next == ' ')};
    bool is_mark = (is_emphasis(c) || c == '~') && (peek(w, at - 1) != c || peek(w, at - 2) == '\\');
    return (character){0, is_mark && is_styling(w, at, run_end(w, at)) ? run_end(w, at) - at : 0};
}

/* The next byte that `shown_as` might act on. */
static uint32_t next_mark(const reader *w, uint32_t at) {
    typedef uint8_t sixteen __attribute__((vector_size(16)));
    for (; w->end - at >= 16; at += 16) {
        sixteen v;
        uint64_t found[2];
        memcpy(&v, w->text + at, 16);
        /* From `[` to the backtick; `<` and `>`. */
        v = (sixteen)((v - '[' < 6) | ((v | 2) == '>') | (v == '*') | (v == '~') | (v == '&') | (v == '!'));
        memcpy(found, &v, 16);
        if (found[0] | found[1]) return at + (found[0] ? 0 : 8) + (uint32_t)__builtin_ctzll(found[0] ? found[0] : found[1]) / 8;
    }
    return at;
}

/* Read `w`'s text into `bare`, whose offsets lead back to it. Returns whether the two differ. */
bool read_bare(reader *w, reader *bare) {
    uint32_t copied = 0, end = take_in_calls(w);
    bare->input = w->text, bare->input_size = bare->input_end = w->end;
    bare->copy.count = bare->shifts.count = 0;
    bare->wide = w->wide;
    for (uint32_t at = 0; at < w->end && (at = next_mark(w, at)) < w->end;) {
        character c = shown_as(w, at);
        if (c.size) substitute(bare, at, c, &copied);
        at += MAX(c.size, 1);
    }
    w->end = end;
    if (!copied) return false;
    append(bare, &bare->copy, w->text + copied, bare->input_size - copied);
    bare->text = (const uint8_t *)bare->copy.at, bare->size = bare->end = bare->copy.count;
    classify(bare);
    return bare->size;
}
