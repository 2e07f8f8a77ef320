/* Work out one step of a pattern's reversed automaton, and remember it.
 *
 * A crew is all the threads that wait at a place, in teams: those of a team set out from the same
 * end, and the teams are in order of falling end. The first thread to reach a state keeps it, so the
 * team that accepts has the longest match. A step from crew to crew depends on the text only through
 * one character and its surroundings, so it is worked out once, as in a lazy DFA. */
#include "match.h"

#define FEWEST_STEPS (1u << 10)
#define MOST_STEPS (1u << 15)
#define MOST_WORDS (1u << 18)

/* In `words`, a crew is its pattern's entry or NONE, the bits of the matchers that it has in place
 * of one, its size, and a state and a team for each thread. */
enum { ENTRY, MATCHERS, SIZE = MATCHERS + 2, THREADS };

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

static uint32_t length_of(const uint32_t *crew) { return THREADS + 2 * crew[SIZE]; }

/* Give the place in `words` of the crew in `draft`. One that has lost its slot is just listed again. */
static uint32_t enlist(matching *w) {
    step_memory *m = w->memory;
    uint32_t hash = 0, length = m->draft.count;
    m->draft.at[SIZE] = (length - THREADS) / 2;
    for (uint32_t i = 0; i < length; i++) hash = (hash ^ hash >> 15 ^ m->draft.at[i]) * 0x9E3779B1;
    uint32_t *slot = &m->crews.at[(hash >> 12) % m->crews.count];
    for (uint32_t tries = 3; *slot; slot++) {
        if (length_of(m->words.at + *slot) == length && !memcmp(m->words.at + *slot, m->draft.at, length * 4)) return *slot;
        if (!tries-- || slot == &LAST(m->crews)) break;
    }
    RESERVE(w, m->words, m->words.count + length);
    memcpy(m->words.at + m->words.count, m->draft.at, length * 4);
    *slot = m->words.count, m->words.count += length;
    return *slot;
}

static void clear_to(matching *w, numbers *list, uint32_t count) {
    RESERVE(w, *list, count);
    memset(list->at, 0, (size_t)(list->count = count) * 4);
}

/* Start again, with room for `count` steps. */
static void forget(matching *w, uint32_t count) {
    step_memory *m = w->memory;
    RESERVE(w, m->steps, count);
    memset(m->steps.at, 0, count * sizeof *m->steps.at);
    clear_to(w, &m->crews, count), clear_to(w, &m->first_crews, 2 * w->program.matcher_count), clear_to(w, &m->words, 1);
    m->steps.count = count, m->misses = m->joint_crew = 0;
}

static void begin_draft(matching *w, uint32_t entry, uint64_t matchers) {
    numbers *draft = &w->memory->draft;
    if (!w->memory->steps.count) forget(w, FEWEST_STEPS);
    RESERVE(w, *draft, THREADS + 2 * (size_t)w->program.state_count);
    draft->at[ENTRY] = entry, draft->count = THREADS;
    memcpy(draft->at + MATCHERS, &matchers, sizeof matchers);
}

static void add_thread(numbers *draft, uint32_t state, uint32_t team) { draft->at[draft->count++] = state, draft->at[draft->count++] = team; }

uint32_t enlist_first_crew(matching *w, uint32_t matcher, bool from_everywhere) {
    const program *p = &w->program;
    step_memory *m = w->memory;
    uint32_t place = 2 * matcher + from_everywhere;
    begin_draft(w, p->matcher[matcher].entry, 0);
    for (uint32_t i = first_state(p, matcher); from_everywhere && i < p->state_count && p->state[i].kind != STATE_ACCEPT; i++)
        if (p->state[i].kind == STATE_CLASS || p->state[i].kind == STATE_ASSERT) add_thread(&m->draft, p->state[i].next, 0);
    return m->first_crews.at[place] = enlist(w);
}

uint32_t joint_crew(matching *w, uint64_t matchers) {
    step_memory *m = w->memory;
    if (m->joint_crew && !memcmp(m->words.at + m->joint_crew + MATCHERS, &matchers, sizeof matchers)) return m->joint_crew;
    begin_draft(w, NONE, matchers);
    return m->joint_crew = enlist(w);
}

