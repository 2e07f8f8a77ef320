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
} settling;

stipule_settled settle(settling *w, const char *levels);

/* For this stage's own files. */
void begin_horizons(settling *w);
horizon horizon_of(settling *w, uint32_t node);
bounds bounds_of(settling *w, uint32_t node, span unit, uint32_t index, horizon own);
