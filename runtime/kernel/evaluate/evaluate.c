/* Compute a node's value on one unit. A condition's value is 1 or 0. */
#include <math.h>

#include "evaluate.h"

/* The spans of a list that start in a unit are those from `first` up to `after`. */
typedef struct { const span *at; uint32_t first, after; } slice;

static slice within(evaluation *w, uint32_t node, span unit) {
    const spans *list = select_node(w, node);
    return (slice){list->at, starting_before(list, unit.start), starting_before(list, unit.end)};
}

/* The whole reply takes in its tool calls, but their words are not its own. */
static uint32_t own_end(const evaluation *w, span unit) {
    return unit.start <= w->reply->calls_start ? MIN(unit.end, w->reply->calls_start) : unit.end;
}

static uint32_t key_index(evaluation *w, const node_row *node, span member, uint32_t likely) {
    json_key(w, member, &w->key);
    if (likely < node->b && json_key_is(w, &w->key, node->a + likely)) return likely;
    for (uint32_t i = 0; i < node->b; i++)
        if (json_key_is(w, &w->key, node->a + i)) return i;
    return NONE;
}

/* Mark in `seen`, with the current clock, which of the node's names the unit has; count them. */
uint32_t mark_present(evaluation *w, const node_row *node, span unit) {
    const spans *found = &w->candidates;
    uint32_t present = 0, i = 0;
    if (node->op == OP_HAS_ALL) {
        found = matcher_hits(w->matches, node->c);
        i = starting_before(found, unit.start);
    } else {
        w->candidates.count = 0;
        json_children(w, unit, JSON_OBJECT, &w->candidates);
    }
    uint32_t stamp = next_stamp(w->out_of_memory, &w->seen, node->b);
    for (; i < found->count && found->at[i].start < own_end(w, unit); i++) {
        span s = found->at[i];
        uint32_t name = node->op == OP_HAS_KEYS ? key_index(w, node, s, i) : on(w->reply, MAP_HIDDEN, s.start) ? NONE : s.tag;
        if (name >= node->b || w->seen.marks.at[name] == stamp) continue;
        w->seen.marks.at[name] = stamp;
        present++;
    }
    return present;
}

static uint32_t characters_in(evaluation *w, span unit) {
    if (unit.tag >= TAG_MEMBER || unit.start > w->reply->calls_start) { /* where nothing is shown */
        uint32_t count = 0;
        for (uint32_t at = unit.start; at < unit.end; at++) count += !is_continuation(w->reply->text[at]);
        return count;
    }
    uint32_t start = unit.start, end = MAX(start, MIN(unit.end, w->reply->end));
    while (start < end && (is_space(w->reply->text[start]) || on(w->reply, MAP_MARKUP, start))) start++;
    while (start < end && (is_space(w->reply->text[end - 1]) || on(w->reply, MAP_MARKUP, end - 1))) end--;
    return characters_before(w->reply, end) - characters_before(w->reply, start);
}

static inline uint32_t words_in(const evaluation *w, span unit) {
    return is_counted(unit) ? unit.tag - TAG_COUNTED : words_between(w->reply, unit.start, own_end(w, unit));
}

/* These are most operands, and are worth no call. */
static inline __attribute__((always_inline)) double operand(evaluation *w, uint32_t index, span unit, uint32_t position) {
    const node_row *node = &w->program.node[index];
    if (node->op == OP_CONSTANT) return constant_of(node);
    if (node->op == OP_WORDS) return words_in(w, unit);
    return is_ruled_out(w, index) ? 0 : evaluate(w, index, unit, position);
}

double evaluate(evaluation *w, uint32_t index, span unit, uint32_t position) {
    const node_row *node = &w->program.node[index];
    slice s;
#define A operand(w, node->a, unit, position)
#define B operand(w, node->b, unit, position)
    switch (node->op) {
    case OP_CONSTANT: return constant_of(node);
    case OP_COUNT: return s = within(w, node->a, unit), s.after - s.first;
    case OP_HAS: {
        const spans *list = select_node(w, node->a);
        uint32_t first = starting_before(list, unit.start);
        return first < list->count && list->at[first].start < unit.end;
    }
    case OP_WORDS: return words_in(w, unit);
    case OP_CHARACTERS: return characters_in(w, unit);
    case OP_SUM: {
        double sum = 0;
        for (s = within(w, node->a, unit); s.first < s.after; s.first++)
            sum += evaluate(w, node->b, s.at[s.first], s.first + 1);
        return sum;
    }
    case OP_INDEX: return position;
    case OP_VALUE: return unit.tag >= TAG_MEMBER ? json_number(w, unit) : first_number(w, unit);
    case OP_ADD: return A + B;
    case OP_DIVIDE: {
        double divisor = B;
        return divisor ? A / divisor : 0;
    }
    case OP_LESS: return A < B;
    case OP_AT_MOST: return A <= B;
    case OP_EQUAL: return A == B;
    case OP_NOT: return !A;
    case OP_AND: return A && B;
    case OP_OR: return A || B;
    case OP_IS_IN: return span_around(select_node(w, node->a), unit.start) != NULL;
    case OP_STARTS:
        s = within(w, node->a, unit);
        return s.first < s.after && !has_words(w->reply, unit.start, s.at[s.first].start);
    case OP_ENDS:
        s = within(w, node->a, unit);
        return s.first < s.after && !has_words(w->reply, s.at[s.after - 1].end, unit.end);
    case OP_IS_JSON: {
        uint32_t kind = json_kind(w, unit);
        if (node->a == JSON_INTEGER) return kind == JSON_NUMBER && fmod(json_number(w, unit), 1) == 0;
        return node->a == JSON_JSON ? kind != JSON_INVALID : kind == node->a;
    }
    case OP_HAS_ALL:
    case OP_HAS_KEYS: return mark_present(w, node, unit) == node->b;
    case OP_NAMED: return unit.tag == TAG_MEMBER && key_index(w, node, unit, position - 1) != NONE;
    case OP_ONE_OF: return is_member(w, &w->matches->sets[node->a], unit);
    case OP_FITS: return !json_misfit(w, node->a, unit);
    case OP_LISTED: return is_listed(w, index, unit);
    default: return w->finish == node->a || (w->finish < 32 && node->b >> w->finish & 1);
    }
}
