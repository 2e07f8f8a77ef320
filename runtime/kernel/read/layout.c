/* Walk the lines once, and cut them into paragraphs, passages, sentences and sections. */
#include "passes.h"

#define LONGEST_LIST_NUMBER 3
#define NESTING_INDENT 2

enum { IS_BULLET = 1, IS_ENTRY = 2, IS_HEADING = 4, IS_ROW = 8 };

/* Each start is NONE while nothing of that kind is open. */
typedef struct {
    reader *w;
    uint32_t paragraph, passage, sentence, section;
    uint32_t passage_kinds, section_index, section_level;
    uint32_t line_start, line_end, list_number;
    uint32_t reached; /* the end of the text taken so far */
    uint32_t item, item_end, item_indent; /* the outermost list item */
    uint32_t indent;                      /* of this line, until its first passage opens; then NONE */
    uint32_t section_number, next_table;
    bool is_nested;
} walk;

static uint32_t skip_space(const walk *k, uint32_t at) {
    return next_clear(k->w->map[MAP_SPACE], at, k->line_end);
}

static inline void close_sentence(walk *k, bool asks) {
    reader *w = k->w;
    if (k->sentence != NONE && next_set(w->map[MAP_WORDY], k->sentence, k->reached) < k->reached)
        add_span(w, &w->unit[UNIT_SENTENCE], k->sentence, k->reached, asks);
    k->sentence = NONE;
}

static void close_passage(walk *k) {
    static const uint32_t units[] = {UNIT_BULLET, UNIT_ENTRY, UNIT_HEADING, UNIT_ROW};
    close_sentence(k, false);
    if (k->passage == NONE) return;
    add_span(k->w, &k->w->unit[UNIT_PASSAGE], k->passage, k->reached, 0);
    for (uint32_t i = 0; k->passage_kinds >> i; i++)
        if (k->passage_kinds >> i & 1) add_span(k->w, &k->w->unit[units[i]], k->passage, k->reached, 0);
    k->passage = NONE;
    k->item_end = k->reached;
}

static void close_item(walk *k) {
    if (k->item != NONE) add_span(k->w, &k->w->unit[UNIT_LIST_ITEM], k->item, k->item_end, 0);
    k->item = NONE, k->is_nested = false;
}

static void open_passage(walk *k, uint32_t start, uint32_t kinds) {
    close_passage(k);
    if (k->indent != NONE) k->is_nested = k->item != NONE && k->item_indent != NONE && k->indent >= k->item_indent + NESTING_INDENT;
    if (!k->is_nested) {
        close_item(k);
        if (kinds & IS_BULLET) k->item = start, k->item_indent = k->indent;
    }
    k->indent = NONE;
    k->passage = start;
    k->passage_kinds = kinds;
}

static void close_paragraph(walk *k) {
    close_passage(k);
    if (k->paragraph != NONE) add_span(k->w, &k->w->unit[UNIT_PARAGRAPH], k->paragraph, k->reached, 0);
    k->paragraph = NONE;
}

static void close_section(walk *k) {
    if (k->section != NONE)
        add_span(k->w, &k->w->unit[UNIT_SECTION], k->section, k->reached, k->section_index);
    k->section = NONE;
}

/* Take a marker or header, which is no word, and return where the text goes on. */
static uint32_t take_mark(walk *k, uint32_t start, uint32_t end) {
    fill_bits(k->w->map[MAP_WORDY], start, end, false);
    k->reached = end;
    return skip_space(k, end);
}

static bool is_bullet_sign(const reader *w, uint32_t at) {
    return peek(w, at) == 0xE2 && peek(w, at + 1) == 0x80 && peek(w, at + 2) == 0xA2;
}

static bool parts_here(const walk *k, uint32_t at) {
    return at >= k->line_end || bit_at(k->w->map[MAP_SPACE], at);
}

/* The end of a list number such as `2.` or `**2)**`, or 0. */
static uint32_t list_number_end(walk *k, uint32_t at) {
    const reader *w = k->w;
    if (peek(w, at) == '*' && peek(w, at + 1) == '*') at += 2;
    uint32_t first = at, number = 0;
    for (; is_digit(peek(w, at)) && at - first < LONGEST_LIST_NUMBER; at++)
        number = number * 10 + (w->text[at] - '0');
    if (at == first || (peek(w, at) != '.' && peek(w, at) != ')')) return 0;
    at += peek(w, at + 1) == '*' && peek(w, at + 2) == '*' ? 3 : 1;
    if (!parts_here(k, at)) return 0;
    /* Alone on its line, "42." is an answer unless a list leads up to it. */
    if (at >= k->line_end && number != 1 && number != k->list_number + 1) return 0;
    k->list_number = number;
    return at;
}

static bool is_entry_label(const walk *k, uint32_t at) {
    const reader *w = k->w;
    if (peek(w, at) == '*' && peek(w, at + 1) == '*') at += 2;
    if (peek(w, at++) != '[') return false;
    at += peek(w, at) == '^';
    if (!is_digit(peek(w, at))) return false;
    while (is_digit(peek(w, at))) at++;
    return peek(w, at) == ']' && next_set(w->map[MAP_WORDY], at, k->line_end) < k->line_end;
}

