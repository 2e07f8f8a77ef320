/* Find what is not prose: fences, inline code, URLs, tags and blocks. Whichever opens first wins. */
#include "passes.h"

#define LONGEST_CODE_MARK 8

typedef struct {
    uint32_t floor;    /* the end of the last thing found */
    uint32_t line_end; /* kept, so that one long line is searched once */
    uint32_t no_closer_before[LONGEST_CODE_MARK + 1];
    bool unpaired; /* nested tags failed to pair up once, and are not tried again */
} search;

static void hide(reader *w, uint32_t start, uint32_t end) {
    fill_bits(w->map[MAP_HIDDEN], start, end, true);
    fill_bits(w->map[MAP_STOP], start, end, false);
    fill_bits(w->map[MAP_BRACKET], start, end, false);
    fill_bits(w->map[MAP_QUOTE], start, end, false);
}

/* Take a stretch out of the layout as well: it adds no word and no line. */
static void lift_out(reader *w, uint32_t start, uint32_t end, bool parts_words) {
    hide(w, start, end);
    fill_bits(w->map[MAP_WORDY], start, end, false);
    fill_bits(w->map[MAP_NEWLINE], start, end, false);
    if (parts_words) fill_bits(w->map[MAP_SPACE], start, end, true);
}

static void unsettle(reader *w, uint32_t start) { w->unsettled = MIN(w->unsettled, start); }

static uint32_t run_end(const reader *w, uint32_t at) {
    for (uint8_t mark = w->text[at]; peek(w, at) == mark;) at++;
    return at;
}

static uint32_t next_byte(const reader *w, uint8_t wanted, uint32_t at, uint32_t end) {
    const uint8_t *found = at < end ? memchr(w->text + at, wanted, end - at) : NULL;
    return found ? (uint32_t)(found - w->text) : end;
}

static bool ends_line(const reader *w, uint32_t at) {
    at = skip_indent(w, at);
    return at == w->end || w->text[at] == '\n';
}

static bool opens_line(const reader *w, uint32_t at) {
    while (is_indent(peek(w, at - 1)) || peek(w, at - 1) == '>') at--;
    return !at || w->text[at - 1] == '\n';
}

static void add_code(reader *w, uint32_t start, uint32_t end) {
    if (next_set(w->map[MAP_LETTER], start, end) < end) add_span(w, &w->unit[UNIT_CODE], start, end, 0);
}

static uint32_t take_fence(reader *w, uint32_t start, uint32_t marks, uint32_t body) {
    uint32_t end = w->end;
    bool closed = false;
    for (uint32_t at = body; !closed && (at = next_byte(w, w->text[start], at, w->end)) < w->end;) {
        uint32_t after = run_end(w, at);
        closed = after - at >= marks && ends_line(w, after);
        if (closed) end = after;
        at = after;
    }
    if (!closed) add_span(w, &w->unit[UNIT_UNCLOSED], start, end, 0);
    add_code(w, start, end);
    lift_out(w, start, end, true);
    return end;
}

static uint32_t take_code(reader *w, search *s, uint32_t start) {
    uint32_t body = run_end(w, start), marks = body - start;
    bool ticks = w->text[start] == '`';
    if (s->line_end <= start) s->line_end = next_set(w->map[MAP_NEWLINE], start, w->end);
    if (ticks && marks <= LONGEST_CODE_MARK && s->no_closer_before[marks] <= start) {
        for (uint32_t at = body; (at = next_byte(w, '`', at, s->line_end)) < s->line_end;) {
            uint32_t after = run_end(w, at);
            if (after - at == marks) {
                if (after == w->end) unsettle(w, start);
                add_code(w, start, after);
                hide(w, start, after);
                return after;
            }
            at = after;
        }
        s->no_closer_before[marks] = s->line_end;
    }
    if (s->line_end == w->end && (ticks || marks >= 3)) unsettle(w, start);
    if (marks < 3) return body;
    uint32_t language_end = body;
    while (is_alnum(peek(w, language_end))) language_end++;
    bool names_language = ticks && language_end > body && ends_line(w, language_end);
    return opens_line(w, start) || names_language ? take_fence(w, start, marks, s->line_end) : body;
}

