/* Cut the text into CommonMark's leaves, through the lists and blockquotes that hold them. */
#include "markup.h"

#define CODE_INDENT 4
#define LONGEST_ITEM_NUMBER 9

static const char BLOCK_ELEMENTS[] =
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe legend li main menu nav ol p pre script "
    "section style summary table tbody td textarea tfoot th thead title tr ul ";

/* A line, read up to `at`. Its innermost container's content starts at the column `base`. */
typedef struct { uint32_t at, end, column, base, depth; } line;

static void skip_blank(const reader *w, line *l) {
    for (; l->at < l->end && is_indent(w->text[l->at]); l->at++)
        l->column += w->text[l->at] == '\t' ? 4 - l->column % 4 : 1;
}

static bool is_indented(const line *l) { return l->column >= l->base + CODE_INDENT; }

static bool enter_quote(const reader *w, line *l) {
    if (peek(w, l->at) != '>' || is_indented(l)) return false;
    l->at++, l->column++;
    l->base = l->column + is_indent(peek(w, l->at));
    skip_blank(w, l);
    return true;
}

/* Read a line through those of the open containers that it continues. */
static line read_line(const reader *w, const outline *o, uint32_t start) {
    line l = {start, next_byte(w, '\n', start, w->end), 0, 0, 0};
    for (skip_blank(w, &l); l.depth < o->depth; l.depth++) {
        uint32_t indent = o->indent[l.depth];
        if (indent ? l.at < l.end && l.column < l.base + indent : !enter_quote(w, &l)) break;
        l.base += indent;
    }
    return l;
}

static bool is_rule(const reader *w, const line *l, const char *signs, uint32_t least) {
    uint8_t sign = peek(w, l->at);
    uint32_t count = 0;
    if (!sign || !strchr(signs, sign)) return false;
    for (uint32_t at = l->at; at < l->end; count += w->text[at++] == sign)
        if (w->text[at] != sign && !is_indent(w->text[at])) return false;
    return count >= least;
}

static bool parts(const reader *w, uint32_t at) { return at >= w->end || is_space(w->text[at]); }

/* The end of a list item's marker, or 0. */
static uint32_t marker_end(const reader *w, const line *l) {
    uint32_t at = l->at;
    while (is_digit(peek(w, at)) && at - l->at < LONGEST_ITEM_NUMBER) at++;
    uint8_t c = peek(w, at);
    bool marks = at > l->at ? c == '.' || c == ')' : c == '-' || c == '*' || c == '+';
    return marks && parts(w, at + 1) && !is_rule(w, l, "-*", 3) ? at + 1 : 0;
}

static void open_containers(const reader *w, outline *o, line *l) {
    for (o->depth = l->depth; o->depth < DEEPEST_CONTAINER && !is_indented(l); o->depth++) {
        o->indent[o->depth] = 0;
        if (enter_quote(w, l)) continue;
        uint32_t end = marker_end(w, l);
        if (!end) return;
        uint32_t after = l->column += end - l->at;
        l->at = end;
        skip_blank(w, l);
        uint32_t content = l->at == l->end || l->column > after + CODE_INDENT ? after + 1 : l->column;
        o->indent[o->depth] = (uint8_t)(content - l->base);
        l->base = content;
    }
}

/* The number of marks with which a line opens a fence, or 0. */
static uint32_t fence_marks(const reader *w, const line *l) {
    uint8_t c = peek(w, l->at);
    if ((c != '`' && c != '~') || !is_typed(w, l->at)) return 0;
    uint32_t end = run_end(w, l->at);
    return end - l->at >= 3 && (c == '~' || next_byte(w, c, end, l->end) == l->end) ? end - l->at : 0;
}

static bool is_heading(const reader *w, const line *l) {
    return peek(w, l->at) == '#' && run_end(w, l->at) - l->at <= 6 && parts(w, run_end(w, l->at));
}

static bool opens_html(const reader *w, const line *l, bool or_block) {
    if (peek(w, l->at) != '<') return false;
    uint32_t name = l->at + 1 + (peek(w, l->at + 1) == '/'), end = name_end(w, name);
    if (!parts(w, end) && w->text[end] != '>' && w->text[end] != '/') return false;
    return is_one_of(w, name, end, BLOCK_ELEMENTS) || (or_block && tag_named(w, name, end) != NONE);
}

static bool is_lone_tag(const reader *w, const line *l) {
    uint32_t name = l->at + 1 + (peek(w, l->at + 1) == '/'), end = name_end(w, name);
    if (peek(w, l->at) != '<' || end == name || (!parts(w, end) && w->text[end] != '>' && w->text[end] != '/')) return false;
    return ends_line(w, next_byte(w, '>', end, l->end) + 1) && next_byte(w, '>', end, l->end) < l->end;
}

