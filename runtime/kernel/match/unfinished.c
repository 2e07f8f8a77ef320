/* For a reply that is still arriving: where a match may have begun that more text would finish. */
#include "match.h"

/* How many emphasis marks are tried as the start of a term, so that a flood of them stays linear. */
#define MOST_MARKS 64

/* Whether the text from `at` to `end` is the start of the term, or all of it. Marks and gaps are
 * read more loosely than in a real match, which can only hold text back for longer. */
static bool begins_term(const matching *w, const term_row *term, uint32_t at, uint32_t end) {
    const code_row *code = w->program.code + term->start, *last = code + term->length;
    while (at < end && code < last) {
        character c = decode(w->reply->text, at, w->reply->end);
        if (code->value == ' ') {
            code++;
            continue;
        }
        if (fold(c.code) == code->value && !bit_at(w->reply->map[MAP_MARKUP], at)) code++;
        else if (!is_filler(w->reply, at)) return false;
        at += c.size;
    }
    while (code == last && term->stem && at < end && bit_at(w->reply->map[MAP_LETTER], at)) at++;
    return at >= end && (code < last || !is_space(w->reply->text[end - 1]));
}

static uint32_t unfinished_term(const matching *w, uint32_t matcher, uint32_t end) {
    const program *p = &w->program;
    uint32_t longest = 0, earliest = end, breaks = 0, marks = 0;
    for (const term_row *term = p->term; term < p->term + p->term_count; term++)
        if (term->owner == matcher) longest = MAX(longest, term->length);
    for (uint32_t at = end; at && longest && breaks < 2;) {
        character c = decode_before(w->reply->text, at);
        at -= c.size;
        bool in_markup = bit_at(w->reply->map[MAP_MARKUP], at);
        breaks = c.code == '\n' && !in_markup ? breaks + 1 : is_filler(w->reply, at) ? breaks : 0;
        if (in_markup || is_space(c.code)) continue;
        longest -= !is_emphasis(c.code);
        if (is_alnum(c.code) && is_alnum(peek(w->reply, at - 1))) continue;
        if (is_emphasis(c.code) && ++marks > MOST_MARKS) continue;
        for (const term_row *term = p->term; term < p->term + p->term_count && earliest != at; term++)
            if (term->owner == matcher && p->code[term->start].value == fold(c.code) && begins_term(w, term, at, end))
                earliest = at;
    }
    return earliest;
}

uint32_t unfinished_match(matching *w, uint32_t matcher, uint32_t end) {
    const matcher_row *row = &w->program.matcher[matcher];
    return row->is_pattern ? unfinished_pattern(w, row->entry, end) : unfinished_term(w, matcher, end);
}
