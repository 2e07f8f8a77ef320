/* For a reply that is still arriving: what each error rule has decided, whatever comes next. */
#include <math.h>

#include "stream.h"

#define FEWEST_QUIET_BYTES 192 /* fewer are scanned again sooner than proved quiet */

static const bounds UNDECIDED = {0, 1};

static bounds exactly(double value) { return (bounds){value, value}; }
static bounds decided(bool always, bool never) { return always ? exactly(1) : never ? exactly(0) : UNDECIDED; }

/* The least and the most that a node's value can come to. `own` is the horizon of the unit's list. */
bounds bounds_of(settling *w, uint32_t index, span unit, uint32_t position, horizon own) {
    const node_row *node = &w->program.node[index];
    if (node->op == OP_CONSTANT) return exactly(constant_of(node));
    bool closed = unit.start < own.whole;
    uint32_t known = closed ? unit.end : MIN(unit.end, own.cover);
    bounds a = UNDECIDED, b = UNDECIDED;
    if (OPERANDS[node->op][0] == 'V') a = bounds_of(w, node->a, unit, position, own);
    if ((node->op == OP_AND && !a.high) || (node->op == OP_OR && a.low)) return a;
    if (OPERANDS[node->op][0] == 'V' && OPERANDS[node->op][1]) b = bounds_of(w, node->b, unit, position, own);
#define NOW exactly(evaluate(w->rules, index, unit, position))
    switch (node->op) {
    case OP_INDEX: return NOW;
    case OP_FINISH: return UNDECIDED;
    case OP_NOT: return (bounds){1 - a.high, 1 - a.low};
    case OP_AND: return (bounds){MIN(a.low, b.low), MIN(a.high, b.high)};
    case OP_OR: return (bounds){MAX(a.low, b.low), MAX(a.high, b.high)};
    case OP_ADD: return (bounds){a.low + b.low, a.high + b.high};
    case OP_LESS: return decided(a.high < b.low, !(a.low < b.high));
    case OP_AT_MOST: return decided(a.high <= b.low, !(a.low <= b.high));
    case OP_EQUAL: return decided(a.low == b.high && a.high == b.low, !(a.low <= b.high && b.low <= a.high));
    case OP_DIVIDE: return a.low == a.high && b.low == b.high ? NOW : (bounds){0, INFINITY};
    case OP_IS_IN: return unit.start < horizon_of(w, node->a).cover ? NOW : UNDECIDED;
    case OP_HAS:
    case OP_COUNT: {
        uint32_t cover = horizon_of(w, node->a).cover;
        if (closed && unit.end <= cover) return NOW;
        double least = evaluate(w->rules, index, (span){unit.start, MAX(unit.start, MIN(known, cover)), unit.tag}, position);
        return (bounds){least, node->op == OP_HAS ? 1 : INFINITY};
    }
    case OP_WORDS:
    case OP_CHARACTERS:
        if (closed && (unit.end <= w->settled_layout || (node->op == OP_WORDS && is_counted(unit)))) return NOW;
        unit.end = MAX(unit.start, MIN(known, w->settled_layout));
        return (bounds){evaluate(w->rules, index, unit, position), INFINITY};
    case OP_SUM: {
        bool final = closed && unit.end <= MIN(horizon_of(w, node->a).whole, w->settled_layout);
        return final ? NOW : (bounds){0, INFINITY};
    }
    case OP_STARTS:
    case OP_ENDS: return closed && unit.end <= MIN(horizon_of(w, node->a).whole, w->settled_layout) ? NOW : UNDECIDED;
    case OP_HAS_ALL: return closed && unit.end <= match_cover(w, node->c, SIGHT_PROSE) ? NOW : UNDECIDED;
    case OP_LISTED: {
        const spans *entries = select_node(w->rules, node->a);
        bool stay = entries->count && LAST(*entries).start < horizon_of(w, node->a).cover;
        return decided(closed && stay && evaluate(w->rules, index, unit, position), false);
    }
    case OP_VALUE: return closed ? NOW : (bounds){-INFINITY, INFINITY};
    default: return closed ? NOW : UNDECIDED;
    }
}

/* A condition on the whole reply holds nothing back, except matches that are still arriving. */
static uint32_t arriving_matches(settling *w, uint32_t index) {
    const node_row *node = &w->program.node[index];
    if (node->op < FIRST_VALUE_OP) return horizon_of(w, index).cover;
    uint32_t hold = NONE;
    for (uint32_t k = 0; k < 2 && OPERANDS[node->op][k]; k++) {
        if (OPERANDS[node->op][k] != 'S' && OPERANDS[node->op][k] != 'V') continue;
        uint32_t inner = arriving_matches(w, k ? node->b : node->a);
        hold = MIN(hold, inner);
    }
    return hold;
}

