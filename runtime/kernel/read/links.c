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

/* The URL that has its `://`, or the dot of its `www.`, at `at`; or else an empty span. */
static span url_at(const reader *w, uint32_t floor, uint32_t at) {
    uint32_t start = at, rest = at + 1;
    if (spells(w, at, "://", 3)) {
        while (start > floor && is_alpha(w->text[start - 1])) start--;
        rest += 2;
    } else if (at - floor >= 3 && spells(w, at - 3, "www.", 4) && !on(w, MAP_LETTER, at - 4) && on(w, MAP_LETTER, rest)) {
        start -= 3;
    }
    if (start == at) return (span){0};
    uint32_t end = rest, depth = 0;
    bool in_query = false;
    for (uint8_t c; (c = peek(w, end)) > ' ' && c != '<' && c != '>' && c != '"' && c != '`'; end++) {
        if (c == '|' || (c == '[' && !in_query) || (w->wide && leaves_url(w, end))) break;
        if (c == '(' || c == '[') depth++;
        if ((c == ')' || c == ']') && !depth--) break;
        in_query |= c == '?';
    }
    while (end > rest && strchr(".,;:!?'*_~", w->text[end - 1])) end--;
    if (end > rest + 2 && spells(w, end - 2, "'s", 2) && next_byte(w, '/', rest, end) == end) end -= 2; /* no host ends so */
    return (span){start, end, 0};
}

uint32_t take_url(reader *w, uint32_t floor, uint32_t at) {
    span url = url_at(w, floor, at);
    if (!url.end) return at + 1;
    PUSH(w, w->unit[UNIT_URL], url);
    hide(w, url.start, url.end);
    return url.end;
}

/* The URLs in code or a block, which the search for markup passes over. */
void find_hidden_urls(reader *w, span within, spans *out) {
    uint32_t whole_end = w->end, floor = within.start;
    w->end = within.end;
    for (uint32_t at = floor; (at = next_set(w->map[MAP_LEAD], at, within.end)) < within.end; at = MAX(at + 1, floor)) {
        span url = url_at(w, floor, at);
        if (url.end) PUSH(w, *out, url), floor = url.end;
    }
    w->end = whole_end;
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

/* A link by reference is tagged with its label's index, plus one. */
static void list_link(reader *w, uint32_t open, uint32_t end, uint32_t label) {
    add_span(w, &w->unit[UNIT_LINK], link_start(w, open), end, label);
    if (link_start(w, open) < open) add_span(w, &w->unit[UNIT_IMAGE], open - 1, end, label);
}

static void add_link(reader *w, uint32_t open, uint32_t close, uint32_t end, uint32_t label) {
    list_link(w, open, end, label);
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
    add_link(w, open, close, t.at, 0);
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
    return MIN(key, NONE - 1);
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
    add_span(w, &w->labels, label_key(w, pair), t.target.end, t.target.start);
    bool is_address = strchr("/\\&", w->text[first]) || next_byte(w, ':', first, t.target.end) + 1 < t.target.end || spells(w, first, "www.", 4);
    if (!is_address) return pair.end;
    if (citation_end(w, pair.start)) add_span(w, &w->unit[UNIT_LINK], pair.start, end, 0);
    else add_link(w, pair.start, pair.end - 1, end, 0);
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
    bool is_short = close - open <= LONGEST_LABEL && next_byte(w, '\n', open, close) == close;
    if (is_short || open >= leaf_at(w, &s->lines, close)->start) PUSH(w, w->pairs, pair);
    else if (open >= s->lines.growing) unsettle(w, link_start(w, open)); /* the two leaves may yet be one */
    /* Its definition may come much later, so a term reads through any `[text][label]`. */
    if (!is_short) return pair.end;
    if (open && open == s->last_text_end) {
        glue(w, open, pair.end);
    } else if (!on(w, MAP_LETTER, open - 1) && !is_digit(w->text[open + 1]) && !citation_end(w, open)) {
        glue(w, open, open + 1), glue(w, close, pair.end);
        s->last_text_end = pair.end;
    }
    return pair.end;
}

/* One more than the index of a label's first definition, which sorts last; or 0. */
static uint32_t definition_of(const reader *w, span pair) {
    uint32_t key = label_key(w, pair), count = starting_before(&w->labels, key + 1);
    return key && count && w->labels.at[count - 1].start == key ? count : 0;
}

/* Of an image and the link around it, the outer one stays. */
static void keep_outermost(spans *list) {
    uint32_t kept = 0;
    sort_spans(list);
    for (uint32_t i = 0; i < list->count; i++)
        if (!kept || list->at[kept - 1].end <= list->at[i].start) list->at[kept++] = list->at[i];
    list->count = kept;
}

/* Make links of the pairs of brackets whose label is defined. A citation also stays one. */
void resolve_references(reader *w) {
    spans *pairs = &w->pairs;
    sort_spans(&w->labels);
    for (uint32_t i = 0; w->labels.count && i < pairs->count; i++) {
        span text = pairs->at[i], label = i + 1 < pairs->count && pairs->at[i + 1].start == text.end ? pairs->at[i + 1] : text;
        uint32_t defined = definition_of(w, label.end - label.start == 2 ? text : label);
        if (!defined) continue;
        if (citation_end(w, text.start)) list_link(w, text.start, label.end, defined);
        else add_link(w, text.start, text.end - 1, label.end, defined);
        i += label.end > text.end;
    }
    keep_outermost(&w->unit[UNIT_LINK]), keep_outermost(&w->unit[UNIT_IMAGE]);
}

/* Where a link or an image by reference leads. Any other span has an empty target. */
span referred_target(const reader *w, span link) {
    for (uint32_t unit = UNIT_LINK; unit <= UNIT_IMAGE; unit++) {
        const span *found = span_around(&w->unit[unit], link.start);
        if (found && found->tag && found->start == link.start && found->end == link.end)
            return (span){w->labels.at[found->tag - 1].tag, w->labels.at[found->tag - 1].end, 0};
    }
    return (span){0};
}
