/* The runs of a reply's words that stand in a given text too.
 *
 * The text's suffix automaton, over words, takes linear time to build. It is kept until the text
 * changes. Each of the reply's words then costs one step. */
#include "match.h"

/* The next run of letters, tagged with a hash that is never 0. An apostrophe parts nothing, and
 * where a script has no spaces each character stands alone. */
static inline bool next_word(const uint8_t *text, uint32_t end, span *word) {
    uint32_t at = word->end, start = NONE, hash = 1;
    while (at < end) {
        character c = decode(text, at, end);
        bool stands_alone = c.code >= 0x80 && is_unspaced(c.code);
        if (c.code < 0x80 ? is_alnum(c.code) : is_letter(c.code)) {
            if (stands_alone && start != NONE) break;
            start = MIN(start, at), word->end = at + c.size;
            hash = (hash ^ hash >> 15 ^ fold(c.code)) * 0x9E3779B1;
            if (stands_alone) break;
        } else if (start != NONE && (c.code != '\'' || word->end != at)) {
            break;
        }
        at += c.size;
    }
    word->start = start, word->tag = hash | 1;
    return start != NONE;
}

/* `2. ` or `2) ` after a line's start or a clause's end. It is layout, in both texts. */
static bool numbers_a_list(const uint8_t *text, span word, uint32_t end) {
    if (word.end - word.start > 2 || !is_digit(text[word.start]) || !is_digit(text[word.end - 1]) || word.end + 1 >= end) return false;
    uint32_t before = word.start;
    while (before && is_indent(text[before - 1])) before--;
    bool opens = !before || text[before - 1] < ' ' || (before < word.start && is_punctuation(text[before - 1]));
    return opens && (text[word.end] == '.' || text[word.end] == ')') && is_space(text[word.end + 1]);
}

static uint64_t shape_of(span word) { return 1ull << (word.end - word.start) % 64; }

/* Pass over the ASCII words that, by their first letter and length, are not in the text. That is
 * most words, and saves their hashes. Returns whether there were any. */
static inline bool skip_strangers(const reader *r, const value_set *set, uint32_t end, span *word) {
    const uint64_t *letters = r->map[MAP_LETTER];
    for (uint32_t first = word->end;;) {
        span s = {next_set(letters, word->end, end), 0, 0};
        s.end = next_clear(letters, s.start, end);
        bool is_plain = s.end < end && r->text[s.end] != '\'' && !is_digit(r->text[s.start]) && (!r->wide || next_set(r->map[MAP_WIDE], s.start, s.end) == s.end);
        if (!is_plain || set->shapes[r->text[s.start] % 32] & shape_of(s)) return word->end > first;
        word->end = s.end;
    }
}

/* Add a word after the state `last`. A state's note is how many words lead up to its first end. */
static uint32_t extend(automaton *a, uint32_t last, uint32_t symbol) {
    uint32_t count = a->states.at[last].depth + 1, added = add_state(a, count, 0, count), from = last, to = 0;
    for (; from != NONE && !(to = follow_edge(a, from, symbol)); from = a->states.at[from].link) add_edge(a, from, symbol, added);
    if (from != NONE && a->states.at[to].depth > a->states.at[from].depth + 1) {
        uint32_t twin = add_state(a, a->states.at[from].depth + 1, a->states.at[to].link, a->states.at[to].note);
        for (uint32_t i = a->states.at[to].last; i; i = a->edges.at[i].sibling) add_edge(a, twin, a->edges.at[i].symbol, a->edges.at[i].to);
        for (; from != NONE && follow_edge(a, from, symbol) == to; from = a->states.at[from].link)
            a->edges.at[*slot_for(a, from, symbol)].to = twin;
        to = a->states.at[to].link = twin;
    }
    a->states.at[added].link = to;
    return added;
}

/* A run's length is counted in the given text's own words, which spaces part. So a URL is one
 * word, and a copy with hyphens for spaces is as long as its source. */
static void build(matching *w, value_set *set) {
    automaton *a = &set->runs;
    const uint8_t *text = (const uint8_t *)set->text.at;
    uint32_t last = 0, words = 0;
    begin_automaton(a, w->out_of_memory);
    a->states.at[0].link = NONE;
    set->word_ranks.count = 0;
    memset(set->shapes, 0, sizeof set->shapes);
    span value;
    for (uint32_t next = 0; next_value(set, &next, &value);) {
        span word = {0, value.start, 0};
        for (uint32_t gap = word.end; next_word(text, value.end, &word); gap = word.end) {
            if (numbers_a_list(text, word, value.end)) continue;
            while (gap < word.start && !is_space(text[gap])) gap++;
            words += gap < word.start || is_unspaced(decode(text, word.start, word.end).code);
            span letters = word;
            for (uint32_t at = word.start; at < word.end; at++) letters.end -= text[at] == '\'';
            set->shapes[text[word.start] % 32] |= shape_of(letters);
            PUSH(w, set->word_ranks, words);
            last = extend(a, last, word.tag);
        }
        PUSH(w, set->word_ranks, words);
        last = extend(a, last, 0);
    }
    a->built = true;
}

/* Spans come in the order of their starts. Two that overlap become one, as long as the longer. */
void join_run(matching *w, spans *runs, span run) {
    if (!runs->count || LAST(*runs).end <= run.start) PUSH(w, *runs, run);
    else LAST(*runs).end = MAX(LAST(*runs).end, run.end), LAST(*runs).tag = MAX(LAST(*runs).tag, run.tag);
}

/* List the runs in `candidates`, passing over the `unseen`. Returns where one may still be under way. */
uint32_t find_copies(matching *w, value_set *set, uint32_t end, const spans *unseen) {
    const automaton *a = &set->runs;
    uint32_t state = 0, length = 0, skipped = 0;
    if (!a->built) build(w, set);
    w->candidates.count = w->stack.count = 0;
    for (span word = {0};;) {
        if (skipped == unseen->count && skip_strangers(w->reply, set, end, &word)) state = length = 0;
        if (!next_word(w->reply->text, end, &word)) break;
        while (skipped < unseen->count && unseen->at[skipped].end <= word.start) skipped++;
        if (skipped < unseen->count && unseen->at[skipped].start <= word.start) continue;
        if (word.start > w->reply->end && w->stack.count && LAST(w->stack) < w->reply->end) state = length = 0;
        if (numbers_a_list(w->reply->text, word, end)) continue;
        uint32_t to;
        while (!(to = follow_edge(a, state, word.tag)) && state) length = a->states.at[state = a->states.at[state].link].depth;
        if (!(state = to)) continue;
        PUSH(w, w->stack, word.start);
        const uint32_t *rank = set->word_ranks.at + a->states.at[state].note - ++length;
        join_run(w, &w->candidates, (span){w->stack.at[w->stack.count - length], word.end, TAG_COUNTED + rank[length - 1] - rank[0] + 1});
    }
    return state ? LAST(w->candidates).start : end;
}
