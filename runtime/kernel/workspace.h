/* What the kernel's files share: the program, the buffers of one reply, and small helpers. */
#pragma once
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "generated.h"
#include "kernel.h"

#define WORD_SLOTS 1024
#define VECTOR(type) struct { type *at; uint32_t count, capacity; }

/* Offsets are bytes of the view. A list of spans is sorted and has no overlaps. */
typedef struct { uint32_t start, end, tag; } span;
typedef VECTOR(span) spans;
typedef VECTOR(uint32_t) numbers;
typedef VECTOR(char) bytes;

/* Tags that say how to read a span as JSON. */
enum { TAG_MEMBER = 0x40000000, TAG_JSON_VALUE };

/* From `view` on, view and input run in step again. */
typedef struct { uint32_t view, input; bool dropped; } shift;
typedef struct { uint32_t state, end; } thread;

/* In a reply that is still arriving, where a list's spans start and what they cover is final before
 * `cover`, and those that start before `whole` also have their final ends. */
typedef struct { uint32_t cover, whole; } horizon;
typedef struct { double low, high; } bounds;

/* The first eight are what the classifier fills. */
enum {
    MAP_SPACE,   /* parts words: white space, and also blocks and fences */
    MAP_LETTER,  /* letters, digits and accents */
    MAP_NEWLINE,
    MAP_STOP,    /* may end a sentence or start a bullet */
    MAP_LEAD,    /* may start something that is not prose */
    MAP_BRACKET,
    MAP_QUOTE,
    MAP_WIDE,    /* not ASCII */
    MAP_HIDDEN,  /* not prose */
    MAP_MARKUP,  /* tags and blocks: the reader never sees them */
    MAP_WORDY,   /* letters that make a word: those outside markers, headers, blocks and fences */
    MAP_WORD,    /* the first such letter of each word */
    MAP_SHOWN,   /* the first byte of each character outside blocks */
    MAP_LIMIT
};

typedef struct {
    uint32_t *words;
#define X(name) const name##_row *name; uint32_t name##_count;
    FOR_EACH_TABLE(X)
#undef X
} program;

typedef struct {
    stipule_workspace shown;
    program program;
    jmp_buf out_of_memory;
    bool portable;
    uint64_t listed_words[WORD_SLOTS]; /* a hash table of abbreviations and sentence openers */
    uint8_t word_flags[WORD_SLOTS];

    const uint8_t *input, *text; /* as given, and in plain form */
    uint32_t input_size, input_end, size, end; /* each `end` is where attached blocks begin */
    uint32_t visible_end, largest_size;
    bool wide, scanned_attached;
    bytes copy;
    VECTOR(shift) shifts;
    spans attached, pending;
    numbers input_ranks, word_ranks, shown_ranks;

    VECTOR(uint64_t) map_store;
    uint64_t *map[MAP_LIMIT];
    spans unit[UNIT_LIMIT];
    uint64_t units_ready;
    numbers block_kinds;
    span walked; /* the JSON value that `children` lists */
    spans children;

    bool matches_placed;
    spans *hits;    /* for each matcher: every term found, or every end that the scan reported */
    spans *results; /* for each node */
    const spans **ready; /* for each node, once it has been computed */
    bool *fired;
    spans candidates;
    VECTOR(thread) threads[2];
    numbers stack, stamps, seen;
    uint32_t clock;

    /* Where a tag or code mark, a quote and a bracket began that more text could close; or NONE. */
    uint32_t unsettled, open_quote, open_bracket;
    uint32_t settled_text, settled_layout;
    VECTOR(horizon) horizons;

    uint32_t finish;
    const char *unknown;
    size_t unknown_count;
    bytes output, warnings, paths, records, key, other_key;
} workspace;

/* workspace.c */
void *grow(workspace *w, void *at, uint32_t *capacity, size_t needed, size_t size);

#define RESERVE(w, vector, needed) \
    ((size_t)(needed) > (vector).capacity \
         ? (void)((vector).at = grow(w, (vector).at, &(vector).capacity, needed, sizeof *(vector).at)) \
         : (void)0)
#define PUSH(w, vector, ...) \
    (RESERVE(w, vector, (size_t)(vector).count + 1), (vector).at[(vector).count++] = (__VA_ARGS__))
#define LAST(vector) ((vector).at[(vector).count - 1])
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static inline void add_span(workspace *w, spans *list, uint32_t start, uint32_t end, uint32_t tag) {
    PUSH(w, *list, (span){start, end, tag});
}

static inline void append(workspace *w, bytes *to, const void *from, size_t size) {
    if (!size) return;
    RESERVE(w, *to, to->count + size);
    memcpy(to->at + to->count, from, size);
    to->count += (uint32_t)size;
}

/* The number of spans that start before `at`. */
static inline uint32_t starting_before(const spans *list, uint32_t at) {
    uint32_t low = 0, count = list->count;
    if (!count || at <= list->at[0].start) return 0;
    for (uint32_t half; (half = count / 2); count -= half) low += list->at[low + half].start < at ? half : 0;
    return low + 1;
}

static inline const span *span_around(const spans *list, uint32_t at) {
    uint32_t before = starting_before(list, at + 1);
    return before && at < list->at[before - 1].end ? &list->at[before - 1] : NULL;
}

/* The byte at `at`, or zero outside the reply's own text. `at - 1` may wrap around. */
static inline uint8_t peek(const workspace *w, uint32_t at) { return at < w->end ? w->text[at] : 0; }
static inline bool on(const workspace *w, int map, uint32_t at) {
    return at < w->size && bit_at(w->map[map], at);
}

