/* Find what is not prose: fences, inline code, URLs, tags and blocks. Whichever opens first wins. */
#include "markup.h"

static uint32_t take_escape(reader *w, search *s, uint32_t at) {
    uint8_t c = peek(w, at + 1);
    if (is_escaped_break(w, at)) note_disguise(w, at);
    if (!is_punctuation(c) || !is_typed(w, at)) return at + 1;
    if (c == '<' && leaf_at(w, &s->lines, at)->kind == LEAF_HTML) return at + 1;
    /* Mathematics is full of \( and \], which stand in no term. */
    if (!strchr("()[]{}\\", c) || (c == '(' && on(w, MAP_LETTER, at - 1))) note_disguise(w, at);
    return at + 2;
}

static uint32_t take_entity(reader *w, uint32_t at) {
    character c = read_entity(w->text, at, w->end);
    if (!c.size) return at + 1;
    note_disguise(w, at);
    hide(w, at + 1, at + c.size);
    if (!is_letter(c.code)) fill_bits(w->map[MAP_WORDY], at, at + c.size, false);
    return at + c.size;
}

static uint32_t take(reader *w, search *s, uint32_t at) {
    uint32_t start = at;
    switch (w->text[at]) {
    case '`':
    case '~': return take_code(w, s, at);
    case '<': return take_tag(w, s, at);
    case '[': return PUSH(w, w->openers, at), at + 1;
    case ']': return take_closing_bracket(w, s, at);
    case '\\': return take_escape(w, s, at);
    case '&': return take_entity(w, at);
    case '|': return leaf_at(w, &s->lines, at), at + 1;
    case '*': return at = run_end(w, at), note_if_inside_word(w, start, at), at;
    default: return take_url(w, s->floor, at);
    }
}

static void begin_search(search *s, uint32_t start, bool in_string) {
    *s = (search){.start = start, .floor = start, .in_string = in_string, .last_opener = NONE, .last_header = NONE, .anchor = NONE};
    restart_outline(&s->lines, start, false);
}

static void run_search(reader *w, search *s) {
    while (s->floor < w->end) {
        uint32_t at = next_set(w->map[MAP_LEAD], s->floor, w->end);
        s->floor = at < w->end ? take(w, s, at) : at;
    }
    find_open_fence(w, s);
    if (s->anchor != NONE) w->open_anchor = w->unit[UNIT_LINK].at[s->anchor].start;
    if (!w->openers.count) return;
    leaf_at(w, &s->lines, w->end - 1);
    /* A block starts a new leaf, but brackets on one line can pair across it. */
    uint32_t growing = MIN(s->lines.growing, w->end);
    while (w->unit[UNIT_BLOCK].count && growing > s->start && w->text[growing - 1] != '\n') growing--;
    for (; w->openers.count && LAST(w->openers) >= growing; w->openers.count--)
        unsettle(w, link_start(w, LAST(w->openers)));
    w->openers.count = 0;
}

/* Search a stretch as if it were a whole reply. Where text follows it, nothing in it is cut off. */
void search_within(reader *w, uint32_t start, uint32_t end, bool in_string) {
    uint32_t whole_end = w->end, unsettled = w->unsettled, open_anchor = w->open_anchor, opening = w->opening;
    search s;
    begin_search(&s, start, in_string);
    w->end = end, w->nesting++;
    run_search(w, &s);
    w->end = whole_end, w->nesting--;
    if (in_string) w->opening = opening;
    if (end < whole_end) w->unsettled = unsettled, w->open_anchor = open_anchor, w->unit[UNIT_UNCLOSED].count = 0;
}

void forget_markup(reader *w) {
    for (uint32_t i = 0; i < UNIT_LIMIT; i++) w->unit[i].count = 0;
    w->block_kinds.count = w->tables.count = w->openers.count = w->pairs.count = w->labels.count = 0;
    w->open_anchor = NONE;
}

void find_markup(reader *w) {
    search s;
    forget_markup(w);
    w->unsettled = NONE;
    w->opening = w->nesting = w->disguised = 0;
    begin_search(&s, 0, false);
    s.floor = take_implied_block(w, &s);
    if (s.floor > w->json.start) w->json = (span){0}, w->values.count = 0;
    if (w->json.end) {
        search_within(w, s.floor, w->json.start, false);
        find_json_markup(w);
        begin_search(&s, w->json.end, false);
    }
    run_search(w, &s);
    uint32_t end = take_in_calls(w);
    if (has_calls(w)) find_call_markup(w);
    resolve_references(w);
    w->end = end;
}
