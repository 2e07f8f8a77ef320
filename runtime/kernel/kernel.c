/* The entry points. Each stage has its own state, and sees only the stages before it. */
#include "stream/stream.h"

_Static_assert(MAX_TEXT_BYTES <= 1u << 28, "every offset, and every sum of two, must be well inside 32 bits");
/* Buffers that grew past this are given back once replies are small again. */
#define LARGE_INPUT (1u << 20)

typedef struct {
    stipule_workspace shown;
    jmp_buf out_of_memory;
    uint32_t largest_size;
    bool needs_bare;
    word_index words;
    step_memory memory;
    reader reply, bare, glimpsed;
    matching matches, bare_matches, glimpse;
    evaluation rules;
    settling stream;
} workspace;

#define ENTER(shown, ...) \
    workspace *const w = (workspace *)(shown); \
    if (_setjmp(w->out_of_memory)) return __VA_ARGS__

void *grow(jmp_buf *out_of_memory, void *at, uint32_t *capacity, size_t needed, size_t size) {
    size_t wanted = MAX(MAX(needed, (size_t)*capacity * 2), 16);
    void *grown = wanted < NONE ? realloc(at, wanted * size) : NULL;
    if (!grown) _longjmp(*out_of_memory, 1);
    *capacity = (uint32_t)wanted;
    return grown;
}

static void release_buffers(workspace *w) {
    release_reader(&w->reply), release_reader(&w->bare);
    release_matching(&w->matches), release_matching(&w->bare_matches), release_matching(&w->glimpse);
    release_evaluation(&w->rules), release_memory(&w->memory);
    RELEASE(w->stream.horizons);
    w->largest_size = 0;
}

static bool fill_lists(workspace *w) {
    const program *p = &w->reply.program;
    if (_setjmp(w->out_of_memory)) return false;
    for (uint32_t i = 0; i < p->set_count; i++)
        if (p->set[i].string != NONE) fill_set(&w->out_of_memory, &w->matches.sets[i], string_at(p, p->set[i].string), p->string[p->set[i].string].length);
    return true;
}

static bool set_up_stages(workspace *w) {
    const program p = w->reply.program;
    w->reply.out_of_memory = w->bare.out_of_memory = &w->out_of_memory;
    w->matches = (matching){&w->out_of_memory, p, &w->reply, &w->words, &w->memory};
    w->bare.program = p;
    w->bare_matches = (matching){&w->out_of_memory, p, &w->bare, &w->words, &w->memory};
    w->glimpse = (matching){&w->out_of_memory, p, &w->glimpsed, &w->words, &w->memory};
    for (const node_row *node = p.node; node < p.node + p.node_count; node++)
        w->needs_bare |= (node->op == OP_MATCH && node->b == SIGHT_THROUGH_MARKS) || node->op == OP_GIVEN || node->op == OP_COPY;
    w->rules = (evaluation){&w->out_of_memory, p, &w->reply, &w->matches, &w->shown};
    w->stream = (settling){&w->out_of_memory, p, &w->reply, &w->matches, &w->rules};
    index_word_lists(&w->reply);
    return index_words(&w->words, &p) && (w->matches.sets = calloc(p.set_count + 1, sizeof(value_set))) && fill_lists(w) &&
           (w->matches.hits = calloc(p.matcher_count + 1, sizeof(spans))) &&
           (w->bare_matches.hits = calloc(p.matcher_count + 1, sizeof(spans))) &&
           (w->rules.results = calloc(p.node_count + 1, sizeof(spans))) &&
           (w->rules.ready = calloc(p.node_count + 1, sizeof(spans *))) &&
           (w->rules.fired = calloc(p.rule_count + 1, sizeof(bool))) &&
           (w->rules.guards = calloc(p.node_count + 1, sizeof(uint64_t))) && (find_guards(&w->rules), true);
}

stipule_workspace *stipule_open(const char *data, size_t size) {
    static const struct stipule_calls calls = {stipule_attach, stipule_read, stipule_judge, stipule_select, stipule_settle, stipule_glance};
    workspace *w = calloc(1, sizeof *w);
    if (!w) return NULL;
    w->shown.calls = &calls;
    if (load_program(&w->reply.program, data, size) && set_up_stages(w)) return &w->shown;
    stipule_close(&w->shown);
    return NULL;
}

