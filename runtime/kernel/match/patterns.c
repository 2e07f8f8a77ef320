/* Turn the ends that the scan reported into exact spans.
 *
 * The pattern's reversed automaton runs leftward from those ends, all at once, so each byte is read
 * once. Where a scan was given up as too rich in reports, every place is taken for an end. */
#include "match.h"

enum { BEFORE_WORD = 2, BEFORE_BREAK = 4, BEFORE_WIDE_WORD = 6, SYMBOL_SHIFT = 8 };

/* The teams' ends slide along a buffer, so that the oldest can die without a move of the rest. */
#define TEAM_SLACK 256

static const uint8_t BEFORE[128] = {['0' ... '9'] = BEFORE_WORD, ['A' ... 'Z'] = BEFORE_WORD, ['a' ... 'z'] = BEFORE_WORD, ['_'] = BEFORE_WORD, ['\n'] = BEFORE_BREAK};

/* The character before `at`, which is NONE at the start of a text or a block. With it, `symbol`
 * gets all that an assertion can ask of the place. */
static character unusual_symbol(const matching *w, uint32_t at, uint32_t *symbol) {
    const reader *r = w->reply;
    character c = at && at != r->end + 1 ? decode_before(r->text, at) : (character){NONE, 1};
    uint32_t before = at == r->size ? 0 : r->text[at] < 0x80 ? BEFORE[r->text[at]] : in_word(w, at) * BEFORE_WIDE_WORD;
    uint32_t edges = (at == 0) | (at == r->end) << 1 | (at + 1 == r->end) << 2 | (at == r->size) << 3 | (c.code >= 0x80 && in_word(w, at - 1)) << 4;
    *symbol = c.code << SYMBOL_SHIFT | edges << 3 | before;
    return c;
}

/* Run a crew of so many `teams` from `at`, and a new team from each of the `ends`, or with NULL from
 * every place from `floor` on that the `letters` allow, if those are given. Matches come last to first.
 * Returns where it stopped, which is NONE if it read past the start. */
static inline __attribute__((always_inline)) uint32_t run(matching *w, uint32_t crew, uint32_t teams, uint32_t at, const spans *ends, uint32_t floor, const pattern_letters *letters, spans *found) {
    const uint8_t *text = w->reply->text;
    const uint32_t last_usual = MAX(w->reply->end, 2) - 2;
    uint32_t *team_ends = w->team_ends.at, left = ends ? ends->count : 0;
    const uint32_t *last_base = team_ends + w->program.state_count + TEAM_SLACK;
    for (team_ends[0] = at; teams || (ends ? left : at + 1 > floor);) {
        if (ends && !teams) at = ends->at[left - 1].start;
        if (letters && !teams)
            while (at && !letters->may_end[text[at - 1]]) at--;
        uint32_t symbol, sets_out = !ends && at >= floor;
        for (; left && ends->at[left - 1].start >= at; left--) sets_out |= ends->at[left - 1].start == at;
        character c;
        if (at - 1 < last_usual && (text[at - 1] | text[at]) < 0x80) {
            c = (character){letters ? letters->first_alike[text[at - 1]] : text[at - 1], 1};
            symbol = c.code << SYMBOL_SHIFT | BEFORE[text[at]];
        } else {
            c = unusual_symbol(w, at, &symbol);
        }
        symbol |= sets_out * SETS_OUT;
        const step *s = step_for(w->memory, crew, symbol);
        if (s->from != crew || s->symbol != symbol) s = learn_step(w, crew, teams, symbol, at, c.code);
        team_ends[teams] = at;
        if (s->accepts != NONE && at < team_ends[s->accepts]) add_span(w, found, at, team_ends[s->accepts], 0);
        crew = s->to, teams = s->teams, at -= c.size;
        for (uint32_t i = s->moved; i--;) team_ends[s->gone + i] = team_ends[w->memory->words.at[s->kept + i]];
        if ((team_ends += s->gone) > last_base) team_ends = memmove(w->team_ends.at, team_ends, teams * sizeof *team_ends);
    }
    return at;
}

