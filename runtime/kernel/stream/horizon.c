/* For a reply that is still arriving: how far each node's spans are final.
 * Each operation's horizon follows from those of its operands. */
#include "stream.h"

static horizon final_before(uint32_t at) { return (horizon){at, at}; }

void begin_horizons(settling *w) {
    w->settled_text = settled_text(w);
    w->settled_layout = settled_layout(w, w->settled_text);
    w->matchers = w->units = 0, w->frontier = w->settled_text, w->open_bracket = NONE, w->limits_passages = false;
    RESERVE(w, w->horizons, w->program.node_count);
    for (uint32_t i = 0; i < w->program.node_count; i++) w->horizons.at[i].cover = NONE;
}

static uint32_t first_start_from(const spans *list, uint32_t at) {
    uint32_t first = starting_before(list, at);
    return first < list->count ? list->at[first].start : NONE;
}

/* The start of the last span before `cover`, if text after `cover` could still lengthen it. */
static uint32_t open_span(const settling *w, const spans *list, uint32_t cover) {
    uint32_t count = starting_before(list, cover);
    if (!count) return cover;
    span last = list->at[count - 1];
    uint32_t blank = first_start_from(&w->reply->unit[UNIT_BLANK_LINE], last.end);
    bool parted = blank < cover || next_clear(w->reply->map[MAP_SPACE], last.end, cover) < cover;
    if (!parted && last.end <= cover) {
        const span *passage = span_around(&w->reply->unit[UNIT_PASSAGE], cover);
        parted = list != &w->reply->unit[UNIT_PARAGRAPH] && passage && passage->start >= last.end;
    }
    return parted ? cover : last.start;
}

/* Where the first pair of brackets starts whose `unit` a later definition of a label would change. */
static uint32_t possible_reference(const reader *w, uint32_t unit) {
    uint32_t first = NONE;
    for (uint32_t i = 0; i < w->pairs.count; i++) {
        const span *pair = &w->pairs.at[i];
        bool holds_citation = peek(w, pair->end) == '[';
        if (unit == UNIT_LINK || unit == UNIT_IMAGE || (!citation_end(w, pair->start) && (unit == UNIT_BRACKET || holds_citation)))
            first = MIN(first, pair->start - (peek(w, pair->start - 1) == '!'));
    }
    return first;
}

/* An indent may end its line, and blank lines are none if JSON follows them. */
static uint32_t possible_blank_line(const reader *r, uint32_t text) {
    uint32_t at = text;
    while (at && is_space(r->text[at - 1]) && r->text[at - 1] != '\n') at--;
    if (next_clear(r->map[MAP_SPACE], 0, text) == text) return 0;
    return peek(r, at - 1) == '\n' ? at : text;
}

/* Any passage may turn out to be the last, until a later one has text that stays. */
static uint32_t possible_open_bracket(const settling *w) {
    const spans *passages = &w->reply->unit[UNIT_PASSAGE];
    uint32_t open = NONE, end = w->settled_text;
    for (uint32_t i = starting_before(passages, end); i--;) {
        span passage = {passages->at[i].start, MIN(passages->at[i].end, end), 0};
        open = MIN(open, open_bracket_in(w->reply, passage));
        if (passage.start <= w->settled_layout && (has_words(w->reply, passage.start, passage.end) || shows_text(w->reply, passage.start, end))) break;
    }
    return open;
}

/* A blank line that lies in unsettled markup may yet be part of a block or a fence. */
static bool in_paragraph(const settling *w) {
    const spans *paragraphs = &w->reply->unit[UNIT_PARAGRAPH];
    uint32_t count = starting_before(paragraphs, w->settled_text);
    return count && first_start_from(&w->reply->unit[UNIT_BLANK_LINE], paragraphs->at[count - 1].end) >= w->settled_text;
}

