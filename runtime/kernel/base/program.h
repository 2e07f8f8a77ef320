/* A mode's rule program, whose tables `runtime/program.py` lays out. */
#pragma once
#include "vectors.h"

#define WORD_SLOTS 1024
#define MAX_TAG 0x20000000
#define ID_COMPLETE 0x80 /* in a step of the fact ids' automaton; the rest is the next state */

typedef struct {
    uint32_t *words;
#define X(name) const name##_row *name; uint32_t name##_count;
    FOR_EACH_TABLE(X)
#undef X
} program;

bool load_program(program *p, const char *data, size_t size);

static inline const char *string_at(const program *p, uint32_t index) {
    return (const char *)p->byte + p->string[index].start;
}
static inline bool is_spans(const program *p, uint32_t node) {
    return node < p->node_count && p->node[node].op < FIRST_VALUE_OP;
}
static inline bool is_value(const program *p, uint32_t node) {
    return node < p->node_count && p->node[node].op >= FIRST_VALUE_OP;
}
