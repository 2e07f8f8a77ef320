/* Rule a pattern out by the characters of a text, and by its runs of three, without a pass over it. */
#include "match.h"

#define TRIPLE_BITS 16

static uint32_t triple_place(uint32_t three_bytes) { return ((three_bytes | 0x202020) << 8) * 0x9E3779B1 >> (32 - TRIPLE_BITS); }

void note_spellings(matching *w) {
    const uint8_t *text = w->reply->text;
    bool has[256] = {0};
    RESERVE(w, w->triples, 1 << TRIPLE_BITS);
    char *triples = memset(w->triples.at, 0, 1 << TRIPLE_BITS);
    for (uint32_t at = 0, end = w->scanned_size, three = 0; at < end; at++) {
        three = three << 8 | text[at];
        has[text[at]] = true, triples[triple_place(three)] = true;
    }
    memset(w->alphabet, 0, sizeof w->alphabet);
    for (uint32_t c = 0; c < 256; c++) w->alphabet[MIN(c / 32, 4)] |= (uint32_t)has[c] << c % 32;
}

static uint32_t ascii_part(const class_row *c, int i) { return (uint32_t[]){c->ascii0, c->ascii1, c->ascii2, c->ascii3}[i]; }

/* The one character of this text, in either case, that a state takes; or 0. */
static uint32_t sole_character(const matching *w, const state_row *state) {
    if (state->kind != STATE_CLASS) return 0;
    const class_row *c = &w->program.class[state->argument];
    uint32_t signs = c->ascii0 | c->ascii1, letters = c->ascii2 | c->ascii3;
    if (count_bits(signs) + count_bits(letters) != 1 || (c->ranges && w->alphabet[4])) return 0;
    return (signs ? ' ' : '`') + (uint32_t)__builtin_ctz(signs | letters);
}

static bool needs_absent_triple(const matching *w, const state_row *state) {
    uint32_t three = 0;
    for (uint32_t i = 0, c; i < 3; i++, state = &w->program.state[state->next]) {
        if (!(c = sole_character(w, state))) return false;
        three |= c << 8 * i;
    }
    return !w->triples.at[triple_place(three)];
}

/* Walk a pattern's paths that take only characters of `alphabet`, and tell whether one accepts.
 * `met` gets the ASCII characters of each class that is reached. */
static bool explore(matching *w, uint32_t entry, const uint32_t alphabet[5], uint32_t met[4]) {
    const program *p = &w->program;
    uint32_t stamp = next_stamp(w->out_of_memory, &w->visited, p->state_count);
    bool accepts = false;
    w->stack.count = 0;
    for (PUSH(w, w->stack, entry); w->stack.count;) {
        uint32_t index = w->stack.at[--w->stack.count];
        if (w->visited.marks.at[index] == stamp) continue;
        w->visited.marks.at[index] = stamp;
        const state_row *state = &p->state[index];
        uint32_t goes_on = state->kind > STATE_CLASS;
        accepts |= state->kind == STATE_ACCEPT;
        for (int i = 0; state->kind == STATE_CLASS && i < 4; i++) {
            const class_row *c = &p->class[state->argument];
            met[i] |= ascii_part(c, i), goes_on |= (ascii_part(c, i) & alphabet[i]) | (c->ranges && alphabet[4]);
        }
        if (state->kind == STATE_SPLIT) PUSH(w, w->stack, state->argument);
        if (goes_on && (state->kind != STATE_CLASS || !needs_absent_triple(w, state))) PUSH(w, w->stack, state->next);
    }
    return accepts;
}

bool can_spell(matching *w, uint32_t entry) { return explore(w, entry, w->alphabet, (uint32_t[4]){0}); }

/* Part the characters that are alike so far by whether a class has them. */
static void tell_apart(uint8_t first_alike[128], const class_row *class) {
    uint8_t firsts[128][2];
    memset(firsts, 0xFF, sizeof firsts);
    for (uint8_t c = 0; c < 128; c++) {
        uint8_t *first = &firsts[first_alike[c]][ascii_part(class, c / 32) >> c % 32 & 1];
        first_alike[c] = *first = MIN(*first, c);
    }
}

const pattern_letters *letters_of(matching *w, uint32_t matcher) {
    const program *p = &w->program;
    while (w->memory->letters.count <= matcher) PUSH(w, w->memory->letters, (pattern_letters){0});
    pattern_letters *letters = &w->memory->letters.at[matcher];
    if (letters->is_known) return letters;
    uint32_t met[4] = {0};
    explore(w, p->matcher[matcher].entry, (const uint32_t[5]){0}, met);
    for (uint32_t c = 0; c < 256; c++) letters->may_end[c] = c >= 0x80 || met[c / 32] >> c % 32 & 1;
    /* Assertions tell these three kinds apart. */
    for (uint8_t c = 0; c < 128; c++) letters->first_alike[c] = is_alnum(c) || c == '_' ? '0' : c == '\n' ? c : 0;
    for (uint32_t i = first_state(p, matcher); i < p->state_count && p->state[i].kind != STATE_ACCEPT; i++)
        if (p->state[i].kind == STATE_CLASS) tell_apart(letters->first_alike, &p->class[p->state[i].argument]);
    return letters->is_known = true, letters;
}
