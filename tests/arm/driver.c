/* The kernel at the end of a pipe, so that Python on one processor can call it on another.
 *
 * A message is three words and then some bytes, whose size is the third word. Each request gets one
 * answer. Before it answers a READ, the driver asks the other end for each scan that it needs. */
#include <stdio.h>
#include <stdlib.h>

#include "kernel.h"

enum { OPEN, ATTACH, READ, JUDGE, SELECT };
enum { ANSWER, SCAN };
enum { MOST_FINDINGS = 100 };

typedef struct {
    uint32_t kind, number, size;
    char *bytes;
} message;

static message receive(void) {
    uint32_t head[3];
    if (fread(head, sizeof head, 1, stdin) != 1) exit(0);
    message got = {head[0], head[1], head[2], malloc(head[2] + 1)};
    if (!got.bytes || fread(got.bytes, 1, got.size, stdin) != got.size) abort();
    return got;
}

static void send(uint32_t kind, uint32_t number, const char *bytes, int64_t size) {
    if (size < 0) abort();
    fwrite((uint32_t[]){kind, number, (uint32_t)size}, sizeof(uint32_t), 3, stdout);
    if (size) fwrite(bytes, 1, (size_t)size, stdout);
    fflush(stdout);
}

static int scan(void *scanner, int is_second, const char *text, uint32_t size, stipule_matches *reports) {
    send(SCAN, is_second, text, size);
    message got = receive();
    size_t count = got.size / sizeof(stipule_match);
    reports->capacity = reports->count + count + 1;
    if (!(reports->at = realloc(reports->at, reports->capacity * sizeof *reports->at))) abort();
    for (size_t i = 0; i < count && reports->count < reports->limit; i++)
        reports->at[reports->count++] = ((stipule_match *)got.bytes)[i];
    free(got.bytes);
    return 0;
}

int main(void) {
    stipule_workspace *w = NULL;
    for (char *input = NULL;;) {
        message got = receive();
        const uint32_t *words = (const uint32_t *)got.bytes;
        int64_t size = 0;
        if (got.kind == OPEN) {
            stipule_close(w);
            if (!(w = stipule_open(got.bytes, got.size))) abort();
            w->scan = scan;
        } else if (got.kind == ATTACH) {
            size = stipule_attach(w, got.number, words[0], words[1]);
        } else if (got.kind == READ) {
            size = stipule_read(w, got.bytes, got.size, got.number ? STIPULE_ANYWHERE : 0, 0);
            /* The kernel borrows the input until the next one. */
            free(input), input = got.bytes, got.bytes = NULL;
        } else if (got.kind == JUDGE) {
            size = stipule_judge(w, got.bytes, MOST_FINDINGS, got.number);
        } else {
            size = stipule_select(w, got.number, words[0]);
        }
        send(ANSWER, 0, w->output, size);
        free(got.bytes);
    }
}
