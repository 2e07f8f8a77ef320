/* Confirm a term around the one word of it that the scan found. */
#include "match.h"
#include "read/cursor.h"

/* The usual case: one ASCII word between ASCII neighbours. Returns -1 for any other. */
static inline int match_plain_word(const reader *w, const term_row *term, uint32_t end) {
    const code_row *code = w->program.code + term->start;
    if (term->anchor_end != term->length || term->exact || end <= term->length || end >= w->end) return -1;
    const uint8_t *text = w->text + end - term->length, before = text[-1], after = w->text[end];
    for (uint32_t i = 0; i < term->length; i++)
        if ((text[i] | 32u) != code[i].value || !is_alpha(text[i])) return -1;
    if ((before | after) >= 0x80 || before == '_' || after == '_') return -1;
    if (is_alnum(before) || (is_alnum(after) && !term->stem)) return 0;
    return is_alnum(after) ? -1 : 1;
}

bool match_term(const reader *w, const term_row *term, uint32_t anchor_end, span *found) {
    const code_row *code = w->program.code + term->start;
    int plain = match_plain_word(w, term, anchor_end);
    if (plain >= 0) return *found = (span){anchor_end - term->length, anchor_end, term->tag}, plain;
    uint32_t split = term->anchor_end, start = anchor_end, end = anchor_end;
    if (split) start = follow(w, code + split - 1, split, anchor_end, term->exact, false);
    if (start == NONE || !at_word_edge(w, start, code[0].value, false)) return false;
    if (split < term->length) end = follow(w, code + split, term->length - split, anchor_end, term->exact, true);
    if (end == NONE) return false;
    if (!term->stem && !at_word_edge(w, end, code[term->length - 1].value, true)) return false;
    if (term->stem && !is_unspaced(code[term->length - 1].value))
        end = next_clear(w->map[MAP_LETTER], end, w->size);
    *found = (span){start, end, term->tag};
    return start < end;
}
