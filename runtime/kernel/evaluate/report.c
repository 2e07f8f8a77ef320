/* Run the rules, and write their findings with the messages filled in. */
#include <math.h>

#include "evaluate.h"

#define LONGEST_EXCERPT 80
#define MOST_MISSING_NAMES 20
#define LARGEST_PRINTED 1e15

static void put(evaluation *w, bytes *to, const char *text) { append(w, to, text, strlen(text)); }

static void put_string(evaluation *w, bytes *to, uint32_t string) {
    append(w, to, string_at(&w->program, string), w->program.string[string].length);
}

/* The reply's own words go on one line, free of control characters and lone surrogates. */
static void put_excerpt(evaluation *w, bytes *to, const uint8_t *text, uint32_t at, uint32_t end) {
    for (uint32_t shown = 0; at < end; shown++) {
        if (shown == LONGEST_EXCERPT) {
            put(w, to, "\xE2\x80\xA6");
            return;
        }
        character c = decode(text, at, end);
        at += c.size;
        if (c.code == '\r' && at < end && text[at] == '\n') at++;
        if (c.code - ' ' < 0x7F - ' ') PUSH(w, *to, (char)c.code);
        else append_character(w->out_of_memory, to, c.code < 0xA0 ? ' ' : c.code - 0xD800 < 0x800 || c.code > 0x10FFFF ? 0xFFFD : c.code);
    }
}

static void put_key(evaluation *w, bytes *to, span member) {
    json_key(w, member, &w->key);
    put_excerpt(w, to, (const uint8_t *)w->key.at, 0, w->key.count);
}

/* At most two decimals, and none that are zero. */
static void put_number(evaluation *w, bytes *to, double value) {
    if (!(fabs(value) < LARGEST_PRINTED)) {
        put(w, to, isnan(value) ? "no number" : "a huge number");
        return;
    }
    char digits[24], *at = digits + sizeof digits;
    uint64_t hundredths = (uint64_t)(fabs(value) * 100 + 0.5), whole = hundredths / 100;
    if (hundredths % 10) *--at = (char)('0' + hundredths % 10);
    if (hundredths % 100) *--at = (char)('0' + hundredths / 10 % 10), *--at = '.';
    do *--at = (char)('0' + whole % 10);
    while (whole /= 10);
    if (value < 0) *--at = '-';
    append(w, to, at, (size_t)(digits + sizeof digits - at));
}

static void put_missing(evaluation *w, bytes *to, const node_row *node, span unit) {
    if (node->op == OP_FITS) {
        append(w, to, w->reason, json_misfit(w, node->a, unit));
        return;
    }
    mark_present(w, node, unit);
    for (uint32_t i = 0, shown = 0; i < node->b && shown <= MOST_MISSING_NAMES; i++) {
        if (w->seen.marks.at[i] == w->seen.clock) continue;
        if (shown) put(w, to, ", ");
        if (shown++ < MOST_MISSING_NAMES) put_string(w, to, node->a + i);
        else put(w, to, "\xE2\x80\xA6");
    }
}

/* `found` is the unit itself, or the forbidden span in it. */
typedef struct { const check_row *check; span unit, found; uint32_t position; } finding;

/* A whole call goes by its tool's name. */
static void put_match(evaluation *w, bytes *to, span found) {
    const span *arguments = call_body(w, found);
    if (arguments) found.end = arguments->start - 1;
    put_excerpt(w, to, w->reply->input, input_offset(w->reply, found.start, false), input_offset(w->reply, found.end, true));
}

static void put_message(evaluation *w, bytes *to, const finding *f) {
    const part_row *part = w->program.part + f->check->parts;
    for (uint32_t left = f->check->part_count; left; left--, part++) {
        if (part->kind == PART_TEXT) put_string(w, to, part->argument);
        else if (part->kind == PART_NUMBER) put_number(w, to, evaluate(w, part->argument, f->unit, f->position));
        else if (part->kind == PART_KEY) put_key(w, to, f->found);
        else if (part->kind == PART_MISSING) put_missing(w, to, &w->program.node[part->argument], f->unit);
        else put_match(w, to, f->found);
    }
    PUSH(w, *to, 0);
}

static void put_path(evaluation *w, const finding *f) {
    const span *block = span_around(&w->reply->unit[UNIT_BLOCK], f->found.start);
    const span *call = span_around(&w->reply->unit[UNIT_TOOL_CALL], f->found.start);
    if (call || (block && f->found.end <= block->end)) {
        if (call) put_match(w, &w->paths, *call);
        else put_string(w, &w->paths, w->program.tag[block->tag].string);
        if (f->check->path != NONE) put_string(w, &w->paths, f->check->path);
        if (f->check->in_key) PUSH(w, w->paths, '.'), put_key(w, &w->paths, f->found);
    }
    PUSH(w, w->paths, 0);
}

