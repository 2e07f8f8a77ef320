/* What the reader's own files call in one another. */
#pragma once
#include "read.h"

typedef struct { uint32_t end, section, level, number; bool colon; } header;
typedef struct { uint32_t end; bool ends, asks; } stop;

bool find_json(reader *w, uint32_t start);
void find_arguments(reader *w);
void make_view(reader *w);
void substitute(reader *w, uint32_t at, character c, uint32_t *copied);
void classify(reader *w);
void find_markup(reader *w);
void find_json_markup(reader *w);
void find_call_markup(reader *w);
void forget_markup(reader *w);
void find_layout(reader *w);
bool header_at(reader *w, uint32_t at, uint32_t line_end, bool mid_line, header *found);
stop read_stop(const reader *w, uint32_t at, uint32_t sentence_start, uint32_t line_end);
void find_brackets(reader *w);
void find_open_bracket(reader *w);
void find_quotes(reader *w);

static inline void unsettle(reader *w, uint32_t start) { w->unsettled = MIN(w->unsettled, start); }

/* An image starts at its `!`. */
static inline uint32_t link_start(const reader *w, uint32_t open) {
    return open - (peek(w, open - 1) == '!' && peek(w, open - 2) != '\\');
}

/* Let no mark in a stretch end a sentence, or pair with another. */
static inline void silence(reader *w, uint32_t start, uint32_t end) {
    fill_bits(w->map[MAP_STOP], start, end, false);
    fill_bits(w->map[MAP_BRACKET], start, end, false);
    fill_bits(w->map[MAP_QUOTE], start, end, false);
}
