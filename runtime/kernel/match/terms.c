/* Confirm a term around the one word of it that was found. */
#include "match.h"
#include "read/cursor.h"

/* The `known` characters before `anchor_end` are ASCII, and have been compared already. */
bool match_term(const reader *w, const term_row *term, uint32_t anchor_end, uint32_t known, span *found) {
    const code_row *code = w->program.code + term->start;
    uint32_t split = term->anchor_end, start = anchor_end - known, end = anchor_end;
    if (split > known) start = follow(w, code + split - known - 1, split - known, start, term->exact, false);
    if (start == NONE || !at_word_edge(w, start, code[0].value, false)) return false;
    if (split < term->length) end = follow(w, code + split, term->length - split, anchor_end, term->exact, true);
    if (end == NONE) return false;
    if (!term->stem && !at_word_edge(w, end, code[term->length - 1].value, true)) return false;
    if (term->stem && !is_unspaced(code[term->length - 1].value))
        end = next_clear(w->map[MAP_LETTER], end, w->size);
    *found = (span){start, end, term->tag};
    return start < end;
}
