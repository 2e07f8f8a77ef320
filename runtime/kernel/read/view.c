/* The plain form of the input, and the way back from it. Plain input is never copied. */
#include "passes.h"

#define EACH_BYTE 0x0101010101010101ull
#define HIGH_BITS 0x8080808080808080ull

static uint64_t load(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

#define ESCAPE 0x1B
#define LONGEST_COLOUR_CODE 40

/* The next byte that is a control character or not ASCII. Most line feeds are passed over. */
static uint32_t next_unusual(const uint8_t *input, uint32_t at, uint32_t end) {
    typedef int8_t sixteen __attribute__((vector_size(16)));
    for (; end - at >= 64 && input[at] < 0x80; at += 64) {
        sixteen v, usual = ~(sixteen){0};
        uint64_t all[2];
        for (int i = 0; i < 64; i += 16) memcpy(&v, input + at + i, 16), usual &= (v >= ' ') | (v == '\n'); /* signed, so only ASCII */
        memcpy(all, &usual, 16);
        if (~(all[0] & all[1])) break;
    }
    for (uint64_t word; end - at >= 8; at += 8) {
        word = load(input + at);
        if ((word | (word - EACH_BYTE * ' ')) & HIGH_BITS) break;
    }
    while (at < end && input[at] < 0x80 && input[at] >= ' ') at++;
    return at;
}

/* The length of the terminal colour code that starts at `at`, or 0. */
static uint32_t colour_code(const uint8_t *input, uint32_t at, uint32_t end) {
    uint32_t size = 2;
    if (end - at < 3 || input[at + 1] != '[') return 0;
    while (at + size < end && size < LONGEST_COLOUR_CODE && (is_digit(input[at + size]) || input[at + size] == ';')) size++;
    return at + size < end && input[at + size] == 'm' ? size + 1 : 0;
}

static uint32_t form_of(uint32_t code) {
    return code >= 0x80 ? plain_form(code) : code == '\r' ? '\n' : code ? NONE : 0;
}

/* Write `c.code`, in plain form, for the `c.size` bytes at `at`. `copied` is how much of the input
 * the copy has caught up with. */
void substitute(reader *w, uint32_t at, character c, uint32_t *copied) {
    uint32_t form = form_of(c.code);
    RESERVE(w, w->copy, w->input_size);
    append(w, &w->copy, w->input + *copied, at - *copied);
    if (form == NONE) append_character(w->out_of_memory, &w->copy, c.code);
    else for (uint32_t rest = form; rest; rest >>= 8) PUSH(w, w->copy, (char)rest);
    w->wide |= c.code >= 0x80;
    *copied = at + c.size;
    PUSH(w, w->shifts, (shift){w->copy.count, *copied, !form});
}

static void rewrite(reader *w, uint32_t at, uint32_t end, uint32_t *copied) {
    while ((at = next_unusual(w->input, at, end)) < end) {
        character c = decode(w->input, at, end);
        uint32_t colour = c.code == ESCAPE ? colour_code(w->input, at, end) : 0;
        if (colour) c = (character){0, colour};
        if (c.code == '\r' && at + 1 < end && w->input[at + 1] == '\n') c.size = 2;
        w->wide |= c.code >= 0x80;
        if (form_of(c.code) != NONE) substitute(w, at, c, copied);
        at += c.size;
    }
}

/* Rewrite up to the last escape in a JSON string, and return its end. */
static uint32_t decode_string(reader *w, uint32_t done, span string, uint32_t *copied) {
    for (const uint8_t *found; (found = memchr(w->input + string.start, '\\', string.end - string.start));) {
        uint32_t at = (uint32_t)(found - w->input);
        character c = read_json_escape(w->input, at, string.end);
        string.start = at + 1;
        if (!c.size) continue;
        if (c.code == '\r' && string.end - at >= 4 && c.size == 2 && !memcmp(found + 2, "\\n", 2)) c.size = 4;
        rewrite(w, done, at, copied);
        substitute(w, at, c, copied);
        done = string.start = at + c.size;
    }
    return done;
}

static span viewed(const reader *w, span s) {
    return (span){view_offset(w, s.start), view_offset(w, s.end), s.tag};
}

static void view_all(const reader *w, spans *list) {
    for (uint32_t i = 0; i < list->count; i++) list->at[i] = viewed(w, list->at[i]);
}

void make_view(reader *w) {
    uint32_t copied = 0, done = 0;
    w->copy.count = w->shifts.count = 0;
    w->wide = false;
    for (uint32_t i = 0; i < w->values.count; i++) done = decode_string(w, done, w->values.at[i], &copied);
    rewrite(w, done, w->input_end, &copied);
    w->end = w->copy.count + (w->input_end - copied);
    w->calls_start = NONE;
    for (uint32_t i = 0, string = 0; i < w->attached.count; i++) {
        span block = w->pending.at[i];
        uint32_t start = w->copy.count + (block.start - copied);
        if (block.tag >= w->program.tag_count) w->calls_start = MIN(w->calls_start, start);
        for (done = block.start + 1; string < w->arguments.count && w->arguments.at[string].start < block.end; string++)
            done = decode_string(w, done, w->arguments.at[string], &copied);
        rewrite(w, done, block.end - 1, &copied);
        w->attached.at[i] = (span){start, w->copy.count + (block.end - copied), block.tag};
    }
    if (copied) append(w, &w->copy, w->input + copied, w->input_size - copied);
    w->text = copied ? (const uint8_t *)w->copy.at : w->input;
    w->size = copied ? w->copy.count : w->input_size;
    if (w->json.end) w->json = viewed(w, w->json);
    view_all(w, &w->values), view_all(w, &w->arguments), view_all(w, &w->call_bodies);
}

/* Skipped characters at a span's edge stay outside it. */
uint32_t input_offset(const reader *w, uint32_t at, bool is_end) {
    uint32_t low = 0, high = w->shifts.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        const shift *s = &w->shifts.at[middle];
        if (s->view < at || (s->view == at && !(is_end && s->dropped))) low = middle + 1;
        else high = middle;
    }
    return low ? w->shifts.at[low - 1].input + (at - w->shifts.at[low - 1].view) : at;
}

