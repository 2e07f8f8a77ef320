/* Read JSON (RFC 8259) in place. It is read from the input, since the view rewrites quotes. */
#include <math.h>

#include "evaluate.h"

#define DEEPEST_JSON 64

/* Every skip returns the end of what it read, or 0 if that is not JSON. */
typedef struct { const uint8_t *text; uint32_t start, end; } source;

static uint8_t at_or_zero(const source *s, uint32_t at) { return at < s->end ? s->text[at] : 0; }

static uint32_t skip_blank(const source *s, uint32_t at) {
    for (uint8_t c; (c = at_or_zero(s, at)) == ' ' || c == '\n' || c == '\t' || c == '\r';) at++;
    return at;
}

/* A mask whose lowest bit marks the first quote, backslash or control character of eight bytes. */
static uint64_t specials(const uint8_t *at) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t x;
    memcpy(&x, at, 8);
    return (((x ^ ones * '"') - ones) | ((x ^ ones * '\\') - ones) | (x - ones * ' ')) & ~x & ones * 0x80;
}

/* The first quote, backslash or control character from `at` on, or the end. */
static inline uint32_t skip_plain(const source *s, uint32_t at) {
    for (uint64_t found; at + 8 <= s->end; at += 8)
        if ((found = specials(s->text + at))) return at + (uint32_t)__builtin_ctzll(found) / 8;
    for (uint8_t c; (c = at_or_zero(s, at)) >= ' ' && c != '"' && c != '\\';) at++;
    return at;
}

static inline uint32_t skip_string(const source *s, uint32_t at) {
    if (at_or_zero(s, at++) != '"') return 0;
    for (uint32_t size; at_or_zero(s, at = skip_plain(s, at)) == '\\'; at += size)
        if (!(size = read_json_escape(s->text, at, s->end).size)) return 0;
    return at_or_zero(s, at) == '"' ? at + 1 : 0;
}

static uint32_t skip_digits(const source *s, uint32_t at) {
    if (!is_digit(at_or_zero(s, at))) return 0;
    while (is_digit(at_or_zero(s, at))) at++;
    return at;
}

static uint32_t skip_number(const source *s, uint32_t at) {
    at += at_or_zero(s, at) == '-';
    at = at_or_zero(s, at) == '0' ? at + 1 : skip_digits(s, at);
    if (at && at_or_zero(s, at) == '.') at = skip_digits(s, at + 1);
    if (!at || lower(at_or_zero(s, at)) != 'e') return at;
    return skip_digits(s, at + 1 + (at_or_zero(s, at + 1) == '+' || at_or_zero(s, at + 1) == '-'));
}

static uint32_t skip_word(const source *s, uint32_t at, const char *word) {
    for (; *word; word++)
        if (at_or_zero(s, at++) != *word) return 0;
    return at;
}

static uint32_t skip_key(const source *s, uint32_t at) {
    if (!(at = skip_string(s, at))) return 0;
    at = skip_blank(s, at);
    return at_or_zero(s, at) == ':' ? skip_blank(s, at + 1) : 0;
}

/* With `out`, the children of this value are listed there. */
static uint32_t skip_value(const source *s, uint32_t at, uint32_t depth, evaluation *w, spans *out) {
    uint8_t open = at_or_zero(s, at), close = open + 2;
    if (open == '"') return skip_string(s, at);
    if (is_lower(open)) return skip_word(s, at, open == 't' ? "true" : open == 'f' ? "false" : "null");
    if (open != '{' && open != '[') return skip_number(s, at);
    if (depth == DEEPEST_JSON) return 0;
    at = skip_blank(s, at + 1);
    if (at_or_zero(s, at) == close) return at + 1;
    for (;; at = skip_blank(s, at + 1)) {
        uint32_t child = at;
        if (open == '{' && !(at = skip_key(s, at))) return 0;
        if (!(at = skip_value(s, at, depth + 1, w, NULL))) return 0;
        if (out)
            add_span(w, out, view_offset(w->reply, child), view_offset(w->reply, at), open == '{' ? TAG_MEMBER : TAG_JSON_VALUE);
        at = skip_blank(s, at);
        if (at_or_zero(s, at) != ',') return at_or_zero(s, at) == close ? at + 1 : 0;
    }
}

static source source_of(const evaluation *w, span s) {
    uint32_t start = input_offset(w->reply, s.start, false), end = input_offset(w->reply, s.end, true);
    end = MIN(end, w->reply->input_size);
    return (source){w->reply->input, MIN(start, end), end};
}

static void trim(source *s) {
    s->start = skip_blank(s, s->start);
    while (s->end > s->start && is_space(s->text[s->end - 1])) s->end--;
}

static void unwrap_fence(source *s) {
    trim(s);
    if (s->end - s->start < 6 || !skip_word(s, s->start, "```") || !skip_word(s, s->end - 3, "```")) return;
    s->start += 3, s->end -= 3;
    while (is_alpha(at_or_zero(s, s->start))) s->start++;
    trim(s);
}

/* The index of the block that is exactly this span, or NONE. */
static uint32_t block_index(const evaluation *w, span s) {
    const span *block = span_around(&w->reply->unit[UNIT_BLOCK], s.start);
    if (!block || block->start != s.start || block->end != s.end) return NONE;
    return (uint32_t)(block - w->reply->unit[UNIT_BLOCK].at);
}