void stipule_close(stipule_workspace *shown) {
    workspace *w = (workspace *)shown;
    if (!w) return;
    release_buffers(w);
    for (uint32_t i = 0; w->matches.sets && i < w->reply.program.set_count; i++) release_set(&w->matches.sets[i]);
    free(w->matches.sets), free(w->reply.pending.at), free(w->reply.program.words), free(w->matches.hits), free(w->bare_matches.hits);
    free(w->rules.results), free(w->rules.ready), free(w->rules.fired), free(w->rules.guards), free(w->words.filter), free(w->words.slots);
    free(w);
}

void stipule_set_portable(stipule_workspace *shown, int portable) {
    ((workspace *)shown)->reply.portable = portable;
}

int stipule_attach(stipule_workspace *shown, uint32_t tag, size_t start, size_t end) {
    ENTER(shown, STIPULE_NO_MEMORY);
    reader *reply = &w->reply;
    if (end >= MAX_TEXT_BYTES) return STIPULE_TOO_LONG;
    uint32_t floor = reply->pending.count ? LAST(reply->pending).end : 0;
    bool in_order = tag >= reply->program.tag_count || !floor || LAST(reply->pending).tag < reply->program.tag_count;
    if (tag < MAX_TAG && in_order && floor < start && start <= end)
        add_span(reply, &reply->pending, (uint32_t)start - 1, (uint32_t)end + 1, tag);
    return 0;
}

int stipule_give(stipule_workspace *shown, uint32_t set, const char *values, size_t size) {
    ENTER(shown, STIPULE_NO_MEMORY);
    if (size > MAX_TEXT_BYTES) return STIPULE_TOO_LONG;
    if (set < w->reply.program.set_count) fill_set(&w->out_of_memory, &w->matches.sets[set], values, (uint32_t)size);
    return 0;
}

static bool has_trigger(const matching *form) {
    const program *p = &form->program;
    for (size_t i = 0; i < form->reported.count; i++)
        if (form->reported.at[i].signal < p->signal_count && p->signal[form->reported.at[i].signal].triggers) return true;
    return form->bare && has_trigger(form->bare);
}

/* Look the words up in the plain form, and in the bare one if it differs and matters. */
static matching *read_forms(workspace *w, int how, uint32_t quiet) {
    bool has_bare = (w->reply.disguised || w->needs_bare) && read_bare(&w->reply, &w->bare);
    w->matches.bare = has_bare ? &w->bare_matches : NULL;
    w->matches.scanned_attached = how & STIPULE_ANYWHERE && w->reply.attached.count;
    for (matching *form = &w->matches; form; form = form->bare) {
        form->scanned_size = how & STIPULE_ANYWHERE ? form->reply->size : form->reply->end;
        form->scanned_from = quiet = quiet ? MIN(view_offset(form->reply, quiet), form->scanned_size) : 0;
        form->placed = form->is_flooded = false, form->open_end = NONE, form->reported.count = 0;
        look_up_words(form);
    }
    return &w->matches;
}

int stipule_read(stipule_workspace *shown, const char *input, size_t size, int how, uint32_t quiet) {
    ENTER(shown, STIPULE_NO_MEMORY);
    if (size > MAX_TEXT_BYTES) return STIPULE_TOO_LONG;
    if (w->largest_size > LARGE_INPUT && size < w->largest_size / 256) release_buffers(w);
    w->largest_size = MAX(w->largest_size, (uint32_t)size);
    w->rules.walked.start = w->rules.finish = NONE;
    memset(w->rules.ready, 0, w->reply.program.node_count * sizeof *w->rules.ready);
    read_reply(&w->reply, input, (uint32_t)size);
    int failure = scan_forms(shown, read_forms(w, how, quiet), false);
    return !failure && (how & STIPULE_ARRIVING || has_trigger(&w->matches)) ? scan_forms(shown, &w->matches, true) : failure;
}

static void prepare(workspace *w) {
    lay_out(&w->reply);
    w->rules.live = live_matchers(&w->matches);
}