/* Follow a thread to every state that takes the character. Returns whether it accepts on the way. */
static bool spread(matching *w, uint32_t from, uint32_t team, uint32_t at, uint32_t code) {
    const program *p = &w->program;
    uint32_t *stack = w->stack.at, *marks = w->visited.marks.at, depth = 0, stamp = w->visited.clock;
    bool accepts = false;
    for (uint32_t index = from;; index = stack[--depth]) {
        for (const state_row *state; marks[index] != stamp; index = state->next) {
            state = &p->state[index], marks[index] = stamp;
            accepts |= state->kind == STATE_ACCEPT;
            if (state->kind == STATE_CLASS && in_class(p, &p->class[state->argument], code)) add_thread(&w->memory->draft, state->next, team);
            if (state->kind <= STATE_CLASS || (state->guard != NONE && !in_class(p, &p->class[state->guard], code))) break;
            if (state->kind == STATE_SPLIT) stack[depth++] = state->argument;
            else if (!holds(w, state->argument, at)) break;
        }
        if (!depth) return accepts;
    }
}

/* Number the teams that are left in the draft from 0, and list in `words` which they were. */
static void renumber(matching *w, step *s) {
    step_memory *m = w->memory;
    uint32_t first = m->words.count;
    for (uint32_t *team = m->draft.at + THREADS + 1; team < m->draft.at + m->draft.count; team += 2) {
        if (!s->teams || LAST(m->words) != *team) PUSH(w, m->words, *team), s->teams++;
        *team = s->teams - 1;
    }
    s->gone = s->teams ? LAST(m->words) + 1 - s->teams : 0;
    for (s->moved = s->teams; s->moved && LAST(m->words) == s->moved - 1 + s->gone; m->words.count--) s->moved--;
    s->kept = first;
}

const step *learn_step(matching *w, uint32_t crew, uint32_t teams, uint32_t symbol, uint32_t at, uint32_t code) {
    step_memory *m = w->memory;
    bool is_crowded = ++m->misses > m->steps.count && m->steps.count < MOST_STEPS;
    uint64_t matchers;
    memcpy(&matchers, m->words.at + crew + MATCHERS, sizeof matchers);
    begin_draft(w, m->words.at[crew + ENTRY], matchers);
    if (is_crowded || m->words.count > MOST_WORDS + 8 * w->program.state_count) {
        m->draft.count = length_of(m->words.at + crew);
        memcpy(m->draft.at, m->words.at + crew, m->draft.count * 4);
        forget(w, MIN(m->steps.count * 2, MOST_STEPS));
        crew = enlist(w), m->draft.count = THREADS;
    }
    step learned = {crew, symbol, .accepts = NONE};
    const uint32_t *threads = m->words.at + crew + THREADS;
    RESERVE(w, w->stack, w->program.state_count + 1);
    next_stamp(w->out_of_memory, &w->visited, w->program.state_count);
    for (uint32_t i = 0; i < m->words.at[crew + SIZE]; i++)
        if (spread(w, threads[2 * i], threads[2 * i + 1], at, code)) learned.accepts = threads[2 * i + 1];
    if (symbol & SETS_OUT && m->draft.at[ENTRY] != NONE) spread(w, m->draft.at[ENTRY], teams, at, code);
    for (uint32_t i = 0; symbol & SETS_OUT && matchers && i < w->program.matcher_count; i++)
        if (matchers & MATCHER_BIT(i) && w->program.matcher[i].is_pattern) spread(w, w->program.matcher[i].entry, teams, at, code);
    renumber(w, &learned);
    learned.to = enlist(w);
    step *place = step_for(m, crew, symbol);
    return *place = learned, place;
}

void release_memory(step_memory *m) {
    RELEASE(m->steps), RELEASE(m->letters), RELEASE(m->words), RELEASE(m->crews), RELEASE(m->first_crews), RELEASE(m->draft);
    *m = (step_memory){0};
}
