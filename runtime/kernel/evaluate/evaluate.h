/* Stage 3: units and matches go in; each node's spans or value, and the findings, come out. */
#pragma once
#include "match/match.h"

typedef struct {
    jmp_buf *out_of_memory;
    program program;
    reader *reply;
    matching *matches;
    const stipule_workspace *shown;
    uint32_t finish;
    spans *results;      /* for each node */
    const spans **ready; /* for each node, once it has been computed */
    uint64_t *guards;    /* for each node; see `is_ruled_out` */
    uint64_t live;       /* a bit for each matcher that may have a match, and the top one */
    bool *fired;         /* for each rule */
    span walked;         /* the JSON value that `children` lists */
    spans children, candidates;
    stamps seen;
    numbers symbols;
    char reason[STIPULE_LONGEST_REASON];
    bytes output, warnings, paths, records, key, other_key;
} evaluation;

void release_evaluation(evaluation *w);
void find_guards(evaluation *w);
/* A node's guard has the matchers, modulo 63, of which one must match for it to have spans or be true.
 * Most rules are guarded, and most replies have none of their words. */
static inline bool is_ruled_out(const evaluation *w, uint32_t node) { return !(w->guards[node] & w->live); }
const spans *compute_node(evaluation *w, uint32_t node);
static inline const spans *select_node(evaluation *w, uint32_t node) {
    return w->ready[node] ? w->ready[node] : compute_node(w, node);
}
double evaluate(evaluation *w, uint32_t node, span unit, uint32_t index);
void judge(evaluation *w, const char *levels, uint32_t cap, bool edits);

static inline double constant_of(const node_row *node) {
    union { uint64_t bits; double value; } constant = {(uint64_t)node->b << 32 | node->a};
    return constant.value;
}

static inline bool is_counted(span s) { return s.tag >= TAG_COUNTED && s.tag < TAG_MEMBER; }

/* For this stage's own files. */
void relate(reader *w, const node_row *node, const spans *left, const spans *right, spans *out);
uint32_t mark_present(evaluation *w, const node_row *node, span unit);
uint32_t json_kind(evaluation *w, span s);
void json_children(evaluation *w, span s, uint32_t kind, spans *out);
void json_text(evaluation *w, span s, bytes *text);
uint32_t json_misfit(evaluation *w, uint32_t schema, span s);
const span *call_body(const evaluation *w, span s);
void json_key(evaluation *w, span member, bytes *key);
bool json_key_is(evaluation *w, const bytes *key, uint32_t string);
span json_member_value(evaluation *w, span member);
double json_number(evaluation *w, span s);
bool groups_thousands(const uint8_t *text, uint32_t at, uint32_t end);
double parse_decimal(const uint8_t *text, uint32_t at, uint32_t end, bool in_prose);
double first_number(const evaluation *w, span s);
bool is_member(evaluation *w, value_set *set, span unit);
bool is_on(evaluation *w, value_set *set, span s);
bool is_listed(evaluation *w, uint32_t node, span s);
