/* From the scan's raw reports to each matcher's leftmost-longest spans. */
#include "match.h"

#define LONGEST_TRAILER 8

/* Reports come nearly in order, so an insertion moves few spans. */
static void insert(matching *w, uint32_t matcher, span added) {
    spans *list = &w->hits[matcher];
    w->live |= MATCHER_BIT(matcher);
    PUSH(w, *list, added);
    span *at = &LAST(*list);
    for (; at > list->at && (at[-1].start > added.start || (at[-1].start == added.start && at[-1].end < added.end)); at--)
        at[0] = at[-1];
    *at = added;
}

/* An end too many is harmless, since the automaton decides. */
static void add_end(matching *w, uint32_t matcher, uint32_t at) {
    if (at == w->reply->size || !is_continuation(w->reply->text[at])) insert(w, matcher, (span){at, at, 0});
}

/* Merge a list's first `count` spans with the rest. Each part is sorted. */
static void merge(matching *w, spans *list, uint32_t count) {
    uint32_t added = list->count - count;
    RESERVE(w, *list, (size_t)list->count + added);
    const span *later = memcpy(list->at + list->count, list->at + count, added * sizeof(span));
    for (span *to = list->at + list->count; added;) *--to = count && by_place(&list->at[count - 1], &later[added - 1]) > 0 ? list->at[--count] : later[--added];
}

/* Add matches in the bare form. Outside a mask, only those count that were disguised. */
static void add_bare(matching *w, spans *list, const spans *found, bool if_disguised) {
    const reader *bare = w->bare->reply;
    uint32_t count = list->count;
    for (uint32_t i = 0, twin = 0; i < found->count; i++) {
        span s = {input_offset(bare, found->at[i].start, false), input_offset(bare, found->at[i].end, true), found->at[i].tag};
        while (twin < count && list->at[twin].start < s.start) twin++;
        if (twin < count && !memcmp(&list->at[twin], &s, sizeof s)) continue;
        /* An escaped line break just before a term hides its edge. */
        uint32_t from = s.start - 2 * (peek(w->reply, s.start - 2) == '\\');
        if (s.start < s.end && (!if_disguised || next_set(w->reply->map[MAP_DISGUISE], from, s.end) < s.end)) PUSH(w, *list, s);
    }
    if (count && list->count > count) merge(w, list, count);
}

static inline void place_report(matching *w, stipule_match match, bool is_word) {
    const program *p = &w->program;
    if (match.signal >= p->signal_count || !match.end || match.end > w->reply->size) return;
    const signal_row *signal = &p->signal[match.signal];
    /* With slack, the expression also takes the byte after the match, if there is one. */
    if (signal->is_pattern) {
        if (signal->slack) add_end(w, signal->first, match.end - 1);
        if (!signal->slack || match.end >= w->reply->end) add_end(w, signal->first, match.end);
        return;
    }
    for (const term_row *term = p->term + signal->first; term < p->term + signal->first + signal->count; term++) {
        span found;
        if (match_term(w->reply, term, match.end, is_word && !term->exact ? signal->word : 0, &found)) insert(w, term->owner, found);
    }
}

static void place_matches(matching *w) {
    const program *p = &w->program;
    w->placed = true;
    for (; w->live; w->live &= w->live - 1)
        for (uint32_t i = (uint32_t)__builtin_ctzll(w->live); i < p->matcher_count; i += 63) w->hits[i].count = 0;
    for (size_t scanned = 0, word = 0; scanned < w->reported.count || word < w->found_words.count;) {
        bool word_is_next = scanned == w->reported.count || (word < w->found_words.count && w->found_words.at[word].end <= w->reported.at[scanned].end);
        place_report(w, word_is_next ? w->found_words.at[word++] : w->reported.at[scanned++], word_is_next);
    }
    for (uint32_t i = 0; w->scanned_attached && i < p->matcher_count; i++)
        if (p->matcher[i].is_pattern) add_end(w, i, w->reply->end);
    if (!w->bare || !has_reports(w->bare)) return;
    w->live |= live_matchers(w->bare) & ~ALWAYS_LIVE;
    for (uint32_t i = 0; i < p->matcher_count; i++)
        if (!p->matcher[i].is_pattern) add_bare(w, &w->hits[i], matcher_hits(w->bare, i), true);
}

const spans *matcher_hits(matching *w, uint32_t matcher) {
    if (!w->placed) place_matches(w);
    return &w->hits[matcher];
}

uint64_t live_matchers(matching *w) {
    if (!w->placed) place_matches(w);
    return w->live | (w->is_flooded ? w->spellable : 0) | ALWAYS_LIVE;
}

/* A pattern that starts where a URL does is about that URL. */
static bool pattern_counts(const matching *w, span s) {
    if (!bit_at(w->reply->map[MAP_HIDDEN], s.start)) return true;
    const span *url = span_around(&w->reply->unit[UNIT_URL], s.start);
    return url && url->start == s.start;
}

static bool may_match(matching *w, uint32_t matcher) {
    const matcher_row *row = &w->program.matcher[matcher];
    return w->is_flooded && row->is_pattern ? w->spellable & MATCHER_BIT(matcher) && can_spell(w, row->entry) : matcher_hits(w, matcher)->count;
}