static void run_from(matching *w, uint32_t crew, uint32_t teams, uint32_t at, const spans *ends, spans *found) { run(w, crew, teams, at, ends, 0, NULL, found); }

static void run_all(matching *w, uint32_t matcher, spans *found) {
    const pattern_letters *letters = letters_of(w, matcher);
    run(w, first_crew(w, matcher, false), 0, w->scanned_size, NULL, 0, letters, found);
}

/* Each end is run alone, since the longest match may fail its check where a shorter one passes.
 * The compiler bounds their length. Matches that overlap are joined, so that a mask covers both. */
static inline __attribute__((always_inline)) void run_checked(matching *w, uint32_t matcher, uint32_t end, spans *found) {
    uint32_t kept = found->count;
    run(w, first_crew(w, matcher, false), 0, end, NULL, end, NULL, found);
    for (uint32_t k = kept; k < found->count; k++) {
        span s = found->at[k];
        if (!bears_checksum(w->program.matcher[matcher].checksum, w->reply->text + s.start, s.end - s.start)) continue;
        if (kept && found->at[kept - 1].start < s.end) found->at[kept - 1].start = MIN(found->at[kept - 1].start, s.start);
        else found->at[kept++] = s;
    }
    found->count = kept;
}

/* One pass without the check finds the stretches in which a match can end. */
static void run_all_checked(matching *w, uint32_t matcher, spans *found) {
    w->unchecked.count = 0;
    run_all(w, matcher, &w->unchecked);
    /* They come by falling start. Let their ends fall too. */
    for (uint32_t i = w->unchecked.count, reach = 0; i--;) reach = w->unchecked.at[i].end = MAX(w->unchecked.at[i].end, reach);
    for (uint32_t i = 0, end = NONE; i < w->unchecked.count; i++)
        for (end = MIN(end, w->unchecked.at[i].end); end > w->unchecked.at[i].start; end--)
            if (end == w->reply->size || !is_continuation(w->reply->text[end])) run_checked(w, matcher, end, found);
}

static void prepare(matching *w, spans *found) {
    found->count = 0;
    RESERVE(w, w->team_ends, 2 * ((size_t)w->program.state_count + TEAM_SLACK));
}

void match_pattern(matching *w, uint32_t matcher, const spans *ends, spans *found) {
    prepare(w, found);
    if (!w->program.matcher[matcher].checksum) {
        if (ends) run_from(w, first_crew(w, matcher, false), 0, 0, ends, found);
        else run_all(w, matcher, found);
    } else if (ends) {
        for (uint32_t i = ends->count; i--;) run_checked(w, matcher, ends->at[i].start, found);
    } else {
        run_all_checked(w, matcher, found);
    }
    for (uint32_t i = 0, j = found->count; i + 1 < j--; i++) {
        span swapped = found->at[i];
        found->at[i] = found->at[j];
        found->at[j] = swapped;
    }
}

bool any_ends_after(matching *w, uint64_t matchers, uint32_t at) {
    prepare(w, &w->candidates);
    run(w, joint_crew(w, matchers), 0, w->scanned_size, NULL, at + 1, NULL, &w->candidates);
    return w->candidates.count;
}

/* A team that outlives the words might find its start before them. */
bool may_end_pattern(matching *w, uint64_t matchers) {
    prepare(w, &w->candidates);
    return run(w, joint_crew(w, matchers), 0, w->reply->size, NULL, 1, NULL, &w->candidates) == NONE || w->candidates.count;
}

/* The first place from which the text up to `end` could be the start of a match, or else `end`.
 * A thread starts in every state that leads on to a character, since any might be reached next. */
uint32_t unfinished_pattern(matching *w, uint32_t matcher, uint32_t end) {
    prepare(w, &w->candidates);
    run_from(w, first_crew(w, matcher, true), 1, end, &(spans){0}, &w->candidates);
    return w->candidates.count ? LAST(w->candidates).start : end;
}
