/* Turn the ends that the scan reported into exact spans.
 *
 * The pattern's reversed automaton runs leftward from those ends, all at once. Threads are kept in
 * order of falling end, and the first to reach a state keeps it, so the one that accepts at a
 * position has the longest match from there. Each byte is read once.
 */
#include "match.h"

static bool in_word(const matching *w, uint32_t at) {
    return at < w->reply->size && (w->reply->text[at] == '_' || bit_at(w->reply->map[MAP_LETTER], at));
}

static bool in_ascii_word(const matching *w, uint32_t at) { return in_word(w, at) && w->reply->text[at] < 0x80; }

static bool holds(const matching *w, uint32_t assertion, uint32_t at) {
    switch (assertion) {
    case ASSERT_TEXT_START: return !at;
    case ASSERT_TEXT_END: return at == w->reply->end;
    case ASSERT_LAST_LINE_END: return at == w->reply->end || (at + 1 == w->reply->end && w->reply->text[at] == '\n');
    case ASSERT_LINE_START: return !at || w->reply->text[at - 1] == '\n';
    case ASSERT_LINE_END: return at == w->reply->size || w->reply->text[at] == '\n';
    case ASSERT_ASCII_EDGE: return in_ascii_word(w, at - 1) != in_ascii_word(w, at);
    case ASSERT_NO_ASCII_EDGE: return in_ascii_word(w, at - 1) == in_ascii_word(w, at);
    default: return (in_word(w, at - 1) != in_word(w, at)) == (assertion == ASSERT_WORD_EDGE);
    }
}

static bool in_class(const program *p, const class_row *class, uint32_t code) {
    if (code < 0x80) {
        uint32_t bits;
        memcpy(&bits, (const char *)class + code / 32 * sizeof bits, sizeof bits);
        return bits >> code % 32 & 1;
    }
    const code_row *bounds = p->code + class->start;
    uint32_t low = 0, high = class->ranges;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (bounds[middle * 2 + 1].value < code) low = middle + 1;
        else high = middle;
    }
    return low < class->ranges && bounds[low * 2].value <= code;
}

/* One step leftward from `at`, over the character `code`, which is NONE at the start of a text. */
typedef struct { uint32_t at, code, stamp, survivors; } step;

/* Follow a thread to every state that takes the character, and note a match on the way. */
static inline void spread(matching *w, thread from, step *s, spans *found) {
    uint32_t *restrict stack = w->stack.at, *restrict marks = w->visited.marks.at, depth = 0;
    const uint32_t at = s->at, stamp = s->stamp;
    const state_row *restrict states = w->program.state;
    for (uint32_t index = from.state;; index = stack[--depth]) {
        while (marks[index] != stamp) {
            const state_row *state = &states[index];
            marks[index] = stamp;
            if (state->kind == STATE_CLASS) {
                if (in_class(&w->program, &w->program.class[state->argument], s->code))
                    w->threads[0].at[s->survivors++] = (thread){state->next, from.end};
                break;
            }
            if (state->kind == STATE_ACCEPT) {
                if (at < from.end) add_span(w, found, at, from.end, 0);
                break;
            }
            if (state->guard != NONE && !in_class(&w->program, &w->program.class[state->guard], s->code)) break;
            if (state->kind == STATE_SPLIT) stack[depth++] = state->argument;
            else if (!holds(w, state->argument, at)) break;
            index = state->next;
        }
        if (!depth) return;
    }
}

static void prepare(matching *w, spans *found) {
    found->count = w->threads[1].count = 0;
    RESERVE(w, w->stack, w->program.state_count + 1);
    RESERVE(w, w->threads[0], w->program.state_count + 1);
    RESERVE(w, w->threads[1], w->program.state_count + 1);
}

/* Run the threads that wait at `at`, and one from each end. Matches come last to first. */
static void run(matching *w, uint32_t entry, const spans *ends, uint32_t at, spans *found) {
    const program *p = &w->program;
    for (uint32_t left = ends->count; left || w->threads[1].count;) {
        if (!w->threads[1].count) at = ends->at[left - 1].start;
        character c = {NONE, 0};
        if (at && at != w->reply->end + 1) /* no match runs from the text into a block */
            c = w->reply->text[at - 1] < 0x80 ? (character){w->reply->text[at - 1], 1} : decode_before(w->reply->text, at);
        step s = {at, c.code, next_stamp(w->out_of_memory, &w->visited, p->state_count), 0};
        for (uint32_t i = 0; i < w->threads[1].count; i++) spread(w, w->threads[1].at[i], &s, found);
        for (; left && ends->at[left - 1].start >= at; left--)
            if (ends->at[left - 1].start == at) spread(w, (thread){entry, at}, &s, found);
        thread *spent = w->threads[1].at; /* the two lists have one capacity */
        w->threads[1].at = w->threads[0].at, w->threads[0].at = spent;
        w->threads[1].count = s.survivors;
        at -= c.size;
    }
}

/* Each end is run alone, since the longest match may fail its check where a shorter one passes.
 * The compiler bounds their length. Matches that overlap are joined, so that a mask covers both. */
static void run_checked(matching *w, const matcher_row *row, const spans *ends, spans *found) {
    for (uint32_t i = ends->count; i--;) {
        uint32_t kept = found->count;
        run(w, row->entry, &(spans){ends->at + i, 1, 1}, 0, found);
        for (uint32_t k = kept; k < found->count; k++) {
            span s = found->at[k];
            if (!bears_checksum(row->checksum, w->reply->text + s.start, s.end - s.start)) continue;
            if (kept && found->at[kept - 1].start < s.end) found->at[kept - 1].start = MIN(found->at[kept - 1].start, s.start);
            else found->at[kept++] = s;
        }
        found->count = kept;
    }
}

/* `ends` is sorted by its spans' starts. `found` gets the longest match from each start. */
void match_pattern(matching *w, const matcher_row *row, const spans *ends, spans *found) {
    prepare(w, found);
    if (row->checksum) run_checked(w, row, ends, found);
    else run(w, row->entry, ends, 0, found);
    for (uint32_t i = 0, j = found->count; i + 1 < j--; i++) {
        span swapped = found->at[i];
        found->at[i] = found->at[j];
        found->at[j] = swapped;
    }
}

/* The first place from which the text up to `end` could be the start of a match, or else `end`.
 * A thread starts in every state that leads on to a character, since any might be reached next. */
uint32_t unfinished_pattern(matching *w, uint32_t entry, uint32_t end) {
    const program *p = &w->program;
    uint32_t first = entry;
    while (first && p->state[first].kind != STATE_ACCEPT) first--;
    prepare(w, &w->candidates);
    for (uint32_t i = first + 1; i < p->state_count && p->state[i].kind != STATE_ACCEPT; i++)
        if (p->state[i].kind == STATE_CLASS || p->state[i].kind == STATE_ASSERT)
            w->threads[1].at[w->threads[1].count++] = (thread){p->state[i].next, end};
    run(w, entry, &(spans){0}, end, &w->candidates);
    return w->candidates.count ? LAST(w->candidates).start : end;
}
