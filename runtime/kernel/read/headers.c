/* Recognise the header of a declared section, in each of its Markdown forms. */
#include "cursor.h"
#include "passes.h"

#define KEYCAP 0x20E3

/* Skip emphasis marks and inline tags, and count how much they embolden. */
static inline uint32_t skip_styling(const reader *w, uint32_t at, uint32_t end, uint32_t *weight) {
    for (; at < end && is_filler(w, at) && !bit_at(w->map[MAP_SPACE], at); at++) ++*weight;
    return at;
}

/* Few sentences start as a title does, so this stays out of the usual path. */
static __attribute__((noinline)) uint32_t title_end(const reader *w, const term_row *title, uint32_t at) {
    return follow(w, w->program.code + title->start, title->length, at, false, true);
}

static bool is_emoji(uint32_t code) {
    return code - 0x1F000 < 0xB00 || code - 0x2600 < 0x1C0 || code - 0x2300 < 0x100 || code - 0x2B00 < 0x100 ||
           code == 0x25B6 || code == KEYCAP;
}

/* Skip the emoji beside a name, with their spaces and styling. */
static uint32_t skip_emoji(const reader *w, uint32_t at, uint32_t end, uint32_t *weight) {
    while (at < end) {
        uint32_t digit = is_digit(w->text[at]) && at + 1 < end;
        character c = decode(w->text, at + digit, end);
        if (digit ? c.code != KEYCAP : !is_emoji(c.code)) break;
        at = skip_styling(w, skip_indent(w, at + digit + c.size), end, weight);
        at = skip_indent(w, at);
    }
    return at;
}

/* Skip a number such as `2.`, `2)`, `2:` or `2 -` before a name. */
static uint32_t skip_number(const reader *w, uint32_t at, uint32_t end, uint32_t *weight, uint32_t *number) {
    uint32_t digits = is_digit(peek(w, at)) + (is_digit(peek(w, at)) && is_digit(peek(w, at + 1)));
    uint32_t mark = skip_indent(w, at + digits);
    if (!digits || mark >= end || !strchr(".):-", w->text[mark])) return at;
    *number = digits == 1 ? w->text[at] - '0' : (w->text[at] - '0') * 10 + w->text[at + 1] - '0';
    return skip_styling(w, skip_indent(w, skip_styling(w, mark + 1, end, weight)), end, weight);
}

bool header_at(reader *w, uint32_t at, uint32_t line_end, bool mid_line, header *found) {
    const program *p = &w->program;
    if (!p->title_count) return false;
    uint32_t level = 0, opened = 0, number = 0;
    while (peek(w, at + level) == '#') level++;
    if (level > 6) return false;
    at = skip_styling(w, skip_indent(w, at + level), line_end, &opened);
    if (!mid_line && (is_digit(peek(w, at)) || peek(w, at) >= 0x80)) {
        at = skip_number(w, skip_emoji(w, at, line_end, &opened), line_end, &opened, &number);
        at = skip_emoji(w, at, line_end, &opened);
    }
    if (at >= line_end || bit_at(w->map[MAP_HIDDEN], at)) return false;
    uint32_t first = decode(w->text, at, w->end).code;
    if (mid_line && !is_capital(first)) return false;
    first = fold(first);
    if (!(w->title_starts >> first % 64 & 1)) return false;
    uint32_t second = is_alpha(first) && is_alpha(peek(w, at + 1)) ? lower(w->text[at + 1]) : 0;

    for (uint32_t i = 0; i < p->title_count; i++) {
        const term_row *title = &p->term[p->title[i].term];
        const code_row *code = p->code + title->start;
        if (code[0].value != first || (second && title->length > 1 && code[1].value != second)) continue;
        uint32_t end = title_end(w, title, at), closed = 0;
        if (end == NONE || end > line_end) continue;
        end = skip_emoji(w, skip_indent(w, skip_styling(w, end, line_end, &closed)), line_end, &closed);
        *found = (header){line_end, title->owner, level, number, end < line_end && w->text[end] == ':'};
        if (found->colon) {
            found->end = closed < opened ? skip_styling(w, end + 1, line_end, &closed) : end + 1;
            if (skip_emoji(w, skip_indent(w, found->end), line_end, &closed) >= line_end) found->end = line_end;
            return true;
        }
        while (level && peek(w, end) == '#') end++;
        if (!mid_line && end >= line_end && (level || (opened >= 2 && closed >= 2))) return true;
    }
    return false;
}
