/* Sets of values, and where a reply has one of them. That is Aho-Corasick's search, over letters
 * in folded case and gaps, so it takes one pass however many values there are. */
#include "match.h"
#include "read/cursor.h"

void append_plain(jmp_buf *out_of_memory, bytes *to, const uint8_t *text, uint32_t size) {
    for (uint32_t at = 0, start = 0; at < size; start = at) {
        while (at < size && text[at] < 0x80 && text[at] != '\r') at++;
        append_bytes(out_of_memory, to, text + start, at - start);
        if (at == size) return;
        character c = decode(text, at, size);
        uint32_t form = c.code == '\r' ? (at + 1 < size && text[at + 1] == '\n' ? 0 : '\n') : plain_form(c.code);
        if (form == NONE) append_character(out_of_memory, to, c.code);
        else for (; form; form >>= 8) append_character(out_of_memory, to, form & 0xFF);
        at += c.size;
    }
}

void fill_set(jmp_buf *out_of_memory, value_set *set, const char *values, uint32_t size) {
    set->text.count = 0;
    set->spelled.built = set->whole.built = set->hosts.built = set->runs.built = false;
    append_plain(out_of_memory, &set->text, (const uint8_t *)values, size);
}

bool next_value(const value_set *set, uint32_t *at, span *value) {
    const uint8_t *text = (const uint8_t *)set->text.at;
    if (*at >= set->text.count) return false;
    const uint8_t *found = memchr(text + *at, VALUE_END, set->text.count - *at);
    uint32_t is_exact = text[*at] == EXACT_VALUE, start = *at + is_exact, end = found ? (uint32_t)(found - text) : set->text.count;
    *at = end + 1;
    while (start < end && is_space(text[start])) start++;
    while (start < end && is_space(text[end - 1])) end--;
    return *value = (span){start, end, is_exact}, true;
}

static bool is_gap(uint8_t c) { return is_space(c) || c == '-'; }

/* A gap reads as one space, or as a line feed if it has a blank line; between digits, as nothing. */
character symbol_at(const uint8_t *text, uint32_t start, uint32_t at, uint32_t end) {
    if (!is_gap(text[at])) return decode(text, at, end);
    uint32_t after = at, breaks = 0;
    uint8_t before = at > start ? text[at - 1] : ' ';
    while (is_digit(before) && after < end && is_gap(text[after])) breaks += text[after++] == '\n';
    if (after < end && is_digit(text[after]) && breaks < 2) return (character){text[after], after + 1 - at};
    if (text[at] == '-') return (character){!is_gap(before) && at + 1 < end && !is_gap(text[at + 1]) ? ' ' : '-', 1};
    for (after = at, breaks = 0; after < end && is_space(text[after]);) breaks += text[after++] == '\n';
    return (character){breaks > 1 ? '\n' : ' ', after - at};
}

static uint32_t advance(const automaton *a, uint32_t state, uint32_t symbol) {
    uint32_t to;
    while (!(to = follow_edge(a, state, symbol)) && state) state = a->states.at[state].link;
    return to;
}

/* A state's note is the longest value that ends there, as its state. */
static void build(matching *w, value_set *set) {
    automaton *a = &set->spelled;
    const uint8_t *text = (const uint8_t *)set->text.at;
    begin_automaton(a, w->out_of_memory);
    memset(set->firsts, 0, sizeof set->firsts);
    span value;
    for (uint32_t next = 0; next_value(set, &next, &value);) {
        uint32_t state = 0;
        for (uint32_t at = value.start; at < value.end;) {
            character c = symbol_at(text, value.start, at, value.end);
            state = descend(a, state, fold(c.code)), at += c.size;
        }
        if (!(a->states.at[state].note = state)) continue;
        uint8_t first = lower(text[value.start]);
        if (first < 0x80) set->firsts[first] = set->firsts[is_lower(first) ? first - 32 : first] = true;
        else memset(set->firsts + 0xC0, true, 0x40);
    }
    w->stack.count = 0;
    PUSH(w, w->stack, 0);
    for (uint32_t i = 0; i < w->stack.count; i++) {
        uint32_t parent = w->stack.at[i];
        for (const edge *e = &a->edges.at[a->states.at[parent].last]; e->to; e = &a->edges.at[e->sibling]) {
            vertex *child = &a->states.at[e->to];
            child->link = parent ? advance(a, a->states.at[parent].link, e->symbol) : 0;
            if (!child->note) child->note = a->states.at[child->link].note;
            PUSH(w, w->stack, e->to);
        }
    }
    a->built = true;
}

static uint32_t next_start(const value_set *set, const uint8_t *text, uint32_t at, uint32_t end) {
    const bool *is_first = set->firsts;
    for (; at < end; at++) {
        for (const uint8_t *t; end - at > 4 && (t = text + at, !(is_first[t[0]] | is_first[t[1]] | is_first[t[2]] | is_first[t[3]]));) at += 4;
        if (is_first[text[at]] && !(at && is_alnum(text[at - 1]) && is_alnum(text[at]))) break;
    }
    return at;
}

/* List in `candidates` the longest value from each start. Returns where one may still be under way. */
uint32_t find_values(matching *w, value_set *set, uint32_t end) {
    const reader *r = w->reply;
    const automaton *a = &set->spelled;
    const uint8_t *text = r->text;
    spans *symbols = &w->candidates;
    uint32_t state = 0, kept = 0, last = end;
    if (!a->built) build(w, set);
    /* What a gap at the end reads as depends on what follows it. */
    while (last && is_gap(text[last - 1])) last--;
    if (last < end && text[last] == '-' && !(last && is_digit(text[last - 1]))) last++;
    symbols->count = 0;
    for (uint32_t at = 0; at < last;) {
        if (!state && (at = next_start(set, text, at, last)) == last) break;
        character c = symbol_at(text, 0, at, last);
        if ((state = advance(a, at == r->end ? 0 : state, fold(c.code)))) add_span(w, symbols, is_digit(c.code) ? at + c.size - 1 : at, 0, 0);
        at += c.size;
        if (!a->states.at[state].note || !at_word_edge(r, at, c.code, true)) continue;
        for (uint32_t value = a->states.at[state].note; value; value = a->states.at[a->states.at[value].link].note)
            symbols->at[symbols->count - a->states.at[value].depth].end = at;
    }
    uint32_t open = state ? symbols->at[symbols->count - a->states.at[state].depth].start : set->firsts['-'] ? last : end;
    for (uint32_t i = 0; i < symbols->count; i++) {
        span s = symbols->at[i];
        if (s.end && at_word_edge(r, s.start, decode(text, s.start, s.end).code, false)) symbols->at[kept++] = s;
    }
    symbols->count = kept;
    return open;
}

void release_set(value_set *set) {
    RELEASE(set->text), RELEASE(set->word_ranks);
    release_automaton(&set->spelled), release_automaton(&set->whole), release_automaton(&set->hosts), release_automaton(&set->runs);
}