static bool ends_leaf(const reader *w, const outline *o, const line *l) {
    bool is_lazy = l->depth < o->depth, is_text = o->current.kind != LEAF_TABLE && !is_lazy;
    if (l->at == l->end || (is_lazy && o->current.kind != LEAF_TEXT)) return true;
    if (o->current.kind == LEAF_HTML || is_indented(l) || is_alpha(w->text[l->at])) return false;
    if (is_text && is_rule(w, l, "-=", 1) && ends_line(w, run_end(w, l->at))) return true;
    uint32_t marker = marker_end(w, l);
    /* Only a list that starts at 1, and with some text, can break into a paragraph. */
    if (marker) return !is_text || (!ends_line(w, marker) && (marker == l->at + 1 || (marker == l->at + 2 && w->text[l->at] == '1')));
    if (w->text[l->at] == '>' || fence_marks(w, l) || is_heading(w, l) || is_rule(w, l, "-*_", 3)) return true;
    return opens_html(w, l, true);
}

static uint32_t count_cells(const reader *w, const line *l) {
    uint32_t cells = 1, bars = 0;
    for (uint32_t at = l->at; (at = next_byte(w, '|', at, l->end)) < l->end; at++) {
        if (peek(w, at - 1) == '\\') continue;
        bars++, cells += at > l->at && !ends_line(w, at + 1);
    }
    return bars ? cells : 0;
}

static bool heads_table(const reader *w, const outline *o, const line *header, const line *below) {
    if (below->depth < o->depth || is_indented(below)) return false;
    for (uint32_t at = below->at; at < below->end; at++)
        if (!strchr("|-: \t", w->text[at])) return false;
    uint32_t cells = count_cells(w, below);
    return cells && next_byte(w, '-', below->at, below->end) < below->end && cells == count_cells(w, header);
}

/* Both return the end of the last line that they had to look at. */
static uint32_t read_fence(const reader *w, outline *o, line l, uint32_t marks) {
    uint8_t mark = w->text[l.at];
    for (o->current.kind = LEAF_OPEN_FENCE; l.end < w->end; o->current.end = l.end) {
        l = read_line(w, o, l.end + 1);
        if (l.depth < o->depth) break;
        if (peek(w, l.at) != mark || is_indented(&l) || !is_typed(w, l.at)) continue;
        uint32_t end = run_end(w, l.at);
        if (end - l.at < marks || !ends_line(w, end)) continue;
        o->current = (leaf){o->current.start, end, LEAF_FENCE};
        break;
    }
    return l.end;
}

static uint32_t read_text(reader *w, outline *o, line l) {
    for (uint32_t before = NONE; l.end < w->end;) {
        line below = read_line(w, o, l.end + 1);
        if (o->current.kind == LEAF_TEXT && heads_table(w, o, &l, &below)) {
            if (before != NONE) return o->current.end = before, below.end;
            o->current.kind = LEAF_TABLE;
        } else if (ends_leaf(w, o, &below)) {
            return below.end;
        }
        before = l.end, l = below;
        o->current.end = l.end;
    }
    return l.end;
}

static void read_leaf(reader *w, outline *o) {
    bool opens_line = !o->mid_line;
    line l = read_line(w, o, o->next);
    if (opens_line) open_containers(w, o, &l);
    uint32_t seen = l.end, marks;
    o->current = (leaf){l.at, l.end, LEAF_TEXT};
    o->mid_line = false;
    if (!opens_line) {
        seen = read_text(w, o, l);
    } else if (l.at < l.end && !is_indented(&l) && !is_heading(w, &l) && !is_rule(w, &l, "-*_", 3)) {
        if (opens_html(w, &l, false) || is_lone_tag(w, &l)) o->current.kind = LEAF_HTML;
        seen = (marks = fence_marks(w, &l)) ? read_fence(w, o, l, marks) : read_text(w, o, l);
    }
    if (seen == w->end) o->growing = MIN(o->growing, o->current.start);
    if (o->current.kind == LEAF_TABLE && !span_around(&w->tables, o->current.start))
        add_span(w, &w->tables, o->current.start, o->current.end, 0);
    o->next = next_byte(w, '\n', o->current.end, w->end) + 1;
}

void restart_outline(outline *o, uint32_t at, bool mid_line) {
    o->current = (leaf){at, at, LEAF_TEXT};
    o->next = at, o->growing = NONE, o->mid_line = mid_line, o->depth = 0;
}

/* `at` never goes back from one call to the next. */
const leaf *leaf_at(reader *w, outline *o, uint32_t at) {
    while (o->next <= at) read_leaf(w, o);
    return &o->current;
}
