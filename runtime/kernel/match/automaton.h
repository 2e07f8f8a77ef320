/* States with hashed edges, built at run time from a request's own values. State 0 is the root. */
#pragma once
#include "base/vectors.h"

typedef struct { uint32_t from, symbol, to, sibling; } edge;
/* `link` leads to the longest suffix that has a state, and `last` is the newest edge from here. */
typedef struct { uint32_t depth, link, note, last; } vertex;

typedef struct {
    jmp_buf *out_of_memory;
    VECTOR(vertex) states;
    VECTOR(edge) edges; /* edge 0 stands for none */
    numbers slots;
    bool built;
} automaton;

/* The address is a seed that the author of a text cannot know. */
static inline uint32_t *slot_for(const automaton *a, uint32_t from, uint32_t symbol) {
    uint64_t hash = (((uint64_t)from << 32 | symbol) ^ (uintptr_t)a) * 0x9E3779B97F4A7C15;
    for (uint32_t at = (uint32_t)((hash ^ hash >> 29) * 0x9E3779B97F4A7C15 >> 32);; at++) {
        uint32_t *slot = &a->slots.at[at & (a->slots.count - 1)];
        if (!*slot || (a->edges.at[*slot].from == from && a->edges.at[*slot].symbol == symbol)) return slot;
    }
}

/* Where an edge leads, or 0 if there is none. */
static inline uint32_t follow_edge(const automaton *a, uint32_t from, uint32_t symbol) {
    return a->edges.at[*slot_for(a, from, symbol)].to;
}

static inline void lay_slots(automaton *a, uint32_t count) {
    RESERVE(a, a->slots, count);
    memset(a->slots.at, 0, (size_t)(a->slots.count = count) * sizeof *a->slots.at);
    for (uint32_t i = 1; i < a->edges.count; i++) *slot_for(a, a->edges.at[i].from, a->edges.at[i].symbol) = i;
}

static inline uint32_t add_state(automaton *a, uint32_t depth, uint32_t link, uint32_t note) {
    PUSH(a, a->states, (vertex){depth, link, note, 0});
    return a->states.count - 1;
}

static inline void add_edge(automaton *a, uint32_t from, uint32_t symbol, uint32_t to) {
    if (a->edges.count > a->slots.count / 4) lay_slots(a, a->slots.count * 2);
    PUSH(a, a->edges, (edge){from, symbol, to, a->states.at[from].last});
    *slot_for(a, from, symbol) = a->states.at[from].last = a->edges.count - 1;
}

/* Follow an edge of a trie, which is made if need be. */
static inline uint32_t descend(automaton *a, uint32_t from, uint32_t symbol) {
    uint32_t to = follow_edge(a, from, symbol);
    if (!to) add_edge(a, from, symbol, to = add_state(a, a->states.at[from].depth + 1, 0, 0));
    return to;
}

static inline void add_key(automaton *a, const numbers *key) {
    uint32_t state = 0;
    for (uint32_t i = 0; i < key->count; i++) state = descend(a, state, key->at[i]);
    a->states.at[state].note = true;
}

static inline bool has_key(const automaton *a, const numbers *key) {
    uint32_t state = 0;
    for (uint32_t i = 0; i < key->count; i++)
        if (!(state = follow_edge(a, state, key->at[i]))) return false;
    return a->states.at[state].note;
}

static inline void begin_automaton(automaton *a, jmp_buf *out_of_memory) {
    a->out_of_memory = out_of_memory;
    a->states.count = a->edges.count = 0;
    add_state(a, 0, 0, 0);
    PUSH(a, a->edges, (edge){0});
    lay_slots(a, 64);
}

static inline void release_automaton(automaton *a) { RELEASE(a->states), RELEASE(a->edges), RELEASE(a->slots); }