/* The arguments of the tool call that is exactly this span, or NULL. */
const span *call_body(const evaluation *w, span s) {
    const spans *calls = &w->reply->unit[UNIT_TOOL_CALL];
    const span *call = span_around(calls, s.start);
    return call && call->start == s.start && call->end == s.end ? &w->reply->call_bodies.at[call - calls->at] : NULL;
}

/* The JSON that a span stands for: a member's value, a block's content, a call's arguments, or its own text. */
static source value_of(evaluation *w, span s) {
    const span *arguments = call_body(w, s);
    if (arguments) {
        source found = source_of(w, *arguments);
        return trim(&found), found;
    }
    uint32_t block = s.tag < TAG_MEMBER ? block_index(w, s) : NONE;
    if (block != NONE) s = w->reply->unit[UNIT_BLOCK_BODY].at[block];
    else if (s.start <= w->reply->end) s.end = MIN(s.end, w->reply->end);
    if (block == NONE && !s.start && s.end > w->reply->opening) s.start = w->reply->opening;
    source found = source_of(w, s);
    if (s.tag == TAG_MEMBER) {
        uint32_t value = skip_key(&found, found.start);
        found.start = value ? value : found.end;
    } else if (s.tag != TAG_JSON_VALUE) {
        unwrap_fence(&found);
    }
    return found;
}

/* Read a value and keep its children, which a rule usually asks for next. */
static uint32_t walk(evaluation *w, span s, const source *value) {
    w->walked = s;
    w->children.count = 0;
    return skip_value(value, value->start, 0, w, &w->children);
}

static uint32_t kind_by_start(const source *value) {
    uint8_t c = at_or_zero(value, value->start);
    return !c ? JSON_INVALID : c == '{' ? JSON_OBJECT : c == '[' ? JSON_LIST : c == '"' ? JSON_STRING
         : c == 'n' ? JSON_NULL : is_lower(c) ? JSON_BOOLEAN : JSON_NUMBER;
}

uint32_t json_kind(evaluation *w, span s) {
    uint32_t block = s.tag < TAG_MEMBER ? block_index(w, s) : NONE;
    if (block != NONE && w->reply->block_kinds.at[block] != NONE) return w->reply->block_kinds.at[block];
    source value = value_of(w, s);
    uint32_t kind = kind_by_start(&value);
    /* A part of valid JSON needs no second look. */
    if (kind != JSON_INVALID && s.tag < TAG_MEMBER && walk(w, s, &value) != value.end) kind = JSON_INVALID;
    if (block != NONE) w->reply->block_kinds.at[block] = kind;
    return kind;
}

void json_children(evaluation *w, span s, uint32_t kind, spans *out) {
    if (json_kind(w, s) != kind) return;
    if (memcmp(&s, &w->walked, sizeof s)) {
        source value = value_of(w, s);
        walk(w, s, &value);
    }
    for (uint32_t i = 0; i < w->children.count; i++) PUSH(w, *out, w->children.at[i]);
}

span json_member_value(evaluation *w, span member) {
    return (span){MIN(view_offset(w->reply, value_of(w, member).start), member.end), member.end, TAG_JSON_VALUE};
}

double json_number(evaluation *w, span s) {
    source value = value_of(w, s);
    if ((s.tag < TAG_MEMBER ? json_kind(w, s) : kind_by_start(&value)) != JSON_NUMBER) return NAN;
    return parse_decimal(value.text, value.start, value.end, false);
}

static void decode_string(evaluation *w, source s, bytes *to) {
    for (uint32_t at = s.start + 1;;) {
        uint32_t plain_end = skip_plain(&s, at);
        append(w, to, s.text + at, plain_end - at);
        character c = at_or_zero(&s, plain_end) == '\\' ? read_json_escape(s.text, plain_end, s.end) : (character){0};
        if (!c.size) return;
        append_character(w->out_of_memory, to, c.code);
        at = plain_end + c.size;
    }
}

/* Decode a member's key. Any other span has an empty one. */
void json_key(evaluation *w, span member, bytes *key) {
    key->count = 0;
    if (member.tag == TAG_MEMBER) decode_string(w, source_of(w, member), key);
}

/* A string's content, or any other value as it is written. */
void json_text(evaluation *w, span s, bytes *text) {
    source value = value_of(w, s);
    text->count = 0;
    if (at_or_zero(&value, value.start) == '"') decode_string(w, value, text);
    else append(w, text, value.text + value.start, value.end - value.start);
}

/* The size of the reason, written to `reason`, for which a span breaks a schema; 0 if it fits. */
uint32_t json_misfit(evaluation *w, uint32_t schema, span s) {
    source value = value_of(w, s);
    uint32_t size = json_kind(w, s) == JSON_INVALID ? 0 : value.end - value.start;
    if (!w->shown->misfit) return 0;
    return w->shown->misfit(w->shown->owner, schema, (const char *)value.text + value.start, size, w->reason);
}

bool json_key_is(evaluation *w, const bytes *key, uint32_t string) {
    return w->program.string[string].length == key->count &&
           (!key->count || !memcmp(string_at(&w->program, string), key->at, key->count));
}