static int64_t hand_over(workspace *w) {
    w->shown.output = w->rules.output.at;
    return w->rules.output.count;
}

int64_t stipule_fact_ids(stipule_workspace *shown) {
    ENTER(shown, STIPULE_NO_MEMORY);
    prepare(w);
    const spans *ids = unit_spans(&w->reply, UNIT_FACT_ID);
    w->rules.output.count = 0;
    for (uint32_t i = 0; i < ids->count; i++) {
        append(&w->rules, &w->rules.output, w->reply.text + ids->at[i].start, ids->at[i].end - ids->at[i].start);
        PUSH(&w->rules, w->rules.output, ' ');
    }
    return hand_over(w);
}

void stipule_inform(stipule_workspace *shown, uint32_t finish, const char *unknown, size_t count) {
    workspace *w = (workspace *)shown;
    w->rules.finish = finish;
    w->reply.unknown = unknown;
    w->reply.unknown_count = count;
}

int64_t stipule_judge(stipule_workspace *shown, const char *levels, uint32_t cap, int edits) {
    ENTER(shown, STIPULE_NO_MEMORY);
    bool may_match = has_reports(&w->matches) || (w->matches.bare && has_reports(w->matches.bare)) || w->matches.scanned_attached;
    if (w->reply.program.option->needs_a_match && !may_match) return 0;
    prepare(w);
    judge(&w->rules, levels, cap, edits);
    return hand_over(w);
}

stipule_settled stipule_settle(stipule_workspace *shown, const char *levels, uint32_t held) {
    ENTER(shown, (stipule_settled){STIPULE_NO_MEMORY, 0});
    prepare(w);
    return settle(&w->stream, levels, view_offset(&w->reply, held));
}

/* So few bytes are new that the patterns' automata are quicker than a call of the scan. */
int stipule_glance(stipule_workspace *shown, stipule_watch *watch, const char *input, size_t size) {
    uint32_t seen = watch->passed;
    if (size > MAX_TEXT_BYTES || is_stirred(watch, (const uint8_t *)input, (uint32_t)size)) return true;
    if (!watch->matchers || watch->passed == seen) return false;
    ENTER(shown, STIPULE_NO_MEMORY);
    if (ends_no_match(watch, &w->glimpse, (const uint8_t *)input, seen)) return false;
    read_reply(&w->reply, input + watch->from, (uint32_t)size - watch->from);
    uint32_t word_before = view_offset(&w->reply, seen - MIN(seen, watch->from + 1)), at = word_before;
    for (matching *form = read_forms(w, 0, 0); form; form = form->bare) {
        form->is_flooded = true;
        if (form != &w->matches) at = view_offset(form->reply, at);
        if (form->found_words.count && LAST(form->found_words).end > at) watch->term_letters = w->words.longest_tail;
    }
    return has_match_after(&w->matches, watch->matchers, word_before);
}

int64_t stipule_select(stipule_workspace *shown, uint32_t index, int what) {
    ENTER(shown, STIPULE_NO_MEMORY);
    bool is_unit = what == STIPULE_UNIT;
    if (is_unit ? index >= UNIT_LIMIT : !is_spans(&w->rules.program, index)) return 0;
    prepare(w);
    const spans *list = is_unit ? unit_spans(&w->reply, index) : select_node(&w->rules, index);
    w->rules.output.count = 0;
    for (uint32_t i = 0; i < list->count && !(is_unit && list->at[i].start > w->reply.calls_start); i++) {
        span outside = (what == STIPULE_NODE_IN_INPUT ? span_in_input : outside_span)(&w->reply, list->at[i]);
        append(&w->rules, &w->rules.output, &outside, sizeof outside);
    }
    return hand_over(w);
}

int64_t stipule_measure(stipule_workspace *shown, uint32_t units, uint32_t value) {
    ENTER(shown, STIPULE_NO_MEMORY);
    if (!is_spans(&w->rules.program, units) || !is_value(&w->rules.program, value)) return 0;
    prepare(w);
    const spans *list = select_node(&w->rules, units);
    w->rules.output.count = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        double measured = evaluate(&w->rules, value, list->at[i], i + 1);
        append(&w->rules, &w->rules.output, &measured, sizeof measured);
    }
    return hand_over(w);
}
