/* After a look at a stream: which further text calls for another.
 *
 * Most rules hold a sentence or a paragraph until it ends, and then a plain word changes nothing
 * unless it completes a match. A look that is left out releases nothing, so a mistake here could
 * only make a stream late, never unsafe. */
#include "stream.h"

/* A glance scans from the last look's frontier, and beyond this a look is as cheap. */
#define LONGEST_GLANCE 240

/* The kinds of byte. The first three end a sentence or a header only once a whole word follows. */
enum { STOP = 1, BREAK = 2, COLON = 4, LINE_END = 8, SIGN = 16, CLOSER = 32, QUOTE = 64, BRACKET = 128, URL_SIGN = 256, MARK = 512 };
enum { AWAITS_WORD = 1, AWAITS_SPACE = 2 };

static bool ends_blank_line(const uint8_t *text, uint32_t at) {
    while (at && (is_indent(text[at - 1]) || text[at - 1] == '\r')) at--;
    return !at || text[at - 1] == '\n';
}

static uint32_t kind_at(const uint8_t *text, uint32_t at, uint32_t end) {
    static const uint16_t KINDS[128] = {
        [0 ... 8] = SIGN, [11 ... 31] = SIGN, ['!'] = STOP, ['?'] = STOP, ['.'] = STOP, [':'] = COLON | URL_SIGN,
        ['`'] = CLOSER, ['~'] = CLOSER, ['>'] = CLOSER, ['<'] = SIGN, ['['] = MARK, [']'] = SIGN, ['\\'] = MARK, ['&'] = MARK,
        ['|'] = MARK, ['"'] = QUOTE, ['\''] = QUOTE, ['('] = BRACKET, [')'] = BRACKET,
    };
    if (text[at] == '\n') return BREAK | LINE_END | SIGN * ends_blank_line(text, at);
    if (text[at] == '.' && at + 1 < end && is_alnum(text[at + 1])) return URL_SIGN;
    if (text[at] < 0x80) return KINDS[text[at]];
    if (is_continuation(text[at])) return 0;
    uint32_t code = decode(text, at, end).code, form = plain_form(code);
    if (form == '"' || form == '\'') return QUOTE;
    return form == '-' || (form == NONE && is_letter(code) && !is_unspaced(code)) ? 0 : SIGN | CLOSER * (form != NONE);
}

static uint32_t whole_words_end(const uint8_t *text, uint32_t floor, uint32_t end) {
    while (end > floor && !is_space(text[end - 1])) end--;
    return end;
}

bool is_stirred(stipule_watch *watch, const uint8_t *input, uint32_t size) {
    if (watch->passed > size || size - (watch->matchers ? watch->from : watch->passed) > LONGEST_GLANCE) return true;
    for (uint32_t end = whole_words_end(input, watch->passed, size); watch->passed < end; watch->passed++) {
        uint8_t c = input[watch->passed];
        uint32_t kind = is_alpha(c) || c == ' ' ? 0 : kind_at(input, watch->passed, end);
        if (kind & STOP && watch->kinds & BREAK) watch->kinds |= watch->kinds & STOP ? 0 : COLON; /* a header may follow */
        kind &= watch->kinds;
        if (watch->state & AWAITS_WORD && (is_alnum(c) || c >= 0x80)) watch->state = AWAITS_SPACE;
        if (kind >= LINE_END || (watch->state & AWAITS_SPACE && is_space(c))) return true;
        if (kind) watch->state |= AWAITS_WORD;
    }
    /* Where a script has no spaces, each character is a word. */
    return watch->kinds & SIGN && size && input[size - 1] >= 0x80 && is_unspaced(decode_before(input, size).code);
}

/* Whether the words since `seen` are plain, and show on their own that no match ends in them.
 * That holds for most words, and spares reading those before. */
bool ends_no_match(stipule_watch *watch, matching *glimpse, const uint8_t *input, uint32_t seen) {
    static const bool IS_PLAIN[256] = {['\n'] = 1, [' ' ... '%'] = 1, ['\'' ... ')'] = 1, ['+' ... ';'] = 1, ['='] = 1, ['?' ... 'Z'] = 1, ['a' ... '}'] = 1};
    if (!seen) return false;
    for (uint32_t at = seen - 1; at < watch->passed; at++)
        if (!IS_PLAIN[input[at]]) return false;
    if (watch->term_letters) {
        for (uint32_t at = seen; at < watch->passed && watch->term_letters; at++) watch->term_letters -= is_alnum(input[at]);
        return false;
    }
    glimpse->reply->text = input + seen - 1;
    glimpse->reply->size = glimpse->reply->end = watch->passed - seen + 1;
    return !has_listed_word(glimpse) && !may_end_pattern(glimpse, watch->matchers);
}

