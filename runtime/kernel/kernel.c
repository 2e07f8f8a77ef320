/* The entry points, and the life of a workspace's memory. */
#include "workspace.h"

/* Keeps every offset, and every sum of two, well inside 32 bits. */
#define MAX_INPUT (1u << 28)
/* Buffers that grew past this are given back once replies are small again. */
#define LARGE_INPUT (1u << 20)

#define ENTER(shown) \
    workspace *const w = (workspace *)(shown); \
    if (_setjmp(w->out_of_memory)) return STIPULE_NO_MEMORY
#define RELEASE(vector) (free((vector).at), memset(&(vector), 0, sizeof(vector)))

void *grow(workspace *w, void *at, uint32_t *capacity, size_t needed, size_t size) {
    size_t wanted = MAX(MAX(needed, (size_t)*capacity * 2), 16);
    void *grown = wanted < NONE ? realloc(at, wanted * size) : NULL;
    if (!grown) _longjmp(w->out_of_memory, 1);
    *capacity = (uint32_t)wanted;
    return grown;
}

static void release_buffers(workspace *w) {
    RELEASE(w->shown.matches), RELEASE(w->copy), RELEASE(w->shifts), RELEASE(w->attached);
    RELEASE(w->input_ranks), RELEASE(w->word_ranks), RELEASE(w->shown_ranks);
    RELEASE(w->map_store), RELEASE(w->block_kinds), RELEASE(w->candidates);
    RELEASE(w->threads[0]), RELEASE(w->threads[1]);
    RELEASE(w->stack), RELEASE(w->stamps), RELEASE(w->seen);
    RELEASE(w->output), RELEASE(w->warnings), RELEASE(w->paths), RELEASE(w->records);
    RELEASE(w->key), RELEASE(w->other_key), RELEASE(w->horizons), RELEASE(w->children);
    for (uint32_t i = 0; i < UNIT_LIMIT; i++) RELEASE(w->unit[i]);
    for (uint32_t i = 0; w->hits && i < w->program.matcher_count; i++) RELEASE(w->hits[i]);
    for (uint32_t i = 0; w->results && i < w->program.node_count; i++) RELEASE(w->results[i]);
    w->largest_size = 0;
}

stipule_workspace *stipule_open(const char *data, size_t size) {
    workspace *w = calloc(1, sizeof *w);
    if (!w) return NULL;
    index_word_lists(w);
    if (load_program(&w->program, data, size)) {
        w->hits = calloc(w->program.matcher_count + 1, sizeof *w->hits);
        w->results = calloc(w->program.node_count + 1, sizeof *w->results);
        w->ready = calloc(w->program.node_count + 1, sizeof *w->ready);
        w->fired = calloc(w->program.rule_count + 1, sizeof *w->fired);
        if (w->hits && w->results && w->ready && w->fired) return &w->shown;
    }
    stipule_close(&w->shown);
    return NULL;
}

void stipule_close(stipule_workspace *shown) {
    workspace *w = (workspace *)shown;
    if (!w) return;
    release_buffers(w);
    free(w->pending.at), free(w->hits), free(w->results), free(w->ready), free(w->fired);
    free(w->program.words);
    free(w);
}

void stipule_set_portable(stipule_workspace *shown, int portable) {
    ((workspace *)shown)->portable = portable;
}

int stipule_attach(stipule_workspace *shown, uint32_t tag, size_t start, size_t end) {
    ENTER(shown);
    if (end >= MAX_INPUT) return STIPULE_TOO_LONG;
    uint32_t floor = w->pending.count ? LAST(w->pending).end : 0;
    if (tag < w->program.tag_count && floor < start && start <= end)
        add_span(w, &w->pending, (uint32_t)start - 1, (uint32_t)end + 1, tag);
    return 0;
}

int64_t stipule_read(stipule_workspace *shown, const char *input, size_t size, int scan_attached) {
    ENTER(shown);
    if (size > MAX_INPUT) return STIPULE_TOO_LONG;
    if (w->largest_size > LARGE_INPUT && size < w->largest_size / 256) release_buffers(w);
    w->largest_size = MAX(w->largest_size, (uint32_t)size);

    w->input = (const uint8_t *)input;
    w->input_size = (uint32_t)size;
    w->attached.count = 0;
    for (uint32_t i = 0; i < w->pending.count && w->pending.at[i].end <= size; i++)
        PUSH(w, w->attached, w->pending.at[i]);
    w->pending.count = 0;
    w->scanned_attached = scan_attached && w->attached.count;
    w->shown.matches.count = 0;
    w->matches_placed = false;
    w->units_ready = 0;
    w->walked.start = w->finish = w->unsettled = w->open_quote = w->open_bracket = NONE;
    w->unknown_count = w->input_ranks.count = w->shown_ranks.count = w->block_kinds.count = 0;
    for (uint32_t i = 0; i < UNIT_LIMIT; i++) w->unit[i].count = 0;
    memset(w->ready, 0, w->program.node_count * sizeof *w->ready);

    make_view(w);
    classify(w);
    find_markup(w);
    find_layout(w);
    count_words(w);

    w->shown.view = (const char *)w->text;
    uint32_t to_scan = scan_attached ? w->size : w->end;
    return w->text == w->input && to_scan == size ? 0 : (int64_t)to_scan + 1;
}

static int64_t hand_over(workspace *w) {
    w->shown.output = w->output.at;
    return w->output.count;
}

int64_t stipule_fact_ids(stipule_workspace *shown) {
    ENTER(shown);
    const spans *ids = unit_spans(w, UNIT_FACT_ID);
    w->output.count = 0;
    for (uint32_t i = 0; i < ids->count; i++) {
        append(w, &w->output, w->text + ids->at[i].start, ids->at[i].end - ids->at[i].start);
        PUSH(w, w->output, ' ');
    }
    return hand_over(w);
}

void stipule_inform(stipule_workspace *shown, uint32_t finish, const char *unknown, size_t count) {
    workspace *w = (workspace *)shown;
    w->finish = finish;
    w->unknown = unknown;
    w->unknown_count = count;
}

int64_t stipule_judge(stipule_workspace *shown, const char *levels, uint32_t cap, int edits) {
    ENTER(shown);
    judge(w, levels, cap, edits);
    return hand_over(w);
}

int64_t stipule_settle(stipule_workspace *shown, const char *levels) {
    ENTER(shown);
    uint32_t hold;
    bool blocked = settle(w, levels, &hold);
    return (int64_t)outside_span(w, (span){0, hold, 0}).end * 2 + blocked;
}

static bool selects(const workspace *w, uint32_t node) {
    return node < w->program.node_count && w->program.node[node].op < FIRST_VALUE_OP;
}

int64_t stipule_select(stipule_workspace *shown, uint32_t index, int is_unit) {
    ENTER(shown);
    if (is_unit ? index >= UNIT_LIMIT : !selects(w, index)) return 0;
    const spans *list = is_unit ? unit_spans(w, index) : select_node(w, index);
    w->output.count = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        span outside = outside_span(w, list->at[i]);
        append(w, &w->output, &outside, sizeof outside);
    }
    return hand_over(w);
}

int64_t stipule_measure(stipule_workspace *shown, uint32_t units, uint32_t value) {
    ENTER(shown);
    if (!selects(w, units) || value >= w->program.node_count || selects(w, value)) return 0;
    const spans *list = select_node(w, units);
    w->output.count = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        double measured = evaluate(w, value, list->at[i], i + 1);
        append(w, &w->output, &measured, sizeof measured);
    }
    return hand_over(w);
}
