/* For a reply that is still arriving: where a match may have begun that more text would finish. */
#include "match.h"

/* How many marks are tried as the start of a term, so that a flood of them stays linear. */
#define MOST_MARKS 64

static bool may_join(const reader *w, uint32_t at) {
    return is_filler(w, at) || bit_at(w->map[MAP_GLUE], at) || strchr("-~>\\", w->text[at]);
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

static uint32_t unfinished_term(const matching *w, uint32_t matcher, uint32_t end) {
    const program *p = &w->program;
    uint32_t longest = 0, earliest = end, breaks = 0, marks = 0;
    for (const term_row *term = p->term; term < p->term + p->term_count; term++)
        if (term->owner == matcher) longest = MAX(longest, term->length);
    for (uint32_t at = end; at && longest && breaks < 2;) {
        character c = decode_before(w->reply->text, at);
        at -= c.size;
        bool in_markup = bit_at(w->reply->map[MAP_MARKUP], at);
        breaks = c.code == '\n' && !in_markup ? breaks + 1 : may_join(w->reply, at) ? breaks : 0;
        if (in_markup || is_space(c.code)) continue;
        longest -= !may_join(w->reply, at);
        if (is_alnum(c.code) && is_alnum(peek(w->reply, at - 1))) continue;
        if (may_join(w->reply, at) && ++marks > MOST_MARKS) continue;
        for (const term_row *term = p->term; term < p->term + p->term_count && earliest != at; term++)
            if (term->owner == matcher && p->code[term->start].value == (term->exact ? c.code : fold(c.code)) && begins_term(w, term, at, end))
                earliest = at;
    }
    return earliest;
}

uint32_t unfinished_match(matching *w, uint32_t matcher, uint32_t sight, uint32_t end) {
    const matcher_row *row = &w->program.matcher[matcher];
    uint32_t start = row->is_pattern ? unfinished_pattern(w, row->entry, end) : unfinished_term(w, matcher, end);
    if (!w->bare || (row->is_pattern && sight != SIGHT_THROUGH_MARKS)) return start;
    const reader *bare = w->bare->reply;
    uint32_t bare_end = view_offset(bare, end), bare_start = unfinished_match(w->bare, matcher, sight, bare_end);
    return bare_start < bare_end ? MIN(start, input_offset(bare, bare_start, false)) : start;
}
