/* A reply that is JSON: its strings are prose, with their escapes decoded.
 *
 * It is read for as long as it is made of JSON's tokens, so that one which is cut off, or still
 * arriving, reads as the start of the whole would. Whether it is valid is for the rules to ask. */
#include "markup.h"

#define DEEPEST_NESTING 64

static uint8_t input_at(const reader *w, uint32_t at) { return at < w->input_end ? w->input[at] : 0; }

/* The closing quote of the string whose content starts at `at`, or else where it stops being one. */
static uint32_t string_end(const reader *w, uint32_t at) {
    for (uint8_t c; (c = input_at(w, at)) && c != '"' && c != '\n' && c != '\r';)
        at += 1 + (c == '\\' && input_at(w, at + 1) > ' ');
    return at;
}

static uint32_t scalar_end(const reader *w, uint32_t at) {
    static const char *const words[] = {"true", "false", "null"};
    for (int i = 0; i < 3; i++) {
        size_t size = MIN(strlen(words[i]), w->input_end - at);
        if (!memcmp(w->input + at, words[i], size)) return at + (uint32_t)size;
    }
    if (!is_digit(input_at(w, at)) && input_at(w, at) != '-') return at;
    while (input_at(w, at) && strchr("0123456789+-.eE", w->input[at])) at++;
    return at;
}

/* List the values and keys of the JSON that starts at `start`, by their offsets in the input.
 * Returns whether more text could change the answer to whether it is JSON. */
bool find_json(reader *w, uint32_t start) {
    uint64_t objects = 0; /* a bit for each open bracket, the innermost lowest */
    uint32_t at = start, depth = 0, strings = 0, end;
    w->json = (span){0}, w->values.count = 0;
    if (input_at(w, at) == '"') add_span(w, &w->values, at + 1, string_end(w, at + 1), VALUE_QUOTED);
    for (uint8_t c, last = 0; (c = input_at(w, at)); last = is_space(c) ? last : c) {
        bool is_key = objects & 1 && last != ':';
        if ((c == '{' || (c == '[' && (depth || !strings))) && depth < DEEPEST_NESTING) {
            objects = objects << 1 | (c == '{'), depth++, at++;
        } else if (is_space(c) && strings + depth) {
            at++;
        } else if (!depth) {
            break;
        } else if (c == '}' || c == ']' || c == ',' || c == ':') {
            if (c == '}' || c == ']') objects >>= 1, depth--;
            at++;
        } else if (c == '"') {
            end = string_end(w, at + 1), strings++;
            add_span(w, &w->values, at + 1, end, is_key ? VALUE_KEY : VALUE_STRING);
            if (input_at(w, at = end) != '"') break;
            at++;
        } else if ((end = scalar_end(w, at)) > at) {
            add_span(w, &w->values, at, end, VALUE_STRING);
            at = end;
        } else {
            break;
        }
    }
    if (at == start) return false;
    /* `[1]` is a citation, and `["Title"](…)` is a link. */
    bool is_doubtful = !strings || (strings == 1 && w->input[start] == '[');
    if (!strings || (is_doubtful && !depth && w->input[at - 1] == ']' && (input_at(w, at) == '(' || input_at(w, at) == '['))) w->values.count = 0;
    else w->json = (span){start, at, depth && at == w->input_end};
    if (w->program.option->json_as_text) {
        w->json = (span){0};
        for (uint32_t i = 0; i < w->values.count; i++) w->values.at[i].tag = VALUE_QUOTED;
    }
    return is_doubtful && at == w->input_end;
}

/* Each value is searched on its own, and what stands before it, from `gap` on, only parts them. */
void search_value(reader *w, uint32_t gap, span value) {
    silence(w, gap, value.start);
    fill_bits(w->map[MAP_SPACE], gap, value.start, true);
    if (next_set(w->map[MAP_LEAD], value.start, value.end) < value.end) search_within(w, value.start, value.end, true);
}

void find_json_markup(reader *w) {
    uint32_t at = w->json.start;
    for (uint32_t i = 0; i <= w->values.count; i++) {
        span value = i < w->values.count ? w->values.at[i] : (span){w->json.end, w->json.end, 0};
        search_value(w, at, value);
        at = value.end;
    }
    if (!w->json.tag) return;
    w->unit[UNIT_UNCLOSED].count = 0;
    add_span(w, &w->unit[UNIT_UNCLOSED], w->json.start, w->end, 0);
}
