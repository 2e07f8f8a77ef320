/* Stage 2: the scan's raw reports go in; the exact spans of each term list and pattern come out. */
#pragma once
#include "automaton.h"
#include "kernel.h"
#include "read/read.h"

/* A step of a pattern's automaton; see steps.c. `accepts` is the team that has a match here, or NONE.
 * The teams that go on have each moved up by `gone` places, but for the first `moved`, whose old
 * places `words` lists from `kept` on. */
typedef struct { uint32_t from, symbol, to, teams, accepts, gone, moved, kept; } step;
enum { SETS_OUT = 1 }; /* in a symbol: a new team starts here */

/* For a pass over a whole text: the bytes with which a pattern's match can end, and for each ASCII
 * one the first that the pattern cannot tell from it, so that fewer steps need be learned. */
typedef struct { bool is_known, may_end[256]; uint8_t first_alike[128]; } pattern_letters;

typedef struct {
    VECTOR(step) steps;
    VECTOR(pattern_letters) letters; /* for each matcher */
    numbers words, crews, first_crews, draft;
    uint32_t misses, joint_crew; /* the last one that was asked for, or 0 */
} step_memory;

static inline step *step_for(const step_memory *m, uint32_t crew, uint32_t symbol) {
    return &m->steps.at[(crew + (symbol * 0x9E3779B1 >> 16)) & (m->steps.count - 1)];
}

/* The values of a `given`, or of a list of terms. Each automaton is built when it is first needed. */
typedef struct {
    bytes text; /* in plain form, each value followed by VALUE_END */
    automaton spelled, whole, hosts, runs;
    bool firsts[256];   /* the bytes at which a value may start */
    uint64_t shapes[32]; /* for each first letter, a bit for the length of each word with it */
    numbers word_ranks; /* for each symbol of `runs`, how many words have begun */
} value_set;

typedef struct { uint64_t key; uint32_t signal, length : 31, runs_on : 1; } word_slot;

/* The words that the kernel looks up. Most others are turned away by the `filter`. */
typedef struct {
    uint8_t *filter;
    word_slot *slots;
    uint32_t shift;
    uint32_t longest_tail; /* the most characters that a term has after such a word */
    bool scans_for_terms; /* some term has no such word, and is left to the scan */
} word_index;

typedef struct matching {
    jmp_buf *out_of_memory;
    program program;
    reader *reply;
    const word_index *words;
    step_memory *memory;
    stipule_matches reported;
    VECTOR(stipule_match) found_words;
    bytes letters;
    struct matching *bare; /* the same on the reply's bare form, if that was scanned too */
    uint32_t scanned_from, scanned_size;
    uint64_t live; /* a bit for each matcher that has hits */
    bool placed, scanned_attached;
    bool is_flooded;      /* the scan was given up, so a pattern may end anywhere */
    uint32_t alphabet[5]; /* if so, a bit for each ASCII character that it has, and a word for the rest */
    bytes triples;        /* a flag for the hash of each three bytes in it */
    uint64_t spellable;   /* and a bit for each matcher that those allow */
    uint32_t open_end;    /* the end for which `open_terms` has each list's first unfinished term */
    numbers open_terms, term_chains;
    uint32_t longest_term;
    spans *hits; /* for each matcher: every term found, or every end that the scan reported */
    value_set *sets;
    spans candidates, unseen, unchecked;
    numbers stack, team_ends;
    stamps visited;
} matching;

bool index_words(word_index *index, const program *p);
void look_up_words(matching *w);
/* For a few plain ASCII words that were not read, with a space before them. The reader needs only `text` and its size. */
bool has_listed_word(matching *w);
bool may_end_pattern(matching *w, uint64_t matchers);
static inline bool has_reports(const matching *w) { return w->reported.count || w->found_words.count || w->is_flooded; }
int scan_forms(const stipule_workspace *caller, matching *first, bool is_second);
void release_matching(matching *w);
void release_memory(step_memory *m);
const spans *matcher_hits(matching *w, uint32_t matcher);
#define MATCHER_BIT(matcher) (1ull << (matcher) % 63)
#define ALWAYS_LIVE (1ull << 63)
uint64_t live_matchers(matching *w);
bool has_match_after(matching *w, uint64_t matchers, uint32_t at);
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
bool match_term(const reader *w, const term_row *term, uint32_t anchor_end, uint32_t known, span *found);
bool bears_checksum(uint32_t checksum, const uint8_t *text, uint32_t size);
/* `found` gets the longest match from each start. `ends` is sorted by its spans' starts, or NULL for all. */
void match_pattern(matching *w, uint32_t matcher, const spans *ends, spans *found);
uint32_t unfinished_pattern(matching *w, uint32_t matcher, uint32_t end);
bool any_ends_after(matching *w, uint64_t matchers, uint32_t at);
uint32_t enlist_first_crew(matching *w, uint32_t matcher, bool from_everywhere);
static inline uint32_t first_crew(matching *w, uint32_t matcher, bool from_everywhere) {
    uint32_t known = w->memory->steps.count ? w->memory->first_crews.at[2 * matcher + from_everywhere] : 0;
    return known ? known : enlist_first_crew(w, matcher, from_everywhere);
}
uint32_t joint_crew(matching *w, uint64_t matchers);
const step *learn_step(matching *w, uint32_t crew, uint32_t teams, uint32_t symbol, uint32_t at, uint32_t code);
void note_spellings(matching *w);
/* Whether a pattern could match, by those. */
bool can_spell(matching *w, uint32_t entry);
const pattern_letters *letters_of(matching *w, uint32_t matcher);

/* A pattern's states follow its accepting one, up to that of the next pattern. */
static inline uint32_t first_state(const program *p, uint32_t matcher) {
    uint32_t at = p->matcher[matcher].entry;
    while (at && p->state[at].kind != STATE_ACCEPT) at--;
    return at + 1;
}

static inline bool in_word(const matching *w, uint32_t at) {
    uint8_t c = at < w->reply->size ? w->reply->text[at] : 0;
    return c < 0x80 ? c == '_' || is_alnum(c) : bit_at(w->reply->map[MAP_LETTER], at);
}
