/* URLs, and Markdown's links and images: inline, by reference, or in angle brackets. */
#include "markup.h"

#define DEEPEST_TARGET 32
#define LONGEST_LABEL 999
#define LONGEST_SCHEME 32

/* Chinese and Japanese put no space after a URL. */
static bool leaves_url(const reader *w, uint32_t at) {
    uint8_t c = w->text[at], before = w->text[at - 1];
    if (c < 0x80) return !is_alnum(c) && strchr(",;:!?(", c) && !is_typed(w, at);
    if (!bit_at(w->map[MAP_LETTER], at)) return true;
    return (is_alnum(before) || strchr(",;!)", before)) && is_unspaced(decode(w->text, at, w->end).code);
}

uint32_t take_url(reader *w, uint32_t start, uint32_t rest) {
    uint32_t end = rest, depth = 0;
    bool in_query = false;
    for (uint8_t c; (c = peek(w, end)) > ' ' && c != '<' && c != '>' && c != '"' && c != '`'; end++) {
        if (c == '|' || (c == '[' && !in_query) || (w->wide && leaves_url(w, end))) break;
        if (c == '(' || c == '[') depth++;
        if ((c == ')' || c == ']') && !depth--) break;
        in_query |= c == '?';
    }
    while (end > rest && strchr(".,;:!?'*_~", w->text[end - 1])) end--;
    add_span(w, &w->unit[UNIT_URL], start, end, 0);
    hide(w, start, end);
    return end;
}

/* Where Markdown might show a target as it is written, only a full URL is kept out of the prose. */
static void add_target(reader *w, span target, bool may_be_shown) {
    if (target.start < target.end) add_span(w, &w->unit[UNIT_URL], target.start, target.end, 0);
    if (!may_be_shown || next_byte(w, ':', target.start, target.end) < target.end) hide(w, target.start, target.end);
}

/* `<scheme:anything>`, or `<name@host>`, whose address is shown and so stays prose. */
uint32_t take_autolink(reader *w, uint32_t start) {
    uint32_t colon = start + 1, end;
    for (uint8_t c; is_alnum(c = peek(w, colon)) || c == '+' || c == '.' || c == '-';) colon++;
    for (end = colon; peek(w, end) > ' ' && peek(w, end) != '<' && peek(w, end) != '>';) end++;
    if (peek(w, end) != '>') return start + 1;
    bool has_scheme = w->text[colon] == ':' && is_alpha(w->text[start + 1]) && colon - start - 3 <= LONGEST_SCHEME - 2;
    if (!has_scheme && next_byte(w, '@', start + 2, end) + 1 >= end) return start + 1;
    add_span(w, &w->unit[UNIT_LINK], start, end + 1, 0);
    if (has_scheme) add_target(w, (span){start + 1, end, 0}, false);
    return has_scheme ? end + 1 : start + 1;
}

/* What follows a link's text or a definition's label, read up to `at`. */
typedef struct { uint32_t at, limit; span target; } tail;

static bool skip_gap(const reader *w, tail *t) {
    uint32_t start = t->at;
    while (t->at < t->limit && (is_space(w->text[t->at]) || (w->text[t->at] == '>' && opens_line(w, t->at)))) t->at++;
    return t->at > start;
}

static uint32_t step(const reader *w, uint32_t at) { return at + 1 + (w->text[at] == '\\' && is_punctuation(peek(w, at + 1))); }

/* Pass the mark at the cursor, and all up to `closer`. */
static bool skip_enclosed(const reader *w, tail *t, uint8_t closer, const char *refused) {
    for (t->at++; t->at < t->limit && w->text[t->at] != closer; t->at = step(w, t->at))
        if (strchr(refused, w->text[t->at])) return false;
    return t->at < t->limit && ++t->at;
}

static bool read_target(const reader *w, tail *t) {
    skip_gap(w, t);
    uint32_t start = t->at, depth = 0;
    if (start < t->limit && w->text[start] == '<') {
        if (!skip_enclosed(w, t, '>', "<\n")) return false;
        return t->target = (span){start + 1, t->at - 1, 0}, true;
    }
    for (uint8_t c; t->at < t->limit && (c = w->text[t->at]) > ' ' && (c != ')' || depth); t->at = step(w, t->at))
        if ((depth += (c == '(') - (c == ')')) > DEEPEST_TARGET) return false;
    return t->target = (span){start, t->at, 0}, !depth;
}

static bool skip_title(const reader *w, tail *t) {
    uint8_t mark = skip_gap(w, t) && t->at < t->limit ? w->text[t->at] : 0;
    if (mark == '(') return skip_enclosed(w, t, ')', "(");
    return (mark != '"' && mark != '\'') || skip_enclosed(w, t, mark, "");
}

static void glue(reader *w, uint32_t start, uint32_t end) { fill_bits(w->map[MAP_GLUE], start, end, true); }

static uint32_t link_start(const reader *w, uint32_t open) {
    return open - (peek(w, open - 1) == '!' && peek(w, open - 2) != '\\');
}

static void add_link(reader *w, uint32_t open, uint32_t close, uint32_t end) {
    add_span(w, &w->unit[UNIT_LINK], link_start(w, open), end, 0);
    silence(w, link_start(w, open), open + 1);
    silence(w, close, end);
}