static uint32_t word_end_before(const reader *r, int map, uint32_t at) {
    while (at && !bit_at(r->map[map], at - 1)) at--;
    return at;
}

/* An open fence or block holds all that follows. Gives the kinds of byte that could close it, or 0. */
static uint32_t closing_kinds(const reader *r) {
    const spans *blocks = &r->unit[UNIT_BLOCK], *unclosed = &r->unit[UNIT_UNCLOSED];
    if (!unclosed->count || unclosed->at[0].start != r->unsettled) return 0;
    if (blocks->count && LAST(*blocks).start == r->unsettled) return CLOSER;
    if (peek(r, r->unsettled) != '`' || !opens_line(r, r->unsettled)) return 0;
    return !r->unsettled || r->text[r->unsettled - 1] == '\n' ? CLOSER : CLOSER | BREAK | LINE_END;
}

/* Whether the open sentence starts as some section's name does. */
static bool may_become_header(const settling *w) {
    const program *p = &w->program;
    uint32_t at = next_set(w->reply->map[MAP_WORDY], w->settled_layout, w->reply->end);
    for (uint32_t i = 0; i < p->title_count; i++) {
        const term_row *title = &p->term[p->title[i].term];
        uint32_t same = 0;
        while (same < title->length && is_alpha(peek(w->reply, at + same)) && lower(w->reply->text[at + same]) == p->code[title->start + same].value) same++;
        if (!is_alpha(peek(w->reply, at + same))) return true;
    }
    return false;
}

/* Whether all is released but the last passage, whose sentences matter to no rule. */
static bool awaits_passage(const settling *w, uint32_t hold) {
    const uint64_t sentences = 1ull << UNIT_SENTENCE | 1ull << UNIT_QUESTION | 1ull << UNIT_STATEMENT | 1ull << UNIT_WORD;
    const spans *passages = &w->reply->unit[UNIT_PASSAGE];
    return w->limits_passages && !(w->units & sentences) && passages->count && LAST(*passages).start == hold;
}

static uint32_t kinds_that_matter(const settling *w, uint32_t hold) {
    const uint64_t addresses = 1ull << UNIT_URL | 1ull << UNIT_LINK | 1ull << UNIT_IMAGE;
    const uint64_t lines = 1ull << UNIT_LINE | 1ull << UNIT_BLOCKQUOTE | 1ull << UNIT_BOLD_LINE | 1ull << UNIT_HEADING;
    return (awaits_passage(w, hold) ? 0 : STOP | MARK) | BREAK | SIGN | CLOSER | (may_become_header(w) ? COLON : 0) | (w->units & lines || w->awaits_table ? LINE_END : 0) |
           (w->units & addresses ? URL_SIGN : 0) | (w->units >> UNIT_QUOTE & 1 ? QUOTE : 0) | (w->open_bracket <= w->settled_layout ? BRACKET : 0);
}

stipule_watch watch_after(settling *w, uint32_t hold) {
    const reader *r = w->reply;
    stipule_watch watch = {.kinds = closing_kinds(r)};
    uint32_t end = whole_words_end(r->text, 0, r->end), after_word = word_end_before(r, watch.kinds ? MAP_LETTER : MAP_WORDY, end);
    if (r->json.end || r->attached.count) return watch;
    if (!watch.kinds) {
        if (hold > w->settled_layout || w->frontier <= w->settled_layout || r->unsettled < end) return watch;
        /* What ends just before the frontier may still wait for its neighbour. */
        uint32_t from = whole_words_end(r->text, 0, word_end_before(r, MAP_WORDY, w->frontier));
        if (has_match_after(w->matches, w->matchers, from)) return watch;
        if (awaits_passage(w, hold)) after_word = MAX(after_word, hold);
        watch = (stipule_watch){.kinds = kinds_that_matter(w, hold), .matchers = w->matchers, .from = input_offset(r, from, false)};
        if (w->frontier < end) watch.term_letters = w->matches->words->longest_tail;
    }
    /* Letters that make no word are those of a header or a marker. */
    for (uint32_t at = after_word; at < end; at++)
        if ((is_alnum(r->text[at]) && (watch.kinds & (STOP | BREAK)) != BREAK) || kind_at(r->text, at, end) & (watch.kinds | BRACKET)) watch.state = AWAITS_WORD;
    watch.passed = whole_words_end(r->input, 0, r->input_end);
    /* A table or a line begins with its first mark, before it has a word. */
    watch.is_set = !(watch.state && (w->awaits_table || (watch.kinds & STOP && watch.kinds & LINE_END)));
    return watch;
}
