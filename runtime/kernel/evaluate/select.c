/* Compute the spans of a node, once for each reply, and only if a rule needs them. */
#include "evaluate.h"

static void select_tagged(evaluation *w, const spans *all, uint32_t tag, spans *out) {
    for (uint32_t i = 0; i < all->count; i++)
        if (all->at[i].tag == tag) PUSH(w, *out, all->at[i]);
}

static void select_union(evaluation *w, const spans *a, const spans *b, spans *out) {
    for (uint32_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a = j == b->count ||
                      (i < a->count && (a->at[i].start < b->at[j].start ||
                                        (a->at[i].start == b->at[j].start && a->at[i].end >= b->at[j].end)));
        span s = from_a ? a->at[i++] : b->at[j++];
        if (!out->count || LAST(*out).end <= s.start) PUSH(w, *out, s);
    }
}

static void select_ends(evaluation *w, const spans *list, const spans *groups, bool last, spans *out) {
    for (uint32_t i = 0; i < groups->count; i++) {
        uint32_t first = starting_before(list, groups->at[i].start);
        uint32_t after = starting_before(list, groups->at[i].end);
        if (first < after) PUSH(w, *out, list->at[last ? after - 1 : first]);
    }
}

/* The first offset with at least `parts / whole` of the visible characters before it. */
static uint32_t share_edge(evaluation *w, uint32_t parts, uint32_t whole) {
    uint64_t wanted = (uint64_t)characters_before(w->reply, w->reply->visible_end) * parts;
    uint32_t low = 0, high = w->reply->visible_end;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if ((uint64_t)characters_before(w->reply, middle) * whole < wanted) low = middle + 1;
        else high = middle;
    }
    while (low < w->reply->visible_end && is_continuation(w->reply->text[low])) low++;
    return low;
}

/* What `repeated` compares: a member's key, or else the text in folded case. */
static void identity(evaluation *w, span s, bytes *out) {
    json_key(w, s, out);
    for (uint32_t at = s.start; s.tag != TAG_MEMBER && at < s.end;) {
        character c = decode(w->reply->text, at, s.end);
        append_character(w->out_of_memory, out, fold(c.code));
        at += c.size;
    }
}

static uint32_t hash_of(const evaluation *w, const bytes *text) {
    uint64_t hash = (uintptr_t)w; /* a seed that the text's author cannot know */
    for (uint32_t i = 0; i < text->count; i++) {
        hash = (hash ^ (uint8_t)text->at[i]) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 32;
    }
    return (uint32_t)hash;
}

static void select_repeated(evaluation *w, const spans *list, spans *out) {
    spans *table = &w->candidates; /* start: the index of a span, plus one; end: its hash */
    uint32_t size = 4;
    while (size < list->count * 2) size *= 2;
    RESERVE(w, *table, size);
    memset(table->at, 0, size * sizeof(span));
    for (uint32_t i = 0; i < list->count; i++) {
        identity(w, list->at[i], &w->key);
        uint32_t hash = hash_of(w, &w->key), slot = hash & (size - 1);
        for (; table->at[slot].start; slot = (slot + 1) & (size - 1)) {
            if (table->at[slot].end != hash) continue;
            identity(w, list->at[table->at[slot].start - 1], &w->other_key);
            if (w->key.count != w->other_key.count) continue;
            if (!w->key.count || !memcmp(w->key.at, w->other_key.at, w->key.count)) break;
        }
        if (table->at[slot].start) PUSH(w, *out, list->at[i]);
        else table->at[slot] = (span){i + 1, hash, 0};
    }
}

static void select_members(evaluation *w, const spans *objects, uint32_t name, spans *out) {
    for (uint32_t i = 0; i < objects->count; i++) {
        w->candidates.count = 0;
        json_children(w, objects->at[i], JSON_OBJECT, &w->candidates);
        for (uint32_t k = 0; k < w->candidates.count; k++) {
            json_key(w, w->candidates.at[k], &w->key);
            if (!json_key_is(w, &w->key, name)) continue;
            span value = json_member_value(w, w->candidates.at[k]);
            PUSH(w, *out, value);
        }
    }
}