static bool spells(const reader *w, uint32_t at, const char *word, uint32_t length) {
    for (uint32_t i = 0; i < length; i++)
        if (lower(peek(w, at + i)) != (uint8_t)word[i]) return false;
    return true;
}

static uint32_t name_end(const reader *w, uint32_t at) {
    if (!is_alpha(peek(w, at))) return at;
    while (is_alnum(peek(w, at)) || peek(w, at) == '-' || peek(w, at) == '_') at++;
    return at;
}

/* Where a tag closes, or else where it stops being one. Attributes need values, so that
 * "a <b and c> d" stays prose. */
static uint32_t tag_end(const reader *w, uint32_t at, bool *closed) {
    for (;;) {
        while (is_space(peek(w, at))) at++;
        if (peek(w, at) == '>') return *closed = true, at + 1;
        if (peek(w, at) == '/' && peek(w, at + 1) == '>') return *closed = true, at + 2;
        uint32_t equals = name_end(w, at);
        if (equals == at || peek(w, equals) != '=') return equals + (peek(w, equals) == '/');
        at = equals + 1;
        uint8_t quote = peek(w, at), c;
        if (quote != '"' && quote != '\'') {
            while ((c = peek(w, at)) > ' ' && c != '<' && c != '>') at++;
            continue;
        }
        while ((c = peek(w, ++at)) != quote)
            if (!c || c == '<') return at;
        at++;
    }
}

static void add_block(reader *w, span block, uint32_t body_start, uint32_t body_end) {
    PUSH(w, w->unit[UNIT_BLOCK], block);
    add_span(w, &w->unit[UNIT_BLOCK_BODY], body_start, body_end, block.tag);
    PUSH(w, w->block_kinds, body_end == block.end && body_start < body_end ? JSON_INVALID : NONE);
    lift_out(w, block.start, block.end, true);
    fill_bits(w->map[MAP_MARKUP], block.start, block.end, true);
}

/* The end of `<name>`, or with `closing` of `</name>`, at `at`; or 0. */
static uint32_t bare_tag_end(const reader *w, uint32_t at, uint32_t name, bool closing) {
    uint32_t length = w->program.string[name].length;
    if ((peek(w, at + 1) == '/') != closing || !spells(w, at + 1 + closing, string_at(&w->program, name), length)) return 0;
    at = skip_indent(w, at + 1 + closing + length);
    return peek(w, at) == '>' ? at + 1 : 0;
}

/* Nested tags of one name make one block if they pair up. If not, the inner one may be a mere
 * mention, so the first closing tag ends the block. */
static uint32_t take_block(reader *w, search *s, uint32_t tag, uint32_t start, uint32_t body) {
    uint32_t name = w->program.tag[tag].string, depth = 1, end;
    span closer = {0};
    for (uint32_t at = body; depth && (at = next_byte(w, '<', at, w->end)) < w->end; at++) {
        depth += !s->unpaired && bare_tag_end(w, at, name, false);
        if ((end = bare_tag_end(w, at, name, true)) && (!--depth || !closer.end)) closer = (span){at, end, 0};
    }
    if (closer.end) {
        if (depth) s->unpaired = true, unsettle(w, start);
        add_block(w, (span){start, closer.end, tag}, body, closer.start);
        return closer.end;
    }
    unsettle(w, start);
    add_span(w, &w->unit[UNIT_UNCLOSED], start, w->end, 0);
    add_block(w, (span){start, w->end, tag}, body, w->end);
    return w->end;
}

