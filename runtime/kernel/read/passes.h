/* What the reader's own files call in one another. */
#pragma once
#include "read.h"

typedef struct { uint32_t end, section, level; bool colon; } header;
typedef struct { uint32_t end; bool ends, asks; } stop;

void make_view(reader *w);
void classify(reader *w);
void find_markup(reader *w);
void find_layout(reader *w);
bool header_at(reader *w, uint32_t at, uint32_t line_end, bool mid_line, header *found);
stop read_stop(const reader *w, uint32_t at, uint32_t sentence_start, uint32_t line_end);
uint32_t citation_end(const reader *w, uint32_t at);
void find_brackets(reader *w);
void find_open_bracket(reader *w);
void find_quotes(reader *w);
