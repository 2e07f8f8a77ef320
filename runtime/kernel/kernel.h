/* The kernel: a rule program, a reply and Hyperscan's matches go in; findings come out.
 *
 * For one reply: stipule_attach for each block and tool call, stipule_read, a scan of `view` that
 * appends to `matches`, then stipule_judge and stipule_select in any order.
 *
 * There is no global state. A workspace serves one thread at a time. Input is UTF-8, and need not
 * be valid. Time and memory are linear in its length. Offsets that leave the kernel count code
 * points in the text as it was given. A negative return value is one of the codes below.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { STIPULE_NO_MEMORY = -1, STIPULE_TOO_LONG = -2, STIPULE_HAS_BARE = 0x40000000 };
enum { STIPULE_LONGEST_REASON = 240 };
/* What to select. The last gives what is attached its own offsets, after the text's end. */
enum { STIPULE_NODE, STIPULE_UNIT, STIPULE_NODE_IN_INPUT };

typedef struct {
    uint32_t signal, end;
} stipule_match;

typedef struct {
    stipule_match *at;
    size_t count, capacity;
} stipule_matches;

/* The part of a workspace that its caller may see. */
typedef struct {
    const char *view;        /* the plain form of the input */
    const char *bare;        /* that without Markdown's marks */
    const char *output;      /* what the last call wrote */
    stipule_matches matches, bare_matches; /* allocated with realloc; the kernel frees them */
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

/* Take in a reply. `input` must outlive the calls that follow. Returns 0 if the scan should read
 * `input` itself, or else one more than the number of bytes of `view` to scan, to which
 * STIPULE_HAS_BARE is added if `stipule_read_bare` should follow that scan. */
int64_t stipule_read(stipule_workspace *workspace, const char *input, size_t size,
                     int scan_attached);

/* Put the reply without Markdown's marks in `bare`, and return how many bytes of it to scan. */
int64_t stipule_read_bare(stipule_workspace *workspace);

/* Whether a report so far calls for a scan with the mode's second database. A stream always does. */
int stipule_needs_more(const stipule_workspace *workspace);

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

typedef struct {
    int32_t safe;    /* no error rule can still fault the text before this offset */
    int32_t blocked; /* whether an error is already certain */
} stipule_settled;

/* Take the text as the start of a reply. */
stipule_settled stipule_settle(stipule_workspace *workspace, const char *levels);

/* Write a node's spans, or a unit's, as three words each: start, end, tag. Returns the size. */
int64_t stipule_select(stipule_workspace *workspace, uint32_t index, int what);

/* Write the value of one node on each span of another, as doubles. Returns the size. */
int64_t stipule_measure(stipule_workspace *workspace, uint32_t units, uint32_t value);
