/* What the files that look for markup share. */
#pragma once
#include "passes.h"

#define DEEPEST_CONTAINER 32
#define LONGEST_CODE_MARK 8

enum { LEAF_TEXT, LEAF_TABLE, LEAF_HTML, LEAF_FENCE, LEAF_OPEN_FENCE };

/* A paragraph, heading, table or fence. No code span, tag or link runs past the end of one. */
typedef struct { uint32_t start, end, kind; } leaf;

/* The walk over lists and blockquotes. It goes only as far as it is asked to. */
typedef struct {
    leaf current;
    uint32_t next;    /* where the next line starts */
    uint32_t growing; /* the start of the first leaf that more text could change, or NONE */
    bool mid_line;
    uint32_t depth;
    uint8_t indent[DEEPEST_CONTAINER]; /* of each open list item's content; 0 for a blockquote */
} outline;

/* A search of the text from `start` to the reader's `end`. */
typedef struct {
    uint32_t start;
    uint32_t floor; /* the end of the last thing found */
    outline lines;
    uint32_t no_closer_before[LONGEST_CODE_MARK + 1], cell_end;
    uint32_t stray_marks, last_opener; /* fence marks that pair with none, and the last that opens */
    uint64_t never_closed;             /* a bit for each tag that has no closing one further on */
    bool unpaired;                     /* nested tags failed to pair up once, and are not tried again */
    uint32_t last_header;              /* the first line that may yet head a table, once it is asked for */
    uint32_t mentions;
    bool in_string;
    uint32_t last_link;                /* where the last link opened, since none can hold another */
    uint32_t last_text_end, anchor;    /* the end of the last `[text]`; the index of an open <a> */
} search;

void restart_outline(outline *o, uint32_t at, bool mid_line);
const leaf *leaf_at(reader *w, outline *o, uint32_t at);

void search_within(reader *w, uint32_t start, uint32_t end, bool in_string);
void search_value(reader *w, uint32_t gap, span value);
uint32_t take_code(reader *w, search *s, uint32_t start);
void find_open_fence(reader *w, const search *s);
uint32_t take_tag(reader *w, search *s, uint32_t start);
uint32_t take_implied_block(reader *w, search *s);
void add_block(reader *w, span block, uint32_t body_start, uint32_t body_end);
uint32_t take_url(reader *w, uint32_t floor, uint32_t at);
uint32_t take_autolink(reader *w, uint32_t start);
uint32_t take_closing_bracket(reader *w, search *s, uint32_t close);
void resolve_references(reader *w);

static inline void hide(reader *w, uint32_t start, uint32_t end) {
    fill_bits(w->map[MAP_HIDDEN], start, end, true);
    silence(w, start, end);
}

/* Take a stretch out of the layout as well: it adds no word and no line. */
static inline void lift_out(reader *w, uint32_t start, uint32_t end, bool parts_words) {
    hide(w, start, end);
    fill_bits(w->map[MAP_WORDY], start, end, false);
    fill_bits(w->map[MAP_NEWLINE], start, end, false);
    if (parts_words) fill_bits(w->map[MAP_SPACE], start, end, true);
}

static inline void note_disguise(reader *w, uint32_t at) {
    fill_bits(w->map[MAP_DISGUISE], at, at + 1, true);
    w->disguised = true;
}

/* Marks that stand inside a word don't part it for a reader. */
static inline void note_if_inside_word(reader *w, uint32_t start, uint32_t end) {
    if (!on(w, MAP_LETTER, start - 1)) return;
    uint8_t next = peek(w, end);
    if (on(w, MAP_LETTER, end) || (next && strchr("*~<[", next))) note_disguise(w, start);
}

/* Where whatever opens at `at` must close. In a table, a bar ends the cell even inside code. */
static inline uint32_t leaf_limit(const reader *w, search *s, const leaf *in, uint32_t at) {
    if (in->kind != LEAF_TABLE) return in->end;
    if (s->cell_end > at) return s->cell_end;
    while (at < in->end && w->text[at] != '\n' && (w->text[at] != '|' || w->text[at - 1] == '\\')) at++;
    return s->cell_end = at;
}

/* JSON's `\n` in JSON that stands among prose. LaTeX and paths go on in lower case. */
static inline bool is_escaped_break(const reader *w, uint32_t at) {
    return w->text[at] == '\\' && peek(w, at + 1) == 'n' && !is_lower(peek(w, at + 2));
}

static inline uint32_t run_end(const reader *w, uint32_t at) {
    for (uint8_t mark = w->text[at]; peek(w, at) == mark;) at++;
    return at;
}

static inline uint32_t next_byte(const reader *w, uint8_t wanted, uint32_t at, uint32_t end) {
    const uint8_t *found = at < end ? memchr(w->text + at, wanted, end - at) : NULL;
    return found ? (uint32_t)(found - w->text) : end;
}

static inline bool ends_line(const reader *w, uint32_t at) {
    at = skip_indent(w, at);
    return at >= w->end || w->text[at] == '\n';
}

/* A full-width sign reads as its plain form, but Markdown makes nothing of it. */
static inline bool is_typed(const reader *w, uint32_t at) {
    return !w->shifts.count || w->input[input_offset(w, at, false)] < 0x80;
}

static inline bool spells(const reader *w, uint32_t at, const char *word, uint32_t length) {
    for (uint32_t i = 0; i < length; i++)
        if (lower(peek(w, at + i)) != (uint8_t)word[i]) return false;
    return true;
}

/* Whether the text is one of some words, each of which a space follows. */
static inline bool is_one_of(const reader *w, uint32_t start, uint32_t end, const char *words) {
    for (const char *space; (space = strchr(words, ' ')); words = space + 1)
        if (space - words == end - start && spells(w, start, words, end - start)) return true;
    return false;
}

static inline uint32_t name_end(const reader *w, uint32_t at) {
    if (!is_alpha(peek(w, at))) return at;
    while (is_alnum(peek(w, at)) || peek(w, at) == '-' || peek(w, at) == '_') at++;
    return at;
}

/* The index of the declared block that has this name, or NONE. A tool's arguments hide nothing. */
static inline uint32_t tag_named(const reader *w, uint32_t start, uint32_t end) {
    for (uint32_t tag = 0; start < w->calls_start && tag < w->program.tag_count; tag++) {
        uint32_t name = w->program.tag[tag].string;
        if (w->program.string[name].length == end - start && spells(w, start, string_at(&w->program, name), end - start)) return tag;
    }
    return NONE;
}