static horizon unit_horizon(settling *w, uint32_t unit) {
    const spans *list = unit_spans(w->reply, unit);
    w->units |= 1ull << unit;
    uint32_t text = w->settled_text, cover = w->settled_layout, line = last_line_start(w);
    /* Markup that opens inside a quote or a link may yet swallow its end. */
    const span *cut = span_around(unit == UNIT_QUOTE || unit == UNIT_LINK || unit == UNIT_IMAGE ? list : &w->reply->unit[UNIT_BRACKET], text);
    if (!cut) cut = span_around(&w->reply->unit[UNIT_LINK], text);
    uint32_t uncut = cut ? cut->start : text;
    switch (unit) {
    case UNIT_REPLY: return (horizon){text, 0};
    case UNIT_SENTENCE:
    case UNIT_QUESTION:
    case UNIT_STATEMENT:
    case UNIT_WORD: return final_before(cover);
    case UNIT_BLANK_LINE: return final_before(possible_blank_line(w->reply, text));
    case UNIT_URL:
    case UNIT_THOUGHT:
    case UNIT_TOOL_CALL:
    case UNIT_BLOCK:
    case UNIT_BLOCK_BODY: return final_before(text);
    case UNIT_CODE: cover = text; break;
    case UNIT_LINE:
    case UNIT_BLOCKQUOTE: return (horizon){text, MIN(text, line)};
    case UNIT_SECTION: {
        uint32_t begun = starting_before(list, cover);
        if (!begun) return final_before(cover);
        bool may_grow = begun == list->count || open_span(w, list, cover) < cover;
        return (horizon){cover, may_grow ? list->at[begun - 1].start : cover};
    }
    case UNIT_UNCLOSED:
        w->open_bracket = possible_open_bracket(w);
        if (w->reply->json.end == w->reply->end) uncut = MIN(uncut, w->reply->json.start); /* another object may follow */
        return final_before(MIN(MIN(w->open_bracket, uncut), first_start_from(list, 0)));
    case UNIT_QUOTE: return final_before(in_paragraph(w) ? MIN(uncut, w->reply->open_quote) : uncut);
    case UNIT_BOLD_LINE: {
        /* All that matters of a line is known once a word stands before any bold. */
        const span *last = span_around(&w->reply->unit[UNIT_LINE], text - 1);
        uint32_t start = last ? last->start : MIN(line, text), word = next_set(w->reply->map[MAP_WORDY], start, text);
        bool is_plain = word < cover && !memchr(w->reply->text + start, '*', word - start);
        return final_before(is_plain ? text : start);
    }
    case UNIT_ROW: cover = MIN(cover, possible_header(w)); break;
    case UNIT_LIST_ITEM: {
        uint32_t begun = starting_before(list, cover);
        bool may_grow = begun && first_start_from(&w->reply->unit[UNIT_PASSAGE], list->at[begun - 1].end) >= cover;
        return (horizon){cover, may_grow ? list->at[begun - 1].start : cover};
    }
    case UNIT_IMAGE:
    case UNIT_LINK: return final_before(MIN(MIN(uncut, w->reply->open_anchor), possible_reference(w->reply, unit)));
    case UNIT_BRACKET:
    case UNIT_CITATION:
    case UNIT_NUMBERED_CITATION:
    case UNIT_FACT_ID:
    case UNIT_UNKNOWN_ID: {
        uint32_t closed = MIN(uncut, possible_reference(w->reply, unit));
        return final_before(in_paragraph(w) ? MIN(closed, w->reply->open_bracket) : closed);
    }
    case UNIT_HEADING:
        if (line != NONE && is_emphasis(w->reply->text[line])) cover = MIN(cover, line);
        break;
    }
    return (horizon){cover, open_span(w, list, cover)};
}

/* Whether more text could still change if `s` is related to a span of the second operand. */
static bool relation_is_open(settling *w, const node_row *node, span s, horizon own, horizon other) {
    if (node->op == OP_IN || node->op == OP_AT_START) return s.start >= other.cover;
    if (node->op == OP_AFTER) return s.start > other.whole || (node->c && s.start >= w->settled_layout);
    if (s.start >= own.whole) return true;
    uint32_t next = s.end;
    while (next < w->reply->end && is_filler(w->reply, next)) next++;
    if (node->op == OP_AT_END) return next >= other.cover && s.start >= other.whole;
    if (!node->c) return next >= other.cover;
    const span *sentence = span_around(&w->reply->unit[UNIT_SENTENCE], s.start);
    return !sentence || sentence->end > MIN(other.cover, w->settled_layout);
}