/* Tags that style a word leave it whole; any other tag parts words. */
static bool is_inline_tag(const reader *w, uint32_t name, uint32_t length) {
    static const char *const names[] = {"a", "b", "i", "u", "s", "em", "strong", "span", "mark", "sub", "sup"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && spells(w, name, names[i], length)) return true;
    return false;
}

static uint32_t take_tag(reader *w, search *s, uint32_t start) {
    bool closes = peek(w, start + 1) == '/';
    uint32_t name = start + 1 + closes, length = name_end(w, name) - name;
    bool closed = false;
    uint32_t end = length ? tag_end(w, name + length, &closed) : name;
    if (!closed && end == w->end) unsettle(w, start);
    if (!closed) return start + 1;
    for (uint32_t tag = 0; !closes && tag < w->program.tag_count; tag++) {
        uint32_t string = w->program.tag[tag].string;
        if (w->program.string[string].length != length) continue;
        if (!spells(w, name, string_at(&w->program, string), length)) continue;
        if (w->text[end - 2] != '/') return take_block(w, s, tag, start, end);
        add_block(w, (span){start, end, tag}, end, end);
        return end;
    }
    lift_out(w, start, end, !is_inline_tag(w, name, length));
    fill_bits(w->map[MAP_MARKUP], start, end, true);
    return end;
}

static uint32_t take_url(reader *w, uint32_t start, uint32_t rest) {
    uint32_t end = rest, depth = 0;
    bool in_query = false;
    for (uint8_t c; (c = peek(w, end)) > ' ' && c != '<' && c != '>' && c != '"' && c != '`'; end++) {
        if (c >= 0x80 && !bit_at(w->map[MAP_LETTER], end)) break;
        if (c == '|' || (c == '[' && !in_query)) break;
        if (c == '(' || c == '[') depth++;
        if ((c == ')' || c == ']') && !depth--) break;
        in_query |= c == '?';
    }
    while (end > rest && strchr(".,;:!?'*_", w->text[end - 1])) end--;
    add_span(w, &w->unit[UNIT_URL], start, end, 0);
    hide(w, start, end);
    return end;
}

/* The target of a Markdown link that is no full URL, such as `](/guide)`. */
static uint32_t take_target(reader *w, uint32_t start) {
    uint32_t end = start;
    for (uint8_t c; (c = peek(w, end)) != ')'; end++)
        if (c <= ' ' || c == '(' || c == '<' || (c == ':' && peek(w, end + 1) == '/')) return start;
    if (spells(w, start, "www.", 4)) return start;
    hide(w, start, end);
    return end;
}

static uint32_t take(reader *w, search *s, uint32_t at) {
    uint32_t start = at;
    switch (w->text[at]) {
    case '`':
    case '~': return take_code(w, s, at);
    case '<': return take_tag(w, s, at);
    case ']': return peek(w, at + 1) == '(' ? take_target(w, at + 2) : at + 1;
    case ':':
        if (peek(w, at + 1) != '/' || peek(w, at + 2) != '/') return at + 1;
        while (start > s->floor && is_alpha(w->text[start - 1])) start--;
        return start < at ? take_url(w, start, at + 3) : at + 1;
    default:
        if (at - s->floor < 3 || !spells(w, at - 3, "www", 3)) return at + 1;
        if (on(w, MAP_LETTER, at - 4) || !on(w, MAP_LETTER, at + 1)) return at + 1;
        return take_url(w, at - 3, at + 1);
    }
}

void find_markup(reader *w) {
    search s = {0};
    while (s.floor < w->end) {
        uint32_t at = next_set(w->map[MAP_LEAD], s.floor, w->end);
        s.floor = at < w->end ? take(w, &s, at) : at;
    }
    for (uint32_t i = 0; i < w->attached.count; i++) {
        span block = w->attached.at[i];
        add_block(w, block, block.start + 1, block.end - 1);
    }
    w->visible_end = w->end;
    while (w->visible_end && is_filler(w, w->visible_end - 1)) w->visible_end--;
}