/* The operations that narrow or descend into their first operand, which is not empty here. */
static void derive(evaluation *w, const node_row *node, const spans *from, spans *out) {
    switch (node->op) {
    case OP_WHERE:
        for (uint32_t i = 0; i < from->count; i++)
            if (evaluate(w, node->b, from->at[i], i + 1)) PUSH(w, *out, from->at[i]);
        break;
    case OP_FIRST:
    case OP_LAST: select_ends(w, from, select_node(w, node->b), node->op == OP_LAST, out); break;
    case OP_REPEATED: select_repeated(w, from, out); break;
    case OP_RANK:
        for (uint32_t i = 0; i < from->count; i++) add_span(w, out, from->at[i].start, from->at[i].end, node->b);
        break;
    case OP_MISORDERED:
        for (uint32_t i = 1, highest = from->at[0].tag; i < from->count; i++) {
            if (from->at[i].tag <= highest) PUSH(w, *out, from->at[i]);
            highest = MAX(highest, from->at[i].tag);
        }
        break;
    case OP_ON:
        for (uint32_t i = 0; i < from->count; i++)
            if (is_on(w, &w->matches->sets[node->b], from->at[i]) != (bool)node->negate) PUSH(w, *out, from->at[i]);
        break;
    case OP_MEMBER: select_members(w, from, node->b, out); break;
    case OP_KEYS:
    case OP_ITEMS:
        for (uint32_t i = 0; i < from->count; i++)
            json_children(w, from->at[i], node->op == OP_KEYS ? JSON_OBJECT : JSON_LIST, out);
        break;
    default: relate(w->reply, node, from, select_node(w, node->b), out);
    }
}

/* The reader's lists take in the tool calls, and leave out the URLs of code and blocks. */
static void select_unit(evaluation *w, uint32_t unit, uint32_t sight, spans *out) {
    reader *r = w->reply;
    const spans *all = unit_spans(r, unit);
    uint32_t count = sight || unit == UNIT_TOOL_CALL || unit == UNIT_REPLY ? all->count : starting_before(all, r->calls_start);
    for (uint32_t i = 0; i < count; i++) PUSH(w, *out, all->at[i]);
    if (unit != UNIT_URL || sight < SIGHT_ANYWHERE) return;
    const spans *holders[] = {&r->unit[UNIT_CODE], &r->unit[UNIT_BLOCK_BODY]};
    for (int k = 0; k < 2; k++)
        for (uint32_t i = 0; i < holders[k]->count; i++) find_hidden_urls(r, holders[k]->at[i], out);
    if (out->count > count) sort_spans(out);
}

static bool needs_both(const node_row *node) {
    return node->op == OP_AND || node->op == OP_WHERE || node->op == OP_FIRST || (node->op >= OP_IN && node->op <= OP_AT_END && !node->negate);
}

void find_guards(evaluation *w) {
    uint64_t *guards = w->guards;
    for (uint32_t i = 0; i < w->program.node_count; i++) {
        const node_row *node = &w->program.node[i];
        bool needs_first = needs_both(node) || node->op == OP_HAS || (node->op < FIRST_VALUE_OP && OPERANDS[node->op][0] == 'S');
        if (node->op == OP_MATCH) guards[i] = MATCHER_BIT(node->a);
        else if (node->op == OP_UNION || node->op == OP_OR) guards[i] = guards[node->a] | guards[node->b];
        else guards[i] = !needs_first ? ALWAYS_LIVE : needs_both(node) && guards[node->a] & ALWAYS_LIVE ? guards[node->b] : guards[node->a];
    }
}

const spans *compute_node(evaluation *w, uint32_t index) {
    static const spans none;
    const node_row *node = &w->program.node[index];
    if (is_ruled_out(w, index)) return w->ready[index] = &none;
    if (node->op == OP_UNIT && !has_calls(w->reply) && (node->a != UNIT_URL || !node->b))
        return w->ready[index] = unit_spans(w->reply, node->a);
    spans *out = &w->results[index];
    w->ready[index] = out;
    out->count = 0;
    switch (node->op) {
    case OP_UNIT: select_unit(w, node->a, node->b, out); break;
    case OP_TOOL: select_tagged(w, &w->reply->unit[UNIT_TOOL_CALL], node->a, out); break;
    case OP_GIVEN:
    case OP_COPY: select_values(w->matches, node, out); break;
    case OP_SECTION: select_tagged(w, &w->reply->unit[UNIT_SECTION], node->a, out); break;
    case OP_BLOCK: select_tagged(w, &w->reply->unit[UNIT_BLOCK], node->a, out); break;
    case OP_MATCH: select_matches(w->matches, node->a, node->b, out); break;
    case OP_TRAILING: select_trailing(w->matches, node->a, w->reply->visible_end, out); break;
    case OP_UNION: select_union(w, select_node(w, node->a), select_node(w, node->b), out); break;
    case OP_SHARE: {
        uint32_t start = share_edge(w, node->a, node->c), end = share_edge(w, node->b, node->c);
        if (start < end) add_span(w, out, start, end, 0);
        break;
    }
    default: {
        if (needs_both(node) && is_ruled_out(w, node->b)) break;
        const spans *from = select_node(w, node->a);
        if (from->count) derive(w, node, from, out);
    }
    }
    return out;
}
