/* HTML's tags, and the blocks that a mode declares. */
#include "markup.h"

/* Quoted values may hold this many `<`, so that a flood of open tags stays linear. */
#define MOST_INNER_OPENERS 3
/* Each tag that is spoken of costs a search of the rest. */
#define MOST_MENTIONS 16

/* Tags that style a word leave it whole; any other tag parts words. */
static const char INLINE_ELEMENTS[] = "a b i u s em strong span mark sub sup del ins small font ";
static const char URL_ATTRIBUTES[] = "href src srcset action formaction poster background ";

static uint32_t skip_space(const reader *w, uint32_t at, uint32_t limit) {
    while (at < limit && is_space(w->text[at])) at++;
    return at;
}

/* Read on from a tag's name to its end, or to where it stops being one, and list its URLs.
 * Some attribute needs a value, so that "a <b and c> d" stays prose. */
static uint32_t read_attributes(reader *w, uint32_t at, uint32_t limit, bool *closed) {
    for (uint32_t names = 0, values = 0, openers = 0;; names++) {
        uint32_t name = at = skip_space(w, at, limit);
        if (at >= limit) return limit;
        if (w->text[at] == '>' || w->text[at] == '/') {
            at += w->text[at] == '/';
            /* At the start of a line, the sign may be that of a blockquote. */
            *closed = peek(w, at) == '>' && (values || (!names && !opens_line(w, at)));
            return at + *closed;
        }
        for (uint8_t c; is_alpha(c = peek(w, at)) || c == '_' || c == ':' || (at > name && (is_digit(c) || c == '.' || c == '-'));) at++;
        if (at == name) return at;
        bool is_url = is_one_of(w, name, at, URL_ATTRIBUTES);
        if (peek(w, at = skip_space(w, at, limit)) != '=') continue;
        at = skip_space(w, at + 1, limit);
        uint8_t quote = peek(w, at) == '"' || peek(w, at) == '\'' ? w->text[at++] : 0, c;
        uint32_t value = at;
        for (; at < limit && (c = w->text[at], quote ? c != quote : c > ' ' && c != '<' && c != '>'); at++)
            if (c == '<' && ++openers > MOST_INNER_OPENERS) return at;
        if (at >= limit) return limit;
        if (is_url && value < at) add_span(w, &w->unit[UNIT_URL], value, at, 0);
        at += quote != 0, values++;
    }
}

void add_block(reader *w, span block, uint32_t body_start, uint32_t body_end) {
    PUSH(w, w->unit[UNIT_BLOCK], block);
    add_span(w, &w->unit[UNIT_BLOCK_BODY], body_start, body_end, block.tag);
    PUSH(w, w->block_kinds, body_end == block.end && body_start < body_end ? JSON_INVALID : NONE);
    if (w->program.tag[block.tag].is_thought) PUSH(w, w->unit[UNIT_THOUGHT], block);
    uint32_t start = MAX(block.start, w->opening);
    if (block.end <= w->end && next_clear(w->map[MAP_SPACE], w->opening, start) == start) w->opening = block.end;
    lift_out(w, start, block.end, true);
    fill_bits(w->map[MAP_MARKUP], start, block.end, true);
}

/* The Markdown in a block has no bearing on what follows it. */
static uint32_t leave_block(reader *w, search *s, span block, uint32_t body_start, uint32_t body_end) {
    uint32_t before = block.start;
    while (is_indent(peek(w, before - 1))) before--;
    if (w->openers.count && s->lines.growing != NONE) unsettle(w, w->openers.at[0]);
    add_block(w, block, body_start, body_end);
    restart_outline(&s->lines, block.end, w->opening < block.end && peek(w, before - 1) != '\n');
    return block.end;
}

/* The end of `<name>`, or with `closing` of `</name>`, at `at`; or 0. */
static uint32_t bare_tag_end(const reader *w, uint32_t at, uint32_t tag, bool closing) {
    uint32_t name = w->program.tag[tag].string, length = w->program.string[name].length;
    if ((peek(w, at + 1) == '/') != closing || !spells(w, at + 1 + closing, string_at(&w->program, name), length)) return 0;
    at = skip_indent(w, at + 1 + closing + length);
    return peek(w, at) == '>' ? at + 1 : 0;
}

/* Nested tags of one name make one block if they pair up. If not, the inner one may be a mere
 * mention, so the first closing tag ends the block. A tag that is spoken of needs a closing one
 * of its own, outside code. */
static span find_closer(reader *w, search *s, uint32_t tag, span opener, bool is_spoken_of) {
    uint32_t depth = 1, end;
    uint64_t bit = tag < 64 ? 1ull << tag : 0;
    bool is_strict = is_spoken_of && s->mentions++ < MOST_MENTIONS;
    span closer = {0};
    for (uint32_t at = opener.end; depth && !(s->never_closed & bit) && (at = next_byte(w, '<', at, w->end)) < w->end; at++) {
        depth += !s->unpaired && bare_tag_end(w, at, tag, false) && !(is_strict && w->text[at - 1] == '`');
        end = bare_tag_end(w, at, tag, true);
        if (is_strict && end == w->end) unsettle(w, 0);
        if (end && !(is_strict && peek(w, end) == '`') && (!--depth || !closer.end)) closer = (span){at, end, 0};
    }
    if (depth) unsettle(w, opener.start);
    if (depth && is_strict) return (span){0};
    if (!closer.end) s->never_closed |= bit;
    else s->unpaired |= depth > 0;
    return closer;
}

