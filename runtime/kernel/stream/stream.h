/* Stage 4, for a reply that is still arriving: how much of it is safe to show.
 *
 * The invariant: whatever text follows, no error rule will place a finding that starts before the
 * hold, unless that finding is on the reply as a whole. Each step may only err towards holding more.
 */
#pragma once
#include "evaluate/evaluate.h"

/* Where a list's spans start and what they cover is final before `cover`. Those that start before
 * `whole` also have their final ends. */
typedef struct { uint32_t cover, whole; } horizon;
typedef struct { double low, high; } bounds;

typedef struct {
    jmp_buf *out_of_memory;
    program program;
    reader *reply;
    matching *matches;
    evaluation *rules;
    uint32_t settled_text, settled_layout;
    VECTOR(horizon) horizons;
    /* What this look has asked about: matchers and units. No match of those that is
     * yet to come starts before the frontier. */
    uint64_t matchers, units;
    uint32_t frontier;
    bool limits_passages;  /* a rule holds each passage until it ends */
    bool awaits_table;     /* the layout waits to see whether the last line heads one */
    uint32_t open_bracket; /* the bracket that may never close, or NONE */
} settling;

stipule_settled settle(settling *w, const char *levels, uint32_t held);
bool is_stirred(stipule_watch *watch, const uint8_t *input, uint32_t size);
bool ends_no_match(stipule_watch *watch, matching *glimpse, const uint8_t *input, uint32_t seen);

/* For this stage's own files. */
uint32_t settled_text(const settling *w);
uint32_t settled_layout(settling *w, uint32_t text);
uint32_t possible_header(const settling *w);
uint32_t last_line_start(const settling *w);
bool shows_text(const reader *r, uint32_t at, uint32_t text);
stipule_watch watch_after(settling *w, uint32_t hold);
uint32_t match_cover(settling *w, uint32_t matcher, uint32_t sight);
void begin_horizons(settling *w);
horizon horizon_of(settling *w, uint32_t node);
bounds bounds_of(settling *w, uint32_t node, span unit, uint32_t index, horizon own);
