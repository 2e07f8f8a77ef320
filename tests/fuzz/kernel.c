/* libFuzzer's entry into the kernel, with no Python and no Hyperscan.
 *
 * The first bytes of an input pick a program, a few words of it to damage, and where a block or
 * a tool call is attached. The rest is the reply, whose start also fills the sets of values.
 * Every signal is reported at a spread of ends, since the
 * kernel must bear whatever a scan says. */
#include <stdio.h>

/* The harness looks inside a workspace, whose type is private to this file. */
#include "../../runtime/kernel/kernel.c"

#define HEADER 12
#define MOST_PROGRAMS 16

static struct { char *data; size_t size; } programs[MOST_PROGRAMS];
static size_t program_count;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    for (char path[4096]; program_count < MOST_PROGRAMS; program_count++) {
        snprintf(path, sizeof path, "%s/%zu.program", getenv("STIPULE_PROGRAMS"), program_count);
        FILE *file = fopen(path, "rb");
        if (!file) break;
        programs[program_count].data = malloc(1 << 22);
        programs[program_count].size = fread(programs[program_count].data, 1, 1 << 22, file);
        fclose(file);
    }
    if (!program_count) abort();
    return 0;
}

static void report_matches(workspace *w, stipule_matches *matches, uint32_t step) {
    matches->capacity = matches->count + (size_t)w->reply.size * 8 + 1;
    matches->at = realloc(matches->at, matches->capacity * sizeof *matches->at);
    for (uint32_t end = 1, signal = step; end <= w->reply.size; end++)
        for (int i = 0; i < 8; i++)
            matches->at[matches->count++] = (stipule_match){signal++ % (w->reply.program.signal_count + 1), end};
}

static void check_spans(workspace *w, int64_t size) {
    const span *list = (const span *)w->shown.output;
    for (int64_t i = 0; i < size / (int64_t)sizeof(span); i++) {
        if (list[i].start > list[i].end || list[i].end > w->reply.input_end) abort();
    }
}

static uint32_t misfit(void *owner, uint32_t schema, const char *json, uint32_t size, char *reason) {
    return size && json[0] + json[size - 1] == '{' + '}' ? 0 : (*reason = 'x', 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < HEADER) return 0;
    size_t program_size = programs[data[0] % program_count].size;
    uint32_t *words = malloc(program_size);
    memcpy(words, programs[data[0] % program_count].data, program_size);
    bool damaged = data[1] & 0x80;
    for (int i = 4; damaged && i < HEADER; i += 4)
        words[program_size / 4 - 1 - (data[i] << 8 | data[i + 1]) % (program_size / 4)] = (int8_t)data[i + 2] + data[i + 3];
    workspace *w = (workspace *)stipule_open((const char *)words, program_size);
    free(words);
    if (!w) return 0;

    size_t length = size - HEADER;
    char *text = malloc(length), *levels = malloc(w->reply.program.rule_count + 1);
    if (length) memcpy(text, data + HEADER, length);
    for (uint32_t i = 0; i < w->reply.program.rule_count; i++) levels[i] = data[1] & 8 ? (data[3] + i) % LEVEL_LIMIT : LEVEL_ERROR;
    stipule_set_portable(&w->shown, data[1] & 1);
    if (data[1] & 2 && data[2] + 2u <= length) {
        text[data[2]] = text[length - 1] = '\n';
        uint32_t tag = data[1] & 32 ? w->reply.program.tag_count + data[3] % 2 : 0;
        size_t middle = data[2] + 1u + data[4];
        if (data[1] & 64 && middle + 3 <= length) {
            text[middle] = text[middle + 1] = '\n';
            stipule_attach(&w->shown, tag, data[2] + 1u, middle);
            stipule_attach(&w->shown, w->reply.program.tag_count + 1, middle + 2, length - 1);
        } else {
            stipule_attach(&w->shown, tag, data[2] + 1u, length - 1);
        }
    }
    w->shown.misfit = misfit;
    for (uint32_t set = 0; set < w->reply.program.set_count; set++)
        if (w->reply.program.set[set].string == NONE) stipule_give(&w->shown, set, text, MIN(length, data[5]));
    bool has_bare = stipule_read(&w->shown, text, length, data[1] & 4) > STIPULE_HAS_BARE;
    report_matches(w, &w->shown.matches, data[3]);
    if (has_bare && stipule_read_bare(&w->shown)) report_matches(w, &w->shown.bare_matches, data[3]);
    stipule_needs_more(&w->shown);
    stipule_fact_ids(&w->shown);
    stipule_inform(&w->shown, data[3] % 2, "\1\0\1", 3);
    stipule_judge(&w->shown, levels, 3, data[1] & 16);
    stipule_settle(&w->shown, levels);
    for (uint32_t unit = 0; unit < UNIT_LIMIT; unit++) check_spans(w, stipule_select(&w->shown, unit, STIPULE_UNIT));
    for (uint32_t node = 0; node < w->reply.program.node_count; node++) {
        check_spans(w, stipule_select(&w->shown, node, STIPULE_NODE));
        stipule_select(&w->shown, node, STIPULE_NODE_IN_INPUT);
    }
    stipule_close(&w->shown);
    free(text), free(levels);
    return 0;
}