static void put_record(evaluation *w, uint32_t level, uint32_t rule, span place) {
    const uint32_t record[] = {level, rule, place.start, place.end};
    append(w, &w->records, record, sizeof record);
}

typedef struct { uint32_t rule, level, cap, count; bool edits; } tally;

static void report(evaluation *w, tally *t, finding f) {
    bool shows = t->level != LEVEL_EDIT && t->count < t->cap, mends = t->edits && f.check->mends;
    t->count++;
    if (!shows && !mends) return;
    span place = outside_span(w->reply, f.found);
    if (mends && f.found.start < w->reply->end) put_record(w, LEVEL_EDIT, t->rule, place);
    if (mends && f.found.start > w->reply->calls_start) put_record(w, LEVEL_CALL_EDIT, t->rule, span_in_input(w->reply, f.found));
    if (!shows) return;
    put_record(w, t->level, t->rule, place);
    put_message(w, t->level == LEVEL_ERROR ? &w->output : &w->warnings, &f);
    put_path(w, &f);
}

/* The whole reply takes in the blocks passed apart, but a finding on it is in the text alone. */
static span trimmed_reply(const evaluation *w) {
    span s = {0, w->reply->end, 0};
    while (s.start < s.end && is_space(w->reply->text[s.start])) s.start++;
    while (s.start < s.end && is_space(w->reply->text[s.end - 1])) s.end--;
    return s;
}

static void run_check(evaluation *w, tally *t, const check_row *check) {
    if (is_ruled_out(w, check->test) || (check->filter != NONE && is_ruled_out(w, check->filter))) return;
    const node_row *each = &w->program.node[check->units];
    const spans *units = select_node(w, check->units);
    bool whole = each->op == OP_UNIT && each->a == UNIT_REPLY;
    /* A turn that only calls tools has no reply to fall short. */
    if (whole && check->needs_text && has_calls(w->reply) && !w->reply->visible_end && is_value(&w->program, check->test)) return;
    for (uint32_t i = 0; i < units->count; i++) {
        span unit = units->at[i];
        if (check->filter != NONE && !evaluate(w, check->filter, unit, i + 1)) continue;
        if (w->program.node[check->test].op >= FIRST_VALUE_OP) {
            if (evaluate(w, check->test, unit, i + 1))
                report(w, t, (finding){check, unit, whole ? trimmed_reply(w) : unit, i + 1});
            continue;
        }
        const spans *forbidden = select_node(w, check->test);
        for (uint32_t k = starting_before(forbidden, unit.start); k < forbidden->count; k++) {
            if (forbidden->at[k].start >= unit.end) break;
            report(w, t, (finding){check, unit, forbidden->at[k], i + 1});
        }
    }
}

static bool is_quieted(const evaluation *w, const rule_row *rule) {
    for (uint32_t i = 0; i < rule->quieter_count; i++)
        if (w->fired[w->program.quieter[rule->quieters + i].rule]) return true;
    return false;
}

/* The compiler puts `alone` rules first, and each rule after those that can quiet it. */
void judge(evaluation *w, const char *levels, uint32_t cap, bool edits) {
    const program *p = &w->program;
    w->output.count = w->warnings.count = w->paths.count = w->records.count = 0;
    memset(w->fired, 0, p->rule_count);
    for (uint32_t i = 0; i < p->rule_count; i++) {
        const rule_row *rule = &p->rule[i];
        tally t = {i, (uint32_t)levels[i], cap, 0, edits};
        if (t.level == LEVEL_OFF || (t.level == LEVEL_EDIT && !edits) || is_quieted(w, rule)) continue;
        for (uint32_t k = 0; k < rule->check_count; k++) run_check(w, &t, &p->check[rule->checks + k]);
        if (!t.count || t.level == LEVEL_EDIT) continue;
        w->fired[i] = true;
        if (t.count > cap) put_record(w, LEVEL_OMITTED, i, (span){t.count - cap, 0, 0});
        if (rule->alone && t.level == LEVEL_ERROR) break;
    }
    if (!w->records.count) return;
    const bytes *rest[] = {&w->warnings, &w->paths, &w->records};
    for (int i = 0; i < 3; i++) {
        PUSH(w, w->output, 1);
        append(w, &w->output, rest[i]->at, rest[i]->count);
    }
}

void release_evaluation(evaluation *w) {
    RELEASE(w->children), RELEASE(w->candidates), RELEASE(w->seen.marks), RELEASE(w->key), RELEASE(w->other_key);
    RELEASE(w->symbols), RELEASE(w->output), RELEASE(w->warnings), RELEASE(w->paths), RELEASE(w->records);
    for (uint32_t i = 0; w->results && i < w->program.node_count; i++) RELEASE(w->results[i]);
}