static inline bool is_digit(uint32_t c) { return c - '0' < 10; }
static inline bool is_upper(uint32_t c) { return c - 'A' < 26; }
static inline bool is_lower(uint32_t c) { return c - 'a' < 26; }
static inline bool is_alpha(uint32_t c) { return is_upper(c) || is_lower(c); }
static inline bool is_alnum(uint32_t c) { return is_alpha(c) || is_digit(c); }
static inline bool is_space(uint32_t c) { return c == ' ' || c - '\t' < 5; }
static inline bool is_indent(uint32_t c) { return c == ' ' || c == '\t'; }
static inline bool is_emphasis(uint32_t c) { return c == '*' || c == '_'; }
static inline bool is_continuation(uint8_t c) { return (c & 0xC0) == 0x80; }
static inline uint8_t lower(uint8_t c) { return is_upper(c) ? c + 32 : c; }

/* Whether a byte is one of those that may lie between two spans that touch. */
static inline bool is_filler(const workspace *w, uint32_t at) {
    return is_space(w->text[at]) || is_emphasis(w->text[at]) || bit_at(w->map[MAP_MARKUP], at);
}

static inline bool has_words(const workspace *w, uint32_t start, uint32_t end) {
    return next_set(w->map[MAP_WORDY], start, end) < end;
}

static inline uint32_t skip_indent(const workspace *w, uint32_t at) {
    while (is_indent(peek(w, at))) at++;
    return at;
}

static inline const char *string_at(const workspace *w, uint32_t index) {
    return (const char *)w->program.byte + w->program.string[index].start;
}

/* program.c */
bool load_program(program *p, const char *data, size_t size);

/* unicode.c */
typedef struct { uint32_t code, size; } character;
character decode_wide(const uint8_t *text, uint32_t at, uint32_t end);
character decode_before(const uint8_t *text, uint32_t at);
bool is_letter(uint32_t code);
bool is_capital(uint32_t code);
bool is_unspaced(uint32_t code);
uint32_t fold_wide(uint32_t code);
uint32_t plain_form(uint32_t code);
void append_character(workspace *w, bytes *to, uint32_t code);

static inline character decode(const uint8_t *text, uint32_t at, uint32_t end) {
    return text[at] < 0x80 ? (character){text[at], 1} : decode_wide(text, at, end);
}
static inline uint32_t fold(uint32_t code) { return code < 0x80 ? lower(code) : fold_wide(code); }

/* view.c */
void make_view(workspace *w);
uint32_t input_offset(const workspace *w, uint32_t at, bool is_end);
uint32_t view_offset(const workspace *w, uint32_t at);
span outside_span(workspace *w, span inside);

/* classify.c, markup.c, layout.c, headers.c, sentences.c, brackets.c, units.c */
void classify(workspace *w);
void find_markup(workspace *w);
void find_layout(workspace *w);
typedef struct { uint32_t end, section, level; bool colon; } header;
bool header_at(workspace *w, uint32_t at, uint32_t line_end, bool mid_line, header *found);
typedef struct { uint32_t end; bool ends, asks; } stop;
void index_word_lists(workspace *w);
stop read_stop(const workspace *w, uint32_t at, uint32_t sentence_start, uint32_t line_end);
uint32_t citation_end(const workspace *w, uint32_t at);
void find_brackets(workspace *w);
void find_open_bracket(workspace *w);
void find_quotes(workspace *w);
void count_words(workspace *w);
uint32_t words_between(const workspace *w, uint32_t start, uint32_t end);
uint32_t characters_before(workspace *w, uint32_t at);
const spans *unit_spans(workspace *w, uint32_t unit);

/* terms.c, patterns.c, matches.c */
uint32_t match_title(const workspace *w, const term_row *term, uint32_t at);
bool match_term(const workspace *w, const term_row *term, uint32_t anchor_end, span *found);
void match_pattern(workspace *w, uint32_t entry, const spans *ends, spans *found);
uint32_t next_stamp(workspace *w, numbers *stamps, uint32_t count);
const spans *matcher_hits(workspace *w, uint32_t matcher);
void select_matches(workspace *w, uint32_t matcher, bool anywhere, spans *out);
void select_trailing(workspace *w, uint32_t matcher, uint32_t visible_end, spans *out);

/* json.c */
uint32_t json_kind(workspace *w, span s);
void json_children(workspace *w, span s, uint32_t kind, spans *out);
void json_key(workspace *w, span member, bytes *key);
bool json_key_is(workspace *w, const bytes *key, uint32_t string);
span json_member_value(workspace *w, span member);
double json_number(workspace *w, span s);

/* numbers.c */
double parse_decimal(const uint8_t *text, uint32_t at, uint32_t end, bool in_prose);
double first_number(const workspace *w, span s);
bool is_listed(workspace *w, uint32_t node, span s);

/* unfinished.c, horizon.c, settle.c */
uint32_t unfinished_pattern(workspace *w, uint32_t entry, uint32_t end);
uint32_t unfinished_match(workspace *w, uint32_t matcher, uint32_t end);
void begin_horizons(workspace *w);
horizon horizon_of(workspace *w, uint32_t node);
bounds bounds_of(workspace *w, uint32_t node, span unit, uint32_t index, horizon own);
bool settle(workspace *w, const char *levels, uint32_t *hold);

/* select.c, relate.c, evaluate.c, report.c */
const spans *compute_node(workspace *w, uint32_t node);
static inline const spans *select_node(workspace *w, uint32_t node) {
    return w->ready[node] ? w->ready[node] : compute_node(w, node);
}
void relate(workspace *w, const node_row *node, const spans *left, const spans *right, spans *out);
double evaluate(workspace *w, uint32_t node, span unit, uint32_t index);
uint32_t mark_present(workspace *w, const node_row *node, span unit);
void judge(workspace *w, const char *levels, uint32_t cap, bool edits);
