/* The kernel: a rule program, a reply and Hyperscan's matches go in; findings come out.
 *
 * For one reply: stipule_attach for each block and tool call, stipule_read, which calls back for
 * the scans, then stipule_judge and stipule_select in any order.
 *
 * There is no global state. A workspace serves one thread at a time. Input is UTF-8, and need not
 * be valid. Time and memory are linear in its length. Offsets that leave the kernel count code
 * points in the text as it was given. A negative return value is one of the codes below.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { STIPULE_NO_MEMORY = -1, STIPULE_TOO_LONG = -2, STIPULE_SCAN_FAILED = -3 };
enum { STIPULE_LONGEST_REASON = 240 };
/* How to read. A reply that is still arriving is also scanned for context that no match asks for. */
enum { STIPULE_ANYWHERE = 1, STIPULE_ARRIVING = 2 };
/* What to select. The last gives what is attached its own offsets, after the text's end. */
enum { STIPULE_NODE, STIPULE_UNIT, STIPULE_NODE_IN_INPUT };

typedef struct {
    uint32_t signal, end;
} stipule_match;

typedef struct {
    stipule_match *at;
    size_t count, capacity, limit;
} stipule_matches;

/* What a look at a stream leaves behind, so that text which cannot change its verdict needs none. */
typedef struct {
    uint32_t is_set, kinds; /* the kinds of byte that call for a look */
    uint32_t passed, from;  /* where bytes are yet to be sorted, and where a match could start */
    uint32_t state;
    uint32_t term_letters;  /* how many more letters a term that is under way could take */
    uint32_t held;          /* the look's `safe`, in bytes */
    uint32_t quiet;         /* no term or pattern has a match that starts before this, or ever will */
    uint64_t matchers;      /* a bit for each matcher whose match would call for one */
} stipule_watch;

typedef struct {
    int32_t safe;    /* no error rule can still fault the text before this offset */
    int32_t blocked; /* whether an error is already certain */
    int32_t has_blocks;
    stipule_watch watch;
} stipule_settled;

/* The part of a workspace that its caller may see. */
typedef struct {
    const struct stipule_calls *calls;
    const char *output; /* what the last call wrote */
    /* The caller scans a text with the mode's first or second database, if it has one, and appends
     * the reports, with realloc, up to their limit. It returns 0, or else STIPULE_SCAN_FAILED. */
    int (*scan)(void *scanner, int is_second, const char *text, uint32_t size, stipule_matches *reports);
    void *scanner;
    /* The caller checks JSON against a schema, and is given no bytes where a unit is not JSON.
     * It returns 0, or the size of a reason that it wrote, with no control character. */
    uint32_t (*misfit)(void *owner, uint32_t schema, const char *json, uint32_t size, char *reason);
    void *owner;
} stipule_workspace;

/* Copy and verify a program. NULL if any index in it is out of range, or memory runs out. */
stipule_workspace *stipule_open(const char *program, size_t size);
void stipule_close(stipule_workspace *workspace);

/* Choose the portable classifier over the vectorised one, to test each against the other. */
void stipule_set_portable(stipule_workspace *workspace, int portable);

/* Declare that input[start:end] is the content of a block passed apart. Blocks follow the text in
 * order, each between two line feeds of its own. Tool calls come last, each a line with its name
 * and then its arguments. A call's tag is the number of blocks' tags plus its tool's. */
int stipule_attach(stipule_workspace *workspace, uint32_t tag, size_t start, size_t end);

/* Fill a set with the caller's values, each followed by VALUE_END. They stay until the next call. */
int stipule_give(stipule_workspace *workspace, uint32_t set, const char *values, size_t size);

/* Take in a reply, and have it scanned from `quiet` on, which is 0 or else a watch's.
 * `input` must outlive the calls that follow. */
int stipule_read(stipule_workspace *workspace, const char *input, size_t size, int how, uint32_t quiet);

/* Write the reply's fact ids in plain form, each followed by a space. Returns the size. */
int64_t stipule_fact_ids(stipule_workspace *workspace);

/* Say what the caller knows: the finish reason's index, and one flag for each fact id that its
 * references lack. `unknown` must outlive the calls that follow. */
void stipule_inform(stipule_workspace *workspace, uint32_t finish, const char *unknown,
                    size_t count);

/* Run the rules, each at its entry of `levels`, and report at most `cap` findings for each.
 * Returns the output's size, 0 if nothing fired. The output is the errors, the warnings and the
 * paths (each a run of lines ended by a zero byte, then a byte 1), then records of four words:
 * level, rule, start, end. With `edits`, every place where a rule's fix applies has a record;
 * in a tool call, its offsets run on past the text's end. */
int64_t stipule_judge(stipule_workspace *workspace, const char *levels, uint32_t cap, int edits);

/* Take the text as the start of a reply, of which an earlier look found `held` bytes safe. */
stipule_settled stipule_settle(stipule_workspace *workspace, const char *levels, uint32_t held);

/* Whether a stream's text has grown so as to call for a look. The workspace loses its reply. */
int stipule_glance(stipule_workspace *workspace, stipule_watch *watch, const char *input, size_t size);

/* Write a node's spans, or a unit's, as three words each: start, end, tag. Returns the size. */
int64_t stipule_select(stipule_workspace *workspace, uint32_t index, int what);

/* Write the value of one node on each span of another, as doubles. Returns the size. */
int64_t stipule_measure(stipule_workspace *workspace, uint32_t units, uint32_t value);

/* For a caller that is not linked with the kernel. */
struct stipule_calls {
    int (*attach)(stipule_workspace *, uint32_t, size_t, size_t);
    int (*read)(stipule_workspace *, const char *, size_t, int, uint32_t);
    int64_t (*judge)(stipule_workspace *, const char *, uint32_t, int);
    int64_t (*select)(stipule_workspace *, uint32_t, int);
    stipule_settled (*settle)(stipule_workspace *, const char *, uint32_t);
    int (*glance)(stipule_workspace *, stipule_watch *, const char *, size_t);
};
