/* Tool calls. Each follows the text as a line with its name and then its arguments, whose strings
 * are prose. They are read leniently, since a mask must also find a value in broken JSON. */
#include "markup.h"

static void find_strings(reader *w, uint32_t at, uint32_t end) {
    const uint8_t *input = w->input;
    while (at < end && is_space(input[at])) at++;
    if (at < end && input[at] != '{' && input[at] != '[' && input[at] != '"') {
        add_span(w, &w->arguments, at, end, VALUE_STRING);
        return;
    }
    for (; at < end; at++) {
        if (input[at] != '"') continue;
        uint32_t start = ++at, next;
        while (at < end && input[at] != '"') at += 1 + (input[at] == '\\');
        for (next = at + 1; next < end && is_space(input[next]);) next++;
        add_span(w, &w->arguments, start, MIN(at, end), next < end && input[next] == ':' ? VALUE_KEY : VALUE_STRING);
    }
}

/* List each call's arguments and their strings, by their offsets in the input. */
void find_arguments(reader *w) {
    w->call_bodies.count = w->arguments.count = 0;
    for (uint32_t i = 0; i < w->attached.count; i++) {
        span call = w->pending.at[i];
        if (call.tag < w->program.tag_count) continue;
        const uint8_t *name_end = memchr(w->input + call.start + 1, '\n', call.end - call.start - 2);
        uint32_t body = name_end ? (uint32_t)(name_end - w->input) + 1 : call.end - 1;
        add_span(w, &w->call_bodies, body, call.end - 1, 0);
        find_strings(w, body, call.end - 1);
    }
}

/* The reader's `end` must take in the calls. Nothing in them makes the reply's own text cut off. */
void find_call_markup(reader *w) {
    spans *unclosed = &w->unit[UNIT_UNCLOSED];
    span cut_off = unclosed->count ? unclosed->at[0] : (span){0};
    uint32_t at = w->calls_start;
    for (uint32_t i = 0; i < w->call_bodies.count; i++) {
        span call = w->attached.at[w->attached.count - w->call_bodies.count + i];
        add_span(w, &w->unit[UNIT_TOOL_CALL], call.start + 1, call.end - 1, call.tag - w->program.tag_count);
        lift_out(w, call.start, w->call_bodies.at[i].start, true);
    }
    for (uint32_t i = 0; i <= w->arguments.count; i++) {
        span value = i < w->arguments.count ? w->arguments.at[i] : (span){w->size, w->size, 0};
        search_value(w, at, value);
        at = value.end;
    }
    unclosed->count = 0;
    if (cut_off.end) PUSH(w, *unclosed, cut_off);
}
