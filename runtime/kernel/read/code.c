/* Inline code and fences. */
#include "markup.h"

static void add_code(reader *w, uint32_t start, uint32_t end) {
    if (next_set(w->map[MAP_LETTER], start, end) < end) add_span(w, &w->unit[UNIT_CODE], start, end, 0);
}

static bool ends_reply(const reader *w, uint32_t at) {
    at = next_clear(w->map[MAP_SPACE], at, w->end);
    return at == w->end || w->text[at] == '<';
}

/* Where the fence at `start` closes if each inner one that names a language nests in it; or 0. */
static uint32_t nested_end(const reader *w, uint32_t start) {
    uint32_t marks = run_end(w, start) - start, depth = 1;
    for (uint32_t at = start; (at = next_byte(w, '\n', at, w->end)) < w->end;) {
        at = skip_indent(w, at + 1);
        uint32_t end = peek(w, at) == w->text[start] ? run_end(w, at) : at;
        if (end - at >= marks && !(depth += ends_line(w, end) ? -1 : 1)) return end;
    }
    return 0;
}

/* A fence of Markdown or plain text around the whole reply holds prose. Returns its end, or 0. */
static uint32_t take_wrapper(reader *w, search *s, leaf fence) {
    uint32_t name = skip_indent(w, run_end(w, fence.start)), body = name_end(w, name);
    if (w->nesting || !ends_line(w, body) || !is_one_of(w, name, body, "markdown md text txt plaintext ")) return 0;
    if (next_clear(w->map[MAP_SPACE], w->opening, fence.start) < fence.start) return 0;
    uint32_t end = ends_reply(w, fence.end) ? fence.end : nested_end(w, fence.start), closer = end;
    if (!end || ends_reply(w, end)) unsettle(w, fence.start);
    if (!end || !ends_reply(w, end)) return 0;
    while (w->text[closer - 1] == w->text[fence.start]) closer--;
    lift_out(w, fence.start, body, true);
    search_within(w, body, closer, false);
    lift_out(w, closer, end, true);
    restart_outline(&s->lines, end, false);
    return end;
}

static uint32_t take_fence(reader *w, search *s, leaf fence) {
    uint32_t end = take_wrapper(w, s, fence);
    if (end) return end;
    if (skip_indent(w, fence.end) == w->end) unsettle(w, fence.start);
    add_code(w, fence.start, fence.end);
    lift_out(w, fence.start, fence.end, true);
    return fence.end;
}

/* Whether `at` is on the last line, or on the one above a last line that could become a delimiter. */
static bool may_head_table(const reader *w, search *s, uint32_t at) {
    if (s->last_header == NONE) {
        uint32_t start = w->end;
        while (start > s->start && strchr("|-:> \t", w->text[start - 1])) start--;
        for (start -= peek(w, start - 1) == '\n'; start > s->start && w->text[start - 1] != '\n';) start--;
        s->last_header = start;
    }
    return at >= s->last_header;
}

static uint32_t take_span(reader *w, search *s, const leaf *in, uint32_t start, uint32_t body) {
    uint32_t marks = body - start, limit = leaf_limit(w, s, in, body), *hopeless = &s->no_closer_before[MIN(marks, LONGEST_CODE_MARK)];
    bool may_change = in->start >= s->lines.growing;
    for (uint32_t at = body, end; *hopeless <= start && (at = next_byte(w, '`', at, limit)) < limit; at = end) {
        if ((end = run_end(w, at)) - at != marks || !is_typed(w, at)) continue;
        /* Its line may yet turn out to be a table's header, or to start another leaf. */
        bool may_split = may_change && (next_byte(w, '\n', body, at) < at || (next_byte(w, '|', body, at) < at && may_head_table(w, s, at)));
        if (end == w->end || may_split) unsettle(w, start);
        add_code(w, start, end);
        hide(w, start, end);
        return end;
    }
    *hopeless = limit;
    if (may_change) unsettle(w, start);
    return 0;
}

uint32_t take_code(reader *w, search *s, uint32_t start) {
    uint32_t body = run_end(w, start), marks = body - start, end;
    bool ticks = w->text[start] == '`';
    if (!ticks && marks == 2) note_if_inside_word(w, start, body);
    if ((!ticks && marks < 3) || !is_typed(w, start)) return body;
    const leaf *in = leaf_at(w, &s->lines, start);
    if (in->kind == LEAF_FENCE && in->start == start) return take_fence(w, s, *in);
    if (ticks && in->kind <= LEAF_TABLE && (end = take_span(w, s, in, start, body))) return end;
    if (marks < 3) return body;
    s->stray_marks++;
    if (in->kind == LEAF_OPEN_FENCE && in->start == start) {
        if (in->start >= s->lines.growing) unsettle(w, start);
        bool is_spare_closer = w->unit[UNIT_CODE].count && ends_reply(w, body);
        unsettle(w, s->last_opener = ends_reply(w, in->end) && !is_spare_closer ? start : NONE);
        if (ends_line(w, end = name_end(w, body))) lift_out(w, start, end, true);
    } else if (ticks && in->kind != LEAF_OPEN_FENCE && (end = name_end(w, body)) > body && ends_line(w, end)) {
        unsettle(w, s->last_opener = start);
    }
    return body;
}

/* A fence that was only closed in a way that Markdown does not take is no sign of a cut. */
void find_open_fence(reader *w, const search *s) {
    if (s->last_opener != NONE && s->stray_marks % 2 && !w->unit[UNIT_UNCLOSED].count)
        add_span(w, &w->unit[UNIT_UNCLOSED], s->last_opener, w->end, 0);
}
