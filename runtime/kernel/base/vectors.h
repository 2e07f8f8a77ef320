/* Growing arrays, and lists of spans. The `w` of a macro is any stage's state. */
#pragma once
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "generated.h"

#define VECTOR(type) struct { type *at; uint32_t count, capacity; }

/* Offsets are bytes of the view. A list of spans is sorted and has no overlaps. */
typedef struct { uint32_t start, end, tag; } span;
typedef VECTOR(span) spans;
typedef VECTOR(uint32_t) numbers;
typedef VECTOR(char) bytes;

/* Where memory runs out, this jumps back to the entry point. */
void *grow(jmp_buf *out_of_memory, void *at, uint32_t *capacity, size_t needed, size_t size);

#define RESERVE(w, vector, needed) \
    ((size_t)(needed) > (vector).capacity \
         ? (void)((vector).at = grow((w)->out_of_memory, (vector).at, &(vector).capacity, needed, sizeof *(vector).at)) \
         : (void)0)
#define PUSH(w, vector, ...) \
    (RESERVE(w, vector, (size_t)(vector).count + 1), (vector).at[(vector).count++] = (__VA_ARGS__))
#define LAST(vector) ((vector).at[(vector).count - 1])
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define RELEASE(vector) (free((vector).at), memset(&(vector), 0, sizeof(vector)))
#define add_span(w, list, start, end, tag) PUSH(w, *(list), (span){start, end, tag})
#define append(w, to, from, size) append_bytes((w)->out_of_memory, to, from, size)

static inline void append_bytes(jmp_buf *out_of_memory, bytes *to, const void *from, size_t size) {
    if (!size) return;
    if (to->count + size > to->capacity) to->at = grow(out_of_memory, to->at, &to->capacity, to->count + size, 1);
    memcpy(to->at + to->count, from, size);
    to->count += (uint32_t)size;
}

/* A set that is emptied in one step: an index is in it while its mark equals `clock`. */
typedef struct { numbers marks; uint32_t clock; } stamps;

static inline uint32_t next_stamp(jmp_buf *out_of_memory, stamps *set, uint32_t count) {
    numbers *marks = &set->marks;
    if (!++set->clock) set->clock = 1, marks->count = 0;
    if (count > marks->capacity) marks->at = grow(out_of_memory, marks->at, &marks->capacity, count, sizeof *marks->at);
    while (marks->count < count) marks->at[marks->count++] = 0;
    return set->clock;
}

/* The number of spans that start before `at`. */
static inline uint32_t starting_before(const spans *list, uint32_t at) {
    uint32_t low = 0, count = list->count;
    if (!count || at <= list->at[0].start) return 0;
    for (uint32_t half; (half = count / 2); count -= half) low += list->at[low + half].start < at ? half : 0;
    return low + 1;
}

static inline int by_place(const void *a, const void *b) {
    const span *first = a, *second = b;
    if (first->start != second->start) return first->start < second->start ? -1 : 1;
    return (first->end < second->end) - (first->end > second->end);
}

/* Leftmost first, and then longest. */
static inline void sort_spans(spans *list) {
    if (list->count > 1) qsort(list->at, list->count, sizeof(span), by_place);
}

static inline const span *span_around(const spans *list, uint32_t at) {
    uint32_t before = starting_before(list, at + 1);
    return before && at < list->at[before - 1].end ? &list->at[before - 1] : NULL;
}