/* Open a bullet or an entry, if one starts at `at`. */
static uint32_t take_marker(walk *k, uint32_t at) {
    const reader *w = k->w;
    if (at >= k->line_end) return at;
    uint8_t c = w->text[at];
    uint32_t end = 0;
    if (is_bullet_sign(w, at)) {
        end = at + 3;
        fill_bits(w->map[MAP_SPACE], at, at + 1, true);
    } else if ((c == '-' || c == '*' || c == '+') && parts_here(k, at + 1)) end = at + 1;
    if (end) {
        open_passage(k, at, IS_BULLET | (is_entry_label(k, skip_space(k, end)) ? IS_ENTRY : 0));
    } else if ((end = list_number_end(k, at))) {
        open_passage(k, at, IS_BULLET | IS_ENTRY);
    } else {
        /* In running text, a wrapped line may just happen to start with a citation. */
        bool in_list = k->passage == NONE || k->passage_kinds & IS_ENTRY;
        if (in_list && is_entry_label(k, at)) open_passage(k, at, IS_ENTRY);
        return at;
    }
    return take_mark(k, at, end);
}

/* An item of a list is a header only where it numbers the sections, or opens the first of them. */
static bool numbers_a_section(const walk *k, const header *h) {
    if (k->section == NONE) return h->number == 1 || h->end == k->line_end;
    return k->section_number && h->number == k->section_number + 1 && k->indent < NESTING_INDENT;
}

/* Take the section headers that start at `at`, and any marker after them. */
static uint32_t take_titled(walk *k, uint32_t at, bool mid_line) {
    reader *w = k->w;
    uint32_t first = at;
    for (header h; at < k->line_end && header_at(w, at, k->line_end, mid_line, &h); mid_line = true) {
        bool is_item = h.number && !h.level;
        if (is_item && !numbers_a_section(k, &h)) break;
        close_passage(k);
        close_item(k);
        close_section(k);
        k->section = at, k->section_index = h.section, k->section_level = h.level, k->section_number = h.number;
        k->indent = NONE;
        if (is_item) add_span(w, &w->unit[UNIT_LIST_ITEM], at, h.end, 0);
        add_span(w, &w->unit[UNIT_HEADER], at, h.end, h.section);
        if (h.colon) add_span(w, &w->unit[UNIT_LABEL], at, h.end, h.section);
        if (h.level || !h.colon) add_span(w, &w->unit[UNIT_HEADING], at, h.end, 0);
        at = take_mark(k, at, h.end);
    }
    return at == first ? at : take_marker(k, at);
}

/* Most lines and sentences start with a letter that starts no section's name. */
static inline uint32_t take_headers(walk *k, uint32_t at, bool mid_line) {
    uint8_t c = peek(k->w, at);
    bool is_hopeless = (is_alpha(c) || c == '-') && !(k->w->title_starts >> lower(c) % 64 & 1);
    return is_hopeless || at >= k->line_end ? at : take_titled(k, at, mid_line);
}

static void take_text(walk *k, uint32_t at) {
    reader *w = k->w;
    while (at < k->line_end) {
        if (is_bullet_sign(w, at) && bit_at(w->map[MAP_STOP], at)) {
            at = take_marker(k, at);
            continue;
        }
        if (k->passage == NONE) open_passage(k, at, 0);
        if (k->sentence == NONE) k->sentence = at;
        k->indent = NONE;
        uint32_t next = next_set(w->map[MAP_STOP], at, k->line_end);
        if (next == k->line_end || is_bullet_sign(w, next)) {
            k->reached = trim_set(w->map[MAP_SPACE], at, next);
            at = next;
            continue;
        }
        stop found = read_stop(w, next, k->sentence, k->line_end);
        k->reached = found.end;
        at = skip_space(k, found.end);
        if (!found.ends) continue;
        close_sentence(k, found.asks);
        at = take_headers(k, at, true);
    }
}

/* A line of three or more dashes, stars, underscores or equals signs. */
static bool is_ruler(const walk *k, uint32_t at) {
    uint8_t mark = k->w->text[at];
    uint32_t marks = 0;
    if (mark != '-' && mark != '=' && !is_emphasis(mark)) return false;
    for (; at < k->line_end; at++) {
        if (k->w->text[at] == mark) marks++;
        else if (!is_indent(k->w->text[at])) return false;
    }
    return marks >= 3;
}

/* A line that is one bold phrase, and is neither a sentence nor the rest of one. */
static bool is_bold_title(const walk *k, uint32_t at) {
    const uint8_t *text = k->w->text;
    uint32_t end = k->line_end - (text[k->line_end - 1] == ':');
    uint8_t mark = text[at];
    if (end < at + 5 || !is_emphasis(mark) || (k->sentence != NONE && !k->passage_kinds)) return false;
    if (text[at + 1] != mark || text[end - 1] != mark || text[end - 2] != mark) return false;
    while (at < end && text[at] == mark) at++;
    while (at < end && text[end - 1] == mark) end--;
    for (uint32_t i = at; i + 1 < end; i++)
        if (text[i] == mark && text[i + 1] == mark) return false;
    return at < end && !strchr(".!?\"]", text[end - 1]);
}

