/* Keep the spans of one list that stand in some relation to a span of another. */
#include "evaluate.h"

#define NO_REACH 0

/* Remembers the last gap that it crossed, since many spans may ask about the same long one. */
typedef struct { uint32_t from, to; } gap;

static uint32_t skip_forward(const reader *w, gap *last, uint32_t from, bool over_quotes) {
    if (from >= last->from && from < last->to) return last->to;
    uint32_t at = from, end = from > w->calls_start ? w->size : w->end;
    while (at < end && (is_filler(w, at) || (over_quotes && bit_at(w->map[MAP_QUOTE], at)))) at++;
    *last = (gap){from, at};
    return at;
}

/* Whether `earlier` is within `reach` words of `later`, or touches it if there is no reach. */
static bool near(const reader *w, gap *last, span earlier, span later, uint32_t reach) {
    if (reach == NO_REACH) return skip_forward(w, last, earlier.end, false) >= later.start;
    const span *sentence = span_around(&w->unit[UNIT_SENTENCE], later.start);
    return sentence && earlier.end > sentence->start && words_between(w, earlier.end, later.start) < reach;
}

void relate(reader *w, const node_row *node, const spans *left, const spans *right, spans *out) {
    const span *other = right->at;
    gap last = {0, 0};
    uint32_t next = 0; /* the first of `right` that the current span has not left behind */
    for (uint32_t i = 0; i < left->count; i++) {
        span s = left->at[i];
        bool related;
        if (node->op == OP_BEFORE) {
            while (next < right->count && other[next].start < s.end) next++;
            related = next < right->count && near(w, &last, s, other[next], node->c);
        } else {
            while (next < right->count && other[next].end <= s.start) next++;
            related = next < right->count && other[next].start <= s.start;
        }
        if (node->op == OP_AFTER) {
            related = next && near(w, &last, other[next - 1], s, node->c);
        } else if (related && node->op == OP_AT_START) {
            related = skip_forward(w, &last, other[next].start, true) >= s.start;
        } else if (related && node->op == OP_AT_END) {
            related = skip_forward(w, &last, s.end, false) >= MIN(other[next].end, s.start > w->calls_start ? w->size : w->end);
        }
        if (related != (bool)node->negate) PUSH(w, *out, s);
    }
}
