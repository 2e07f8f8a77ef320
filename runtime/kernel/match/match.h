/* Stage 2: the scan's raw reports go in; the exact spans of each term list and pattern come out. */
#pragma once
#include "kernel.h"
#include "read/read.h"

typedef struct { uint32_t state, end; } thread;

typedef struct matching {
    jmp_buf *out_of_memory;
    program program;
    reader *reply;
    const stipule_matches *reported;
    size_t first_report, last_report;
    struct matching *bare; /* the same on the reply's bare form, if that was scanned too */
    bool placed, scanned_attached;
    spans *hits; /* for each matcher: every term found, or every end that the scan reported */
    spans candidates;
    VECTOR(thread) threads[2];
    numbers stack;
    stamps visited;
} matching;

void release_matching(matching *w);
const spans *matcher_hits(matching *w, uint32_t matcher);
void select_matches(matching *w, uint32_t matcher, uint32_t sight, spans *out);
void select_trailing(matching *w, uint32_t matcher, uint32_t visible_end, spans *out);
uint32_t unfinished_match(matching *w, uint32_t matcher, uint32_t sight, uint32_t end);

/* For this stage's own files. */
bool match_term(const reader *w, const term_row *term, uint32_t anchor_end, span *found);
bool bears_checksum(uint32_t checksum, const uint8_t *text, uint32_t size);
void match_pattern(matching *w, const matcher_row *row, const spans *ends, spans *found);
uint32_t unfinished_pattern(matching *w, uint32_t entry, uint32_t end);