static bool is_in_table(walk *k, uint32_t at) {
    const spans *tables = &k->w->tables;
    while (k->next_table < tables->count && tables->at[k->next_table].end <= at) k->next_table++;
    return k->next_table < tables->count && tables->at[k->next_table].start <= at;
}

/* Only its second line makes a table, so the first keeps any header or marker that a stream has judged. */
static uint32_t take_row(walk *k, uint32_t start) {
    uint32_t at = start;
    if (k->w->tables.at[k->next_table].start >= k->line_start && (at = take_headers(k, start, false)) == start) at = take_marker(k, start);
    if (k->passage != NONE && k->passage >= start) k->passage_kinds |= IS_ROW;
    else if (at < k->line_end) open_passage(k, at, IS_ROW);
    return at;
}

static uint32_t take_opening(walk *k, uint32_t at) {
    reader *w = k->w;
    if (is_in_table(k, at)) return take_row(k, at);
    uint32_t after = take_headers(k, at, false), level = 0;
    if (after != at || (after = take_marker(k, at)) != at) return after;
    while (peek(w, at + level) == '#') level++;
    if (level && level <= 6 && parts_here(k, at + level)) {
        open_passage(k, at, IS_HEADING);
        if (!k->section_level || level <= k->section_level) close_section(k);
        return take_mark(k, at, at + level);
    }
    if (w->text[at] == '|') open_passage(k, at, IS_ROW);
    else if (k->passage != at && is_bold_title(k, at)) open_passage(k, at, IS_HEADING);
    return at;
}

static void take_line(walk *k, uint32_t at) {
    reader *w = k->w;
    uint32_t previous = w->unit[UNIT_LINE].count ? LAST(w->unit[UNIT_LINE]).start : NONE;
    add_span(w, &w->unit[UNIT_LINE], at, k->line_end, 0);
    if (k->paragraph == NONE) k->paragraph = at;
    if (w->text[at] == '>' && !is_digit(peek(w, at + 1)) && peek(w, at + 1) != '=') {
        add_span(w, &w->unit[UNIT_BLOCKQUOTE], at, k->line_end, 0);
        while (at < k->line_end && w->text[at] == '>') at = skip_space(k, at + 1);
    }
    if (at == k->line_end || is_ruler(k, at)) {
        bool underlines = at < k->line_end && !is_emphasis(w->text[at]);
        if (underlines && previous != NONE && k->sentence == previous && k->passage == previous)
            k->passage_kinds = IS_HEADING;
        close_passage(k);
    } else {
        k->indent = 0;
        for (uint32_t i = at; i > k->line_start && is_indent(w->text[i - 1]); i--) k->indent += w->text[i - 1] == '\t' ? 4 : 1;
        take_text(k, take_opening(k, at));
        if (k->passage_kinds & (IS_HEADING | IS_ROW)) close_passage(k);
    }
    k->reached = k->line_end;
}

/* Walk a stretch as if the reply ended with it. */
static void take_lines(walk *k, uint32_t start, uint32_t end) {
    reader *w = k->w;
    uint32_t whole_end = w->end;
    for (w->end = end, k->line_start = start; k->line_start < end;) {
        uint32_t newline = next_set(w->map[MAP_NEWLINE], k->line_start, end);
        uint32_t at = next_clear(w->map[MAP_SPACE], k->line_start, newline);
        k->line_end = trim_set(w->map[MAP_SPACE], at, newline);
        if (at < newline) {
            take_line(k, at);
        } else {
            close_paragraph(k);
            if (newline < end && next_set(w->map[MAP_HIDDEN], k->line_start, newline) == newline)
                add_span(w, &w->unit[UNIT_BLANK_LINE], k->line_start, newline + 1, 0);
        }
        k->line_start = newline + 1;
    }
    close_paragraph(k);
    close_item(k);
    w->end = whole_end;
}

void find_layout(reader *w) {
    walk k = {.w = w, .paragraph = NONE, .passage = NONE, .sentence = NONE, .section = NONE, .item = NONE};
    for (uint32_t i = 0; i < w->values.count; i++)
        if (w->values.at[i].tag == VALUE_STRING) take_lines(&k, w->values.at[i].start, w->values.at[i].end);
    take_lines(&k, w->json.end, w->end);
    close_section(&k);
    uint32_t sections = w->unit[UNIT_SECTION].count;
    for (uint32_t i = 0; i < w->arguments.count; i++)
        if (w->arguments.at[i].tag == VALUE_STRING) take_lines(&k, w->arguments.at[i].start, w->arguments.at[i].end);
    w->unit[UNIT_SECTION].count = sections;
}