/* Such a check, as in `forbid words > 100`, holds each of its units until that has ended. */
static bool is_upper_limit(const settling *w, const check_row *check) {
    const node_row *nodes = w->program.node, *test = &nodes[check->test];
    if (check->filter != NONE || (test->op != OP_LESS && test->op != OP_AT_MOST)) return false;
    return nodes[test->a].op == OP_CONSTANT && (nodes[test->b].op == OP_WORDS || nodes[test->b].op == OP_CHARACTERS);
}

/* Lower `hold` to the first place that the check may yet fault. Returns whether it surely has.
 * Where faults are `mended` in flight, one that is sure and whole holds nothing back. */
static bool settle_check(settling *w, const check_row *check, bool mended, uint32_t held, uint32_t *hold) {
    const node_row *each = &w->program.node[check->units];
    const spans *units = select_node(w->rules, check->units);
    horizon own = horizon_of(w, check->units);
    bool on_spans = w->program.node[check->test].op < FIRST_VALUE_OP, certain = false;
    bool whole = each->op == OP_UNIT && each->a == UNIT_REPLY;
    uint32_t at = own.cover, count = whole ? 1 : starting_before(units, own.cover);
    /* By the invariant, a unit that was released has no fault. */
    for (uint32_t i = MAX(starting_before(units, held), 1) - 1; i < count; i++) {
        span unit = units->at[i];
        bounds applies = check->filter == NONE ? exactly(1) : bounds_of(w, check->filter, unit, i + 1, own);
        if (!applies.high) continue;
        if (on_spans) {
            const spans *forbidden = select_node(w->rules, check->test);
            uint32_t cover = horizon_of(w, check->test).cover, first = starting_before(forbidden, unit.start);
            uint32_t found = first < forbidden->count && forbidden->at[first].start < unit.end ? forbidden->at[first].start : NONE;
            certain |= applies.low && found < MIN(cover, own.cover);
            if (cover < unit.end || unit.start >= own.whole) at = MIN(at, MAX(cover, unit.start));
            if (mended && applies.low) found = MAX(found, horizon_of(w, check->test).whole);
            at = MIN(at, found);
            continue;
        }
        bounds fires = bounds_of(w, check->test, unit, i + 1, own);
        certain |= applies.low && fires.low;
        if (!fires.high || (mended && applies.low && fires.low && unit.start < own.whole)) continue;
        uint32_t from = whole ? arriving_matches(w, check->test) : unit.start;
        if (whole && check->filter != NONE) {
            uint32_t filtered = arriving_matches(w, check->filter);
            from = MIN(from, filtered);
        }
        at = MIN(at, from);
    }
    w->limits_passages |= each->op == OP_UNIT && (each->a == UNIT_PASSAGE || each->a == UNIT_PARAGRAPH) && !mended && is_upper_limit(w, check);
    *hold = MIN(*hold, at);
    return certain;
}

/* A rule that an error quiets still means an error. One that a warning can quiet does not. */
static bool surely_counts(const settling *w, const rule_row *rule, const char *levels) {
    for (uint32_t i = 0; i < rule->quieter_count; i++)
        if (levels[w->program.quieter[rule->quieters + i].rule] == LEVEL_WARNING) return false;
    return true;
}

/* Most replies have no match, and then the next look need scan only from where one may yet begin. */
static uint32_t quiet_until(settling *w) {
    const program *p = &w->program;
    uint32_t known = w->matches->scanned_from, quiet = w->settled_text;
    if (quiet < known + FEWEST_QUIET_BYTES || w->rules->live != ALWAYS_LIVE || w->reply->json.end) return known;
    for (const node_row *node = p->node; node < p->node + p->node_count; node++) {
        if (node->op != OP_MATCH && node->op != OP_HAS_ALL) continue;
        uint32_t start = unfinished_match(w->matches, node->op == OP_MATCH ? node->a : node->c, SIGHT_THROUGH_MARKS, w->settled_text);
        quiet = MIN(quiet, start);
    }
    return MAX(quiet, known);
}

stipule_settled settle(settling *w, const char *levels, uint32_t held) {
    const program *p = &w->program;
    begin_horizons(w);
    uint32_t hold = w->settled_text;
    bool blocked = false;
    for (uint32_t i = 0; i < p->rule_count; i++) {
        const rule_row *rule = &p->rule[i];
        bool is_error = levels[i] == LEVEL_ERROR, mended = levels[i] == LEVEL_IN_FLIGHT;
        for (uint32_t k = 0; (is_error || mended) && k < rule->check_count; k++) {
            bool certain = settle_check(w, &p->check[rule->checks + k], mended && !rule->quieter_count, held, &hold);
            blocked |= certain && is_error && surely_counts(w, rule, levels);
        }
    }
    stipule_watch watch = watch_after(w, hold);
    watch.quiet = input_offset(w->reply, quiet_until(w), true);
    watch.held = input_offset(w->reply, hold, true);
    while (watch.held < w->reply->input_end && is_continuation(w->reply->input[watch.held])) watch.held++;
    return (stipule_settled){(int32_t)outside_span(w->reply, (span){0, hold, 0}).end, blocked, w->reply->unit[UNIT_BLOCK].count > 0, watch};
}