bool has_match_after(matching *w, uint64_t matchers, uint32_t at) {
    if (!w->placed) place_matches(w);
    for (uint64_t left = w->live & matchers; left; left &= left - 1)
        for (uint32_t i = (uint32_t)__builtin_ctzll(left); i < w->program.matcher_count; i += 63)
            if (w->hits[i].count && LAST(w->hits[i]).end > at) return true;
    return (w->is_flooded && any_ends_after(w, matchers, at)) || (w->bare && has_match_after(w->bare, matchers, view_offset(w->bare->reply, at)));
}

/* Every match of a matcher, in `candidates`. They may overlap. */
static const spans *all_matches(matching *w, uint32_t matcher) {
    const spans *hits = matcher_hits(w, matcher);
    w->candidates.count = 0;
    if (!w->program.matcher[matcher].is_pattern)
        for (uint32_t i = 0; i < hits->count; i++) PUSH(w, w->candidates, hits->at[i]);
    else if (may_match(w, matcher)) match_pattern(w, matcher, w->is_flooded ? NULL : hits, &w->candidates);
    return &w->candidates;
}

static bool is_in_sight(const matching *w, span s, uint32_t sight, bool is_pattern) {
    if (sight >= SIGHT_ANYWHERE) return true;
    if (sight == SIGHT_PROSE && s.start >= w->reply->calls_start) return false;
    return is_pattern ? pattern_counts(w, s) : !bit_at(w->reply->map[MAP_HIDDEN], s.start);
}

static void keep_leftmost(matching *w, const spans *found, uint32_t sight, bool is_pattern, spans *out) {
    for (uint32_t i = 0, reached = 0; i < found->count; i++) {
        span s = found->at[i];
        if (s.start < reached || !is_in_sight(w, s, sight, is_pattern)) continue;
        PUSH(w, *out, s);
        reached = s.end;
    }
}

void select_matches(matching *w, uint32_t matcher, uint32_t sight, spans *out) {
    bool sees_bare = w->bare && sight == SIGHT_THROUGH_MARKS && may_match(w->bare, matcher);
    if (!sees_bare && !may_match(w, matcher)) return;
    const spans *found = all_matches(w, matcher);
    if (sees_bare) add_bare(w, &w->candidates, all_matches(w->bare, matcher), false);
    keep_leftmost(w, found, sight, w->program.matcher[matcher].is_pattern, out);
}

/* Search one form of the reply up to `end`, for a set's values or for copies of them. */
static uint32_t search_form(matching *w, matching *form, const node_row *node, uint32_t end) {
    const spans *blocks = &w->reply->unit[UNIT_BLOCK];
    if (node->op == OP_GIVEN) return find_values(form, &w->sets[node->a], end);
    w->unseen.count = 0;
    for (uint32_t i = 0; node->b < SIGHT_ANYWHERE && i < blocks->count; i++) {
        span s = blocks->at[i];
        if (form != w) s = (span){view_offset(form->reply, s.start), view_offset(form->reply, s.end), 0};
        PUSH(w, w->unseen, s);
    }
    return find_copies(form, &w->sets[node->a], end, &w->unseen);
}

/* Leave the matches of both forms in `candidates`. Returns where one may still be under way. */
uint32_t unfinished_values(matching *w, const node_row *node, uint32_t end) {
    /* The bare form has all the words that a reader sees. */
    bool needs_view = !w->bare || node->op == OP_GIVEN || node->b >= SIGHT_ANYWHERE;
    w->candidates.count = 0;
    uint32_t open = needs_view ? search_form(w, w, node, end) : end;
    if (!w->bare) return open;
    uint32_t bare_end = view_offset(w->bare->reply, end), bare_open = search_form(w, w->bare, node, bare_end);
    add_bare(w, &w->candidates, &w->bare->candidates, false);
    return bare_open < bare_end ? MIN(open, input_offset(w->bare->reply, bare_open, false)) : open;
}

void select_values(matching *w, const node_row *node, spans *out) {
    unfinished_values(w, node, node->b == SIGHT_PROSE ? w->reply->end : w->reply->size);
    if (node->op == OP_GIVEN) keep_leftmost(w, &w->candidates, node->b, false, out);
    else for (uint32_t i = 0; i < w->candidates.count; i++) join_run(w, out, w->candidates.at[i]);
}

/* The match that ends the visible text. Only that end is tried, so no scan is needed. */
void select_trailing(matching *w, uint32_t matcher, uint32_t visible_end, spans *out) {
    span at[LONGEST_TRAILER + 1];
    spans ends = {at, 0, LONGEST_TRAILER + 1};
    for (uint32_t end = visible_end; end <= w->reply->end && ends.count <= LONGEST_TRAILER; end++)
        at[ends.count++] = (span){end, end, 0};
    match_pattern(w, matcher, &ends, &w->candidates);
    for (uint32_t i = 0; i < w->candidates.count && !out->count; i++)
        if (pattern_counts(w, w->candidates.at[i])) PUSH(w, *out, w->candidates.at[i]);
}

void release_matching(matching *w) {
    RELEASE(w->candidates), RELEASE(w->team_ends), RELEASE(w->triples), RELEASE(w->open_terms), RELEASE(w->term_chains);
    RELEASE(w->reported), RELEASE(w->found_words), RELEASE(w->letters), RELEASE(w->unseen), RELEASE(w->unchecked), RELEASE(w->stack), RELEASE(w->visited.marks);
    for (uint32_t i = 0; w->hits && i < w->program.matcher_count; i++) RELEASE(w->hits[i]);
}