static uint32_t derived_cover(settling *w, const node_row *node, horizon own) {
    const spans *from = select_node(w->rules, node->a);
    uint32_t count = starting_before(from, own.cover);
    switch (node->op) {
    case OP_RANK:
    case OP_MISORDERED: return own.cover;
    case OP_REPEATED:
    case OP_ON:
    case OP_MEMBER:
    case OP_KEYS:
    case OP_ITEMS: return own.whole;
    case OP_WHERE:
        for (uint32_t i = 0; i < count; i++) {
            bounds met = bounds_of(w, node->b, from->at[i], i + 1, own);
            if (met.low != met.high) return from->at[i].start;
        }
        return own.cover;
    }
    if (!count && node->op != OP_FIRST) return own.cover;
    horizon other = horizon_of(w, node->b);
    if (node->op == OP_FIRST) {
        const node_row *groups = &w->program.node[node->b];
        bool once = groups->op == OP_UNIT && groups->a == UNIT_REPLY;
        if (once && count && from->at[0].start < own.whole) return w->settled_text;
        return MIN(own.cover, first_start_from(from, other.cover));
    }
    if (node->op == OP_LAST) {
        if (!count) return own.cover;
        uint32_t last = from->at[count - 1].start;
        bool may_be_followed = last >= MIN(other.whole, own.cover) || own.cover < other.whole;
        return may_be_followed ? last : own.cover;
    }
    for (uint32_t i = 0; i < count; i++)
        if (relation_is_open(w, node, from->at[i], own, other)) return from->at[i].start;
    return own.cover;
}

/* Where matches that overlap are joined, one that reaches past `cover` may yet grow. */
static horizon before_joined(settling *w, uint32_t node, uint32_t cover) {
    const span *joined = span_around(select_node(w->rules, node), cover);
    return final_before(joined ? joined->start : cover);
}

uint32_t match_cover(settling *w, uint32_t matcher, uint32_t sight) {
    uint32_t cover = unfinished_match(w->matches, matcher, sight, w->settled_text);
    w->matchers |= MATCHER_BIT(matcher), w->frontier = MIN(w->frontier, cover);
    return cover;
}

/* All that is unsettled may turn out to be a block, unless it opens code or a link, which stay in sight. */
static uint32_t trailing_cover(settling *w, uint32_t matcher) {
    uint8_t next = peek(w->reply, w->settled_text);
    uint32_t end = w->settled_text + (next == '`' || next == '[');
    uint32_t cover = MIN(unfinished_match(w->matches, matcher, SIGHT_PROSE, end), w->settled_text);
    span found;
    spans last = {&found, 0, 1};
    while (end && is_filler(w->reply, end - 1)) end--;
    select_trailing(w->matches, matcher, end, &last);
    cover = MIN(cover, first_start_from(&last, 0));
    w->frontier = MIN(w->frontier, cover);
    return cover;
}

/* Given values are not scanned for, so only a look can find them. */
static uint32_t values_cover(settling *w, const node_row *node) {
    w->frontier = 0;
    return unfinished_values(w->matches, node, w->settled_text);
}

static horizon compute(settling *w, uint32_t index) {
    const node_row *node = &w->program.node[index];
    switch (node->op) {
    case OP_UNIT: return unit_horizon(w, node->a);
    case OP_SECTION: return unit_horizon(w, UNIT_SECTION);
    case OP_BLOCK: return unit_horizon(w, UNIT_BLOCK);
    case OP_TOOL: return unit_horizon(w, UNIT_TOOL_CALL);
    case OP_GIVEN: return final_before(values_cover(w, node));
    case OP_COPY: return before_joined(w, index, values_cover(w, node));
    case OP_SHARE: return (horizon){0, 0};
    case OP_MATCH:
    case OP_TRAILING: {
        uint32_t cover = node->op == OP_MATCH ? match_cover(w, node->a, node->b) : trailing_cover(w, node->a);
        return w->program.matcher[node->a].checksum ? before_joined(w, index, cover) : final_before(cover);
    }
    case OP_UNION: {
        horizon a = horizon_of(w, node->a), b = horizon_of(w, node->b);
        return (horizon){MIN(a.cover, b.cover), MIN(a.whole, b.whole)};
    }
    }
    horizon own = horizon_of(w, node->a);
    uint32_t cover = derived_cover(w, node, own);
    return (horizon){cover, MIN(cover, first_start_from(select_node(w->rules, index), own.whole))};
}

horizon horizon_of(settling *w, uint32_t node) {
    if (w->horizons.at[node].cover == NONE) w->horizons.at[node] = compute(w, node);
    return w->horizons.at[node];
}