static bool goes_on(const reader *w, uint32_t at) {
    return peek(w, at) == ' ' ? is_lower(peek(w, at + 1)) : peek(w, at) && strchr(".,;:!?)", w->text[at]);
}

/* Whether a tag stands in mid-sentence. Unless it is for reasoning, the sentence must go on. */
static bool is_mention(const reader *w, uint32_t tag, uint32_t start, uint32_t end) {
    while (start && (is_indent(w->text[start - 1]) || strchr("*_\"'()", w->text[start - 1]))) start--;
    if (!start || strchr(".!?\n", w->text[start - 1]) || on(w, MAP_MARKUP, start - 1)) return false;
    return w->program.tag[tag].is_thought || goes_on(w, end);
}

static uint32_t take_unclosed(reader *w, search *s, uint32_t tag, uint32_t start, uint32_t body) {
    add_span(w, &w->unit[UNIT_UNCLOSED], start, w->end, 0);
    return leave_block(w, s, (span){start, w->end, tag}, body, w->end);
}

static uint32_t take_block(reader *w, search *s, uint32_t tag, uint32_t start, uint32_t body) {
    if (w->text[body - 2] == '/') return leave_block(w, s, (span){start, body, tag}, body, body);
    bool is_word = is_mention(w, tag, start, body);
    span closer = find_closer(w, s, tag, (span){start, body, 0}, is_word && goes_on(w, body));
    if (closer.end) return leave_block(w, s, (span){start, closer.end, tag}, body, closer.start);
    return is_word ? body : take_unclosed(w, s, tag, start, body);
}

/* All that stands before a closing tag with no opening one was reasoning. */
static uint32_t take_all_before(reader *w, search *s, uint32_t tag, uint32_t start, uint32_t end) {
    if (w->unsettled != NONE) unsettle(w, 0);
    forget_markup(w);
    s->stray_marks = 0, s->last_opener = s->anchor = NONE;
    return leave_block(w, s, (span){0, end, tag}, 0, start);
}

/* Where a mode's replies start inside a block, take it, unless it was passed apart. */
uint32_t take_implied_block(reader *w, search *s) {
    uint32_t tag = 0, end;
    while (tag < w->program.tag_count && !w->program.tag[tag].is_implied) tag++;
    if (tag == w->program.tag_count || !w->end) return 0;
    for (uint32_t i = 0; i < w->attached.count; i++)
        if (w->attached.at[i].tag == tag) return 0;
    uint32_t first = next_clear(w->map[MAP_SPACE], 0, w->end);
    if (peek(w, first) == '<' && bare_tag_end(w, first, tag, false)) return 0;
    for (uint32_t at = 0; (at = next_byte(w, '<', at, w->end)) < w->end; at++)
        if ((end = bare_tag_end(w, at, tag, true))) return take_all_before(w, s, tag, at, end);
    unsettle(w, 0);
    return take_unclosed(w, s, tag, 0, 0);
}

/* A tag with a URL is a link, which for <a> runs to its closing tag. */
static void note_link(reader *w, search *s, span tag, bool is_anchor, bool has_url) {
    spans *links = &w->unit[UNIT_LINK];
    if (is_anchor && s->anchor != NONE && w->text[tag.start + 1] == '/') links->at[s->anchor].end = tag.end;
    if (is_anchor) s->anchor = has_url ? links->count : NONE;
    if (has_url) PUSH(w, *links, tag);
}

uint32_t take_tag(reader *w, search *s, uint32_t start) {
    bool closes = peek(w, start + 1) == '/', closed = false;
    uint32_t name = start + 1 + closes, after = name_end(w, name), urls = w->unit[UNIT_URL].count, end = after;
    if (!is_typed(w, start)) return start + 1;
    if (after > name && peek(w, after) == '>') {
        closed = true, end++;
    } else if (after > name && (is_space(peek(w, after)) || peek(w, after) == '/')) {
        const leaf *in = leaf_at(w, &s->lines, start);
        end = read_attributes(w, after, leaf_limit(w, s, in, start), &closed);
        if (!closed && end >= in->end && in->start >= s->lines.growing) end = w->end;
    }
    uint32_t tag = closed ? tag_named(w, name, after) : NONE;
    if (!closed || tag != NONE) w->unit[UNIT_URL].count = urls;
    if (!closed && end >= w->end) unsettle(w, start);
    if (!closed) return take_autolink(w, start);
    if (tag != NONE && !closes) return take_block(w, s, tag, start, end);
    if (tag != NONE && w->program.tag[tag].is_thought && !s->in_string) return take_all_before(w, s, tag, start, end);

    bool is_inline = is_one_of(w, name, after, INLINE_ELEMENTS);
    note_link(w, s, (span){start, end, 0}, is_one_of(w, name, after, "a "), w->unit[UNIT_URL].count > urls);
    if (w->unit[UNIT_URL].count > urls && is_one_of(w, name, after, "img image source ")) add_span(w, &w->unit[UNIT_IMAGE], start, end, 0);
    if (is_inline) note_if_inside_word(w, start, end);
    lift_out(w, start, end, !is_inline);
    fill_bits(w->map[MAP_MARKUP], start, end, true);
    return end;
}
