/* Stage 2: the scan's raw reports go in; the exact spans of each term list and pattern come out. */
#pragma once
#include "automaton.h"
#include "kernel.h"
#include "read/read.h"

typedef struct { uint32_t state, end; } thread;

/* The values of a `given`, or of a list of terms. Each automaton is built when it is first needed. */
typedef struct {
    bytes text; /* in plain form, each value followed by VALUE_END */
    automaton spelled, whole, hosts, runs;
    bool firsts[256];   /* the bytes at which a value may start */
    uint64_t shapes[32]; /* for each first letter, a bit for the length of each word with it */
    numbers word_ranks; /* for each symbol of `runs`, how many words have begun */
} value_set;

typedef struct matching {
    jmp_buf *out_of_memory;
    program program;
    reader *reply;
    const stipule_matches *reported;
    struct matching *bare; /* the same on the reply's bare form, if that was scanned too */
    bool placed, scanned_attached;
    spans *hits; /* for each matcher: every term found, or every end that the scan reported */
    value_set *sets;
    spans candidates, unseen;
    VECTOR(thread) threads[2];
    numbers stack;
    stamps visited;
} matching;

void release_matching(matching *w);
const spans *matcher_hits(matching *w, uint32_t matcher);
void select_matches(matching *w, uint32_t matcher, uint32_t sight, spans *out);
void select_trailing(matching *w, uint32_t matcher, uint32_t visible_end, spans *out);
uint32_t unfinished_match(matching *w, uint32_t matcher, uint32_t sight, uint32_t end);
void select_values(matching *w, const node_row *node, spans *out);
uint32_t unfinished_values(matching *w, const node_row *node, uint32_t end);

void fill_set(jmp_buf *out_of_memory, value_set *set, const char *values, uint32_t size);
void release_set(value_set *set);
/* A value's tag says whether its letter case counts. */
bool next_value(const value_set *set, uint32_t *at, span *value);
character symbol_at(const uint8_t *text, uint32_t start, uint32_t at, uint32_t end);
void append_plain(jmp_buf *out_of_memory, bytes *to, const uint8_t *text, uint32_t size);

/* For this stage's own files. */
uint32_t find_values(matching *w, value_set *set, uint32_t end);
uint32_t find_copies(matching *w, value_set *set, uint32_t end, const spans *unseen);
void join_run(matching *w, spans *runs, span run);
bool match_term(const reader *w, const term_row *term, uint32_t anchor_end, span *found);
bool bears_checksum(uint32_t checksum, const uint8_t *text, uint32_t size);
void match_pattern(matching *w, const matcher_row *row, const spans *ends, spans *found);
uint32_t unfinished_pattern(matching *w, uint32_t entry, uint32_t end);
