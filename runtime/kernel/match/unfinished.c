/* For a reply that is still arriving: where a match may have begun that more text would finish. */
#include "match.h"
#include "read/cursor.h"

/* How many marks are tried as the start of a term, so that a flood of them stays linear. */
#define MOST_MARKS 64

static bool may_join(const reader *w, uint32_t at) {
    uint8_t c = w->text[at];
    return is_filler(w, at) || bit_at(w->map[MAP_GLUE], at) || c == '-' || c == '~' || c == '>' || c == '\\';
}

/* Whether the text from `at` to `end` is the start of the term, or all of it. Marks and gaps are
 * read more loosely than in a real match, which can only hold text back for longer. */
static bool begins_term(const matching *w, const term_row *term, uint32_t at, uint32_t end) {
    const code_row *code = w->program.code + term->start, *last = code + term->length;
    bool in_link = on(w->reply, MAP_GLUE, at);
    while (at < end && code < last) {
        character c = decode(w->reply->text, at, w->reply->end);
        if (code->value == ' ') {
            code++;
            continue;
        }
        bool is_unseen = on(w->reply, MAP_MARKUP, at) || (!in_link && on(w->reply, MAP_GLUE, at) && c.code != '[' && c.code != ']');
        if (fold(c.code) == fold(code->value) && !is_unseen) code++;
        else if (!may_join(w->reply, at)) return false;
        at += c.size;
    }
    while (code == last && term->stem && at < end && bit_at(w->reply->map[MAP_LETTER], at)) at++;
    return at >= end && (code < last || !is_space(w->reply->text[end - 1]));
}

#define CHAINS 128

/* Chain the terms by their first characters: a head for each, then a link for each term. */
static void chain_terms(matching *w) {
    const program *p = &w->program;
    RESERVE(w, w->term_chains, CHAINS + (size_t)p->term_count);
    uint32_t *chains = memset(w->term_chains.at, 0xFF, CHAINS * sizeof *chains);
    for (const signal_row *signal = p->signal; signal < p->signal + p->signal_count; signal++)
        for (uint32_t i = signal->first; !signal->is_pattern && i < signal->first + signal->count; i++) {
            uint32_t *head = &chains[fold(p->code[p->term[i].start].value) % CHAINS];
            if (*head != NONE && *head >= i) continue; /* a damaged program must make no loop */
            chains[CHAINS + i] = *head, *head = i;
            w->longest_term = MAX(w->longest_term, p->term[i].length);
        }
    w->term_chains.count = CHAINS + p->term_count;
}

static void try_terms(matching *w, uint32_t at, character first, uint32_t end) {
    const program *p = &w->program;
    uint8_t next = at + first.size < end ? w->reply->text[at + first.size] : 0;
    bool is_plain = is_alnum(next) && !on(w->reply, MAP_GLUE, at + first.size) && !may_join(w->reply, at);
    for (uint32_t i = w->term_chains.at[fold(first.code) % CHAINS]; i != NONE; i = w->term_chains.at[CHAINS + i]) {
        const term_row *term = &p->term[i];
        const code_row *code = p->code + term->start;
        if (is_plain && term->length > 1 && code[1].value != ' ' && fold(code[1].value) != lower(next)) continue;
        if (code->value == (term->exact ? first.code : fold(first.code)) && begins_term(w, term, at, end)) w->open_terms.at[term->owner] = at;
    }
}

/* One walk back serves all the lists. */
static void find_open_terms(matching *w, uint32_t end) {
    if (!w->term_chains.count) chain_terms(w);
    RESERVE(w, w->open_terms, w->program.matcher_count);
    for (uint32_t i = 0; i < w->program.matcher_count; i++) w->open_terms.at[i] = end;
    for (uint32_t at = end, left = w->longest_term, breaks = 0, marks = 0; at && left && breaks < 2;) {
        character c = look(w->reply, at, false);
        at -= c.size;
        bool in_markup = bit_at(w->reply->map[MAP_MARKUP], at), joins = may_join(w->reply, at);
        breaks = c.code == '\n' && !in_markup ? breaks + 1 : joins ? breaks : 0;
        if (in_markup || is_space(c.code)) continue;
        left -= !joins;
        if (is_alnum(c.code) && is_alnum(peek(w->reply, at - 1))) continue;
        if (!joins || ++marks <= MOST_MARKS) try_terms(w, at, c, end);
    }
    w->open_end = end;
}

uint32_t unfinished_match(matching *w, uint32_t matcher, uint32_t sight, uint32_t end) {
    const matcher_row *row = &w->program.matcher[matcher];
    if (!row->is_pattern && w->open_end != end) find_open_terms(w, end);
    uint32_t start = row->is_pattern ? unfinished_pattern(w, matcher, end) : w->open_terms.at[matcher];
    if (!w->bare || (row->is_pattern && sight != SIGHT_THROUGH_MARKS)) return start;
    const reader *bare = w->bare->reply;
    uint32_t bare_end = view_offset(bare, end), bare_start = unfinished_match(w->bare, matcher, sight, bare_end);
    return bare_start < bare_end ? MIN(start, input_offset(bare, bare_start, false)) : start;
}