static uint32_t take_inline_link(reader *w, search *s, uint32_t open, uint32_t close) {
    const leaf *in = leaf_at(w, &s->lines, close);
    uint32_t start = link_start(w, open);
    if (open < in->start || !is_typed(w, open) || !is_typed(w, close + 1)) return 0;
    if (start == open && s->last_link > open) return 0;
    tail t = {close + 2, leaf_limit(w, s, in, close)};
    bool fits = read_target(w, &t) && skip_title(w, &t);
    if (fits) skip_gap(w, &t);
    if (t.at >= t.limit && in->start >= s->lines.growing) unsettle(w, start);
    if (!fits || t.at >= t.limit || w->text[t.at++] != ')') return 0;
    if (start == open) s->last_link = open;
    add_link(w, open, close, t.at);
    add_target(w, t.target, in->kind == LEAF_HTML);
    glue(w, start, open + 1), glue(w, close, t.at);
    if (start == open) note_if_inside_word(w, open, open + 1);
    if (on(w, MAP_LETTER, t.at) || peek(w, t.at) == '-') note_disguise(w, close);
    return t.at;
}

/* A hash of a label, whatever its letter case and spacing; 0 if it cannot be one. */
static uint32_t label_key(const reader *w, span pair) {
    uint32_t key = 0;
    if (pair.end - pair.start > LONGEST_LABEL + 2) return 0;
    for (uint32_t at = pair.start + 1; at + 1 < pair.end;) {
        character c = decode(w->text, at, pair.end);
        if (c.code == '[' && w->text[at - 1] != '\\') return 0;
        if (!is_space(c.code) && c.code != '>') key = (key + fold(c.code)) * 0x9E3779B1 ^ key >> 15;
        at += c.size;
    }
    return key;
}

/* `[label]: target`. Unless the target is plainly an address, it may be speech, and stays prose. */
static uint32_t take_definition(reader *w, search *s, span pair) {
    const leaf *in = leaf_at(w, &s->lines, pair.end);
    if (pair.start < in->start || (pair.start > in->start && !opens_line(w, pair.start))) return 0;
    tail t = {pair.end + 1, in->end};
    bool fits = read_target(w, &t) && t.target.start < t.at;
    uint32_t end = t.at, first = t.target.start;
    if (fits && !ends_line(w, end)) fits = skip_title(w, &t) && ends_line(w, end = t.at);
    if (skip_indent(w, t.at) >= w->end || (!fits && t.at >= t.limit && in->start >= s->lines.growing)) unsettle(w, pair.start);
    if (!fits || !label_key(w, pair)) return 0;
    add_span(w, &w->labels, label_key(w, pair), 0, 0);
    bool is_address = w->text[first] == '/' || next_byte(w, ':', first, t.target.end) + 1 < t.target.end || spells(w, first, "www.", 4);
    if (!is_address) return pair.end;
    if (citation_end(w, pair.start)) add_span(w, &w->unit[UNIT_LINK], pair.start, end, 0);
    else add_link(w, pair.start, pair.end - 1, end);
    add_target(w, t.target, true);
    return t.target.end;
}

uint32_t take_closing_bracket(reader *w, search *s, uint32_t close) {
    if (!w->openers.count) return close + 1;
    uint32_t open = w->openers.at[--w->openers.count], end;
    span pair = {open, close + 1, 0};
    if (pair.end == w->end) unsettle(w, link_start(w, open));
    if (peek(w, pair.end) == '(' && (end = take_inline_link(w, s, open, close))) return end;
    if (peek(w, pair.end) == ':' && (end = take_definition(w, s, pair))) return end;
    PUSH(w, w->pairs, pair);
    /* Its definition may come much later, so a term reads through any `[text][label]`. */
    if (close - open > LONGEST_LABEL || next_byte(w, '\n', open, close) < close) return pair.end;
    if (open && open == s->last_text_end) {
        glue(w, open, pair.end);
    } else if (!on(w, MAP_LETTER, open - 1) && !is_digit(w->text[open + 1]) && !citation_end(w, open)) {
        glue(w, open, open + 1), glue(w, close, pair.end);
        s->last_text_end = pair.end;
    }
    return pair.end;
}

static bool is_defined(const reader *w, span pair) {
    uint32_t key = label_key(w, pair), before = starting_before(&w->labels, key);
    return key && before < w->labels.count && w->labels.at[before].start == key;
}

/* Make links of the pairs of brackets whose label is defined. A citation also stays one. */
void resolve_references(reader *w) {
    spans *pairs = &w->pairs, *links = &w->unit[UNIT_LINK];
    sort_spans(&w->labels);
    for (uint32_t i = 0; w->labels.count && i < pairs->count; i++) {
        span text = pairs->at[i], label = i + 1 < pairs->count && pairs->at[i + 1].start == text.end ? pairs->at[i + 1] : text;
        bool is_empty = label.end - label.start == 2;
        if (!is_defined(w, is_empty ? text : label)) continue;
        if (citation_end(w, text.start)) add_span(w, links, link_start(w, text.start), label.end, 0);
        else add_link(w, text.start, text.end - 1, label.end);
        i += label.end > text.end;
    }
    /* Of an image and the link around it, the outer one stays. */
    sort_spans(links);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < links->count; i++)
        if (!kept || links->at[kept - 1].end <= links->at[i].start) links->at[kept++] = links->at[i];
    links->count = kept;
}
