/* For a reply that is still arriving: how far each node's spans are final.
 * Each operation's horizon follows from those of its operands. */
#include "stream.h"

static horizon final_before(uint32_t at) { return (horizon){at, at}; }

static bool is_last_open(const settling *w, const spans *list) {
    const spans *blanks = &w->reply->unit[UNIT_BLANK_LINE];
    return list->count && !(blanks->count && LAST(*blanks).start >= LAST(*list).end);
}

static uint32_t last_line_start(const settling *w) {
    const spans *lines = &w->reply->unit[UNIT_LINE];
    if (!lines->count || next_set(w->reply->map[MAP_NEWLINE], LAST(*lines).end, w->reply->end) < w->reply->end) return NONE;
    return LAST(*lines).start;
}

/* Before this, more text cannot change what is prose, or where a word ends. */
static uint32_t settled_text(const settling *w) {
    uint32_t at = w->reply->end;
    while (at && !is_space(w->reply->text[at - 1])) {
        character c = decode_before(w->reply->text, at);
        if (at < w->reply->end && is_unspaced(c.code)) break;
        at -= c.size;
    }
    const span *block = span_around(&w->reply->unit[UNIT_BLOCK], at);
    return MIN(block ? block->start : at, w->reply->unsettled);
}

/* The start of the line that more text could make the header of a table; else NONE. */
static uint32_t possible_header(const settling *w) {
    const reader *r = w->reply;
    const spans *lines = &r->unit[UNIT_LINE];
    if (!is_last_open(w, &r->unit[UNIT_PARAGRAPH])) return NONE;
    span last = LAST(*lines);
    bool may_delimit = lines->count > 1 && last_line_start(w) != NONE && !has_words(r, last.start, last.end);
    if (may_delimit) last = lines->at[lines->count - 2];
    return span_around(&r->tables, last.start - 1) ? NONE : last.start;
}

/* Before this, sentences, headers and markers are final. */
static uint32_t settled_layout(settling *w, uint32_t text) {
    const spans *sentences = &w->reply->unit[UNIT_SENTENCE], *blanks = &w->reply->unit[UNIT_BLANK_LINE];
    const spans *headings = &w->reply->unit[UNIT_HEADING];
    uint32_t line = last_line_start(w), blank = starting_before(blanks, text);
    uint32_t floor = blank ? MIN(blanks->at[blank - 1].end, text) : 0;
    if (headings->count && line != NONE && LAST(*headings).end > line) text = MIN(text, line);
    /* A table's header would end the passage above it. */
    uint32_t header = possible_header(w);
    const span *above = header == NONE ? NULL : span_around(&w->reply->unit[UNIT_PASSAGE], header);
    if ((w->awaits_table = above && above->start < header)) text = MIN(text, header);
    for (uint32_t i = starting_before(sentences, text); i-- && sentences->at[i].start >= floor;) {
        /* Until it has a word beyond any citation, it may yet join the sentence before. */
        uint32_t at = skip_lead(w->reply, sentences->at[i].start);
        if (peek(w->reply, at) == '[' && !on(w->reply, MAP_GLUE, at)) at = next_set(w->reply->map[MAP_BRACKET], at + 1, text);
        at = next_set(w->reply->map[MAP_WORDY], at, text);
        if (next_set(w->reply->map[MAP_SPACE], at, text) < text || (at < text && w->reply->text[at] >= 0x80)) {
            /* The number before a first sentence may yet be that of a header. */
            const span *passage = span_around(&w->reply->unit[UNIT_PASSAGE], at);
            return passage && !has_words(w->reply, passage->start, sentences->at[i].start) ? passage->start : sentences->at[i].start;
        }
    }
    return floor;
}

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

static horizon unit_horizon(settling *w, uint32_t unit) {
    const spans *list = unit_spans(w->reply, unit);
    w->units |= 1ull << unit;
    uint32_t text = w->settled_text, cover = w->settled_layout, line = last_line_start(w);
    /* Markup that opens inside a quote or a link may yet swallow its end. */
    const span *cut = span_around(unit == UNIT_QUOTE || unit == UNIT_LINK || unit == UNIT_IMAGE ? list : &w->reply->unit[UNIT_BRACKET], text);
    if (!cut) cut = span_around(&w->reply->unit[UNIT_LINK], text);
    uint32_t uncut = cut ? cut->start : text;
    bool in_paragraph = is_last_open(w, &w->reply->unit[UNIT_PARAGRAPH]);
    switch (unit) {
    case UNIT_REPLY: return (horizon){text, 0};
    case UNIT_SENTENCE:
    case UNIT_QUESTION:
    case UNIT_STATEMENT:
    case UNIT_WORD: return final_before(cover);
    case UNIT_URL:
    case UNIT_BLANK_LINE:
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
    case UNIT_UNCLOSED: { /* the passage that is still unsettled may turn out to be the last */
        const spans *passages = &w->reply->unit[UNIT_PASSAGE];
        uint32_t begun = MAX(starting_before(passages, cover + 1), 1);
        if (passages->count) w->open_bracket = open_bracket_in(w->reply, (span){passages->at[begun - 1].start, text, 0});
        return final_before(MIN(MIN(w->open_bracket, uncut), first_start_from(list, 0)));
    }
    case UNIT_QUOTE: return final_before(in_paragraph ? MIN(uncut, w->reply->open_quote) : uncut);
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
        return final_before(in_paragraph ? MIN(closed, w->reply->open_bracket) : closed);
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
