/* Stage 1: a reply goes in; its plain form, bitmaps and units come out. */
#pragma once
#include "base/bits.h"
#include "base/characters.h"
#include "base/program.h"

/* A tag from TAG_COUNTED on holds its span's number of words. The last two say how to read it as JSON. */
enum { TAG_COUNTED = MAX_TAG, TAG_MEMBER = MAX_TAG * 2, TAG_JSON_VALUE };

/* The kinds of span in a reply that is JSON. A number counts as a string, and a quoted one is only decoded. */
enum { VALUE_STRING, VALUE_KEY, VALUE_QUOTED };

/* From `view` on, view and input run in step again. */
typedef struct { uint32_t view, input; bool dropped; } shift;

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
    MAP_GLUE,    /* a link's brackets and target, which don't part the words around them */
    MAP_DISGUISE,/* where an escape, an entity or a mark inside a word begins */
    MAP_WORDY,   /* letters that make a word: those outside markers, headers, blocks and fences */
    MAP_WORD,    /* the first such letter of each word */
    MAP_SHOWN,   /* the first byte of each character outside blocks */
    MAP_LIMIT
};

typedef struct {
    jmp_buf *out_of_memory;
    program program;
    bool portable;
    uint64_t listed_words[WORD_SLOTS]; /* a hash table of abbreviations and sentence openers */
    uint8_t word_flags[WORD_SLOTS];
    uint64_t title_starts; /* a bit for the first character of each section's name, modulo 64 */

    const uint8_t *input, *text; /* as given, and in plain form */
    uint32_t input_size, input_end, size, end; /* each `end` is where attached blocks begin */
    uint32_t opening, visible_end;             /* after the blocks that open it; before those that end it */
    bool wide, disguised, is_laid_out;
    bytes copy;
    VECTOR(shift) shifts;
    spans attached, pending;       /* blocks passed apart, and then tool calls */
    uint32_t calls_start;          /* or NONE */
    spans call_bodies, arguments;  /* each call's arguments; the strings in those */
    numbers input_ranks, word_ranks, shown_ranks;

    VECTOR(uint64_t) map_store;
    uint64_t *map[MAP_LIMIT];
    spans unit[UNIT_LIMIT];
    uint64_t units_ready;
    numbers block_kinds;

    span json; /* the stretch that is JSON, tagged with whether it is cut off */
    spans values, tables;
    uint32_t nesting;
    numbers openers;     /* the square brackets that are open */
    spans pairs, labels; /* those that closed, and may be references; each label's key, and its target */

    /* Where markup, a quote, a bracket and an <a> began that more text could close; or NONE. */
    uint32_t unsettled, open_quote, open_bracket, open_anchor;
    const char *unknown; /* for each fact id, whether the caller's references lack it */
    size_t unknown_count;
} reader;

void index_word_lists(reader *w);
void read_reply(reader *w, const char *input, uint32_t size);
/* Find the lines, sentences and words. Some replies are judged without them. */
void lay_out(reader *w);
bool read_bare(reader *w, reader *bare);
void release_reader(reader *w);
const spans *unit_spans(reader *w, uint32_t unit);
void find_hidden_urls(reader *w, span within, spans *out);
span referred_target(const reader *w, span link);
uint32_t citation_end(const reader *w, uint32_t at);
uint32_t open_bracket_in(const reader *w, span passage);
uint32_t words_between(const reader *w, uint32_t start, uint32_t end);
uint32_t characters_before(reader *w, uint32_t at);
uint32_t input_offset(const reader *w, uint32_t at, bool is_end);
uint32_t view_offset(const reader *w, uint32_t at);
/* In code points. What is attached lies at the text's end in the first, and after it in the second. */
span outside_span(reader *w, span inside);
span span_in_input(reader *w, span inside);

/* The byte at `at`, or zero outside the reply's own text. `at - 1` may wrap around. */
static inline uint8_t peek(const reader *w, uint32_t at) { return at < w->end ? w->text[at] : 0; }
static inline bool has_calls(const reader *w) { return w->calls_start != NONE; }
/* Let the passes see the tool calls, if there are any. Returns the `end` to put back. */
static inline uint32_t take_in_calls(reader *w) {
    uint32_t end = w->end;
    if (has_calls(w)) w->end = w->size;
    return end;
}
static inline bool on(const reader *w, int map, uint32_t at) {
    return at < w->size && bit_at(w->map[map], at);
}

/* Whether a byte is one of those that may lie between two spans that touch. */
static inline bool is_filler(const reader *w, uint32_t at) {
    return is_space(w->text[at]) || is_emphasis(w->text[at]) || bit_at(w->map[MAP_MARKUP], at);
}

static inline bool has_words(const reader *w, uint32_t start, uint32_t end) {
    return next_set(w->map[MAP_WORDY], start, end) < end;
}

static inline uint32_t skip_indent(const reader *w, uint32_t at) {
    while (is_indent(peek(w, at))) at++;
    return at;
}

/* Pass the emphasis or the backslash that may stand before a citation. */
static inline uint32_t skip_lead(const reader *w, uint32_t at) {
    for (uint32_t left = 3; left && (is_emphasis(peek(w, at)) || peek(w, at) == '\\'); left--) at++;
    return at;
}

/* Whether only an indent and the marks of blockquotes stand before `at` on its line. */
static inline bool opens_line(const reader *w, uint32_t at) {
    for (uint32_t left = 32; left && (is_indent(peek(w, at - 1)) || peek(w, at - 1) == '>'); left--) at--;
    return !at || w->text[at - 1] == '\n';
}
