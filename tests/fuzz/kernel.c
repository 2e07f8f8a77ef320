/* libFuzzer's entry into the kernel, with no Python and no Hyperscan.
 *
 * The first bytes of an input pick a program, a few words of it to damage, and where a block or
 * a tool call is attached. The rest is the reply, whose start also fills the sets of values.
 * Every signal is reported at a spread of ends, since the
 * kernel must bear whatever a scan says. Some inputs are then fed to it as a stream. */
#include <stdio.h>

/* The harness looks inside a workspace, whose type is private to this file. */
#include "../../runtime/kernel/kernel.c"

#define HEADER 12
#define MOST_PROGRAMS 16

static struct { char *data; size_t size; } programs[MOST_PROGRAMS];
static size_t program_count;
static uint32_t signal_count;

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

static int scan(void *scanner, int is_second, const char *text, uint32_t size, stipule_matches *reports) {
    const uint8_t *header = scanner;
    size_t most = header[1] & 1 ? (size_t)size * 8 : MIN((size_t)size * 8, header[1] & 64 ? 3000 : reports->limit - reports->count - 1);
    reports->at = realloc(reports->at, (reports->capacity = reports->count + most + 1) * sizeof *reports->at);
    for (uint32_t i = 0; i < most && reports->count < reports->limit && (header[0] & 0x80 || !is_second); i++)
        reports->at[reports->count++] = (stipule_match){(header[3] + i) % signal_count, 1 + (uint32_t)((uint64_t)i * size / most)};
    return 0;
}

/* Take the text as a stream's: a look at its start, and then glances and looks at the rest. */
static void arrive(workspace *w, const char *text, size_t length, const char *levels, uint32_t step) {
    stipule_watch watch = {0};
    for (size_t size = 0, looks = 0; (size += step) <= length && looks < 6;) {
        if (watch.is_set && !stipule_glance(&w->shown, &watch, text, size)) continue;
        stipule_read(&w->shown, text, size, STIPULE_ARRIVING, watch.quiet);
        watch = stipule_settle(&w->shown, levels, watch.held).watch, looks++;
        if (watch.held > size) abort();
    }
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
    w->shown.scan = scan, w->shown.scanner = (void *)data, signal_count = w->reply.program.signal_count + 1;
    stipule_read(&w->shown, text, length, data[1] & 4 ? STIPULE_ANYWHERE : 0, data[1] & 1 ? 0 : data[7] * (data[7] > 200));
    stipule_fact_ids(&w->shown);
    stipule_inform(&w->shown, data[3] % 2, "\1\0\1", 3);
    stipule_judge(&w->shown, levels, 3, data[1] & 16);
    stipule_settle(&w->shown, levels, 0);
    for (uint32_t unit = 0; unit < UNIT_LIMIT; unit++) check_spans(w, stipule_select(&w->shown, unit, STIPULE_UNIT));
    for (uint32_t node = 0; node < w->reply.program.node_count; node++) {
        check_spans(w, stipule_select(&w->shown, node, STIPULE_NODE));
        stipule_select(&w->shown, node, STIPULE_NODE_IN_INPUT);
    }
    if (data[6]) arrive(w, text, length, levels, data[6] % 32 + 1);
    stipule_close(&w->shown);
    free(text), free(levels);
    return 0;
}