uint32_t view_offset(const reader *w, uint32_t at) {
    uint32_t low = 0, high = w->shifts.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (w->shifts.at[middle].input <= at) low = middle + 1;
        else high = middle;
    }
    at = low ? w->shifts.at[low - 1].view + (at - w->shifts.at[low - 1].input) : at;
    return MIN(at, w->size);
}

/* For 64 bytes at most. The compiler vectorises a count that fits in a byte. */
static inline uint32_t continuations(const uint8_t *input, size_t size) {
    uint8_t count = 0;
    for (size_t at = 0; at < size; at++) count += (int8_t)input[at] < -64;
    return count;
}

static uint32_t code_points_before(reader *w, uint32_t at) {
    if (!w->wide) return at;
    if (!w->input_ranks.count) PUSH(w, w->input_ranks, 0);
    for (uint32_t chunk = w->input_ranks.count; chunk <= at / 64; chunk++) {
        uint32_t rank = LAST(w->input_ranks) + continuations(w->input + chunk * 64 - 64, 64);
        PUSH(w, w->input_ranks, rank);
    }
    return at - w->input_ranks.at[at / 64] - continuations(w->input + (at & ~63u), at % 64);
}

/* Rounds up inside a character whose plain form is longer than one byte. */
static span placed(reader *w, span inside, uint32_t limit) {
    uint32_t start = input_offset(w, inside.start, false), end = input_offset(w, inside.end, true);
    start = code_points_before(w, MIN(start, limit)), end = code_points_before(w, MIN(end, limit));
    return (span){start, MAX(start, end), inside.tag};
}

span outside_span(reader *w, span inside) { return placed(w, inside, w->input_end); }
span span_in_input(reader *w, span inside) { return placed(w, inside, w->input_size); }
