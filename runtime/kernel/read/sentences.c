/* Decide whether a stop ends its sentence. The word lists are in rules/language. */
#include "passes.h"

#define IN(list) (1u << LIST_##list)

/* A short word in lower case, one byte to a letter; 0 for a longer one. */
static uint64_t packed(const uint8_t *text, size_t length) {
    uint64_t key = 0;
    for (size_t i = 0; i < length && length <= LONGEST_LISTED_WORD; i++) key = key << 8 | lower(text[i]);
    return key;
}

static uint32_t slot_of(const reader *w, uint64_t key) {
    uint32_t slot = (uint32_t)(key * 0x9E3779B97F4A7C15 >> 40) % WORD_SLOTS;
    while (w->listed_words[slot] && w->listed_words[slot] != key) slot = (slot + 1) % WORD_SLOTS;
    return slot;
}

void index_word_lists(reader *w) {
    const program *p = &w->program;
    for (const listed_word_row *row = p->listed_word; row < p->listed_word + p->listed_word_count; row++) {
        uint64_t key = packed((const uint8_t *)string_at(p, row->string), p->string[row->string].length);
        uint32_t slot = slot_of(w, key);
        w->listed_words[slot] = key;
        w->word_flags[slot] |= key ? 1u << row->list : 0;
    }
    for (uint32_t i = 0; i < p->title_count; i++) w->title_starts |= 1ull << p->code[p->term[p->title[i].term].start].value % 64;
}

/* The flags of the lists that hold a word. */
static uint32_t lists_of(const reader *w, uint32_t start, uint32_t end) {
    return w->word_flags[slot_of(w, packed(w->text + start, end - start))];
}

/* The start of the letters and inner stops that end at `end`. */
static uint32_t word_start(const reader *w, uint32_t floor, uint32_t end) {
    uint32_t at = end;
    while (at > floor && end - at <= LONGEST_LISTED_WORD) {
        uint8_t c = w->text[at - 1];
        bool joins = (c == '.' || c == '\'') && at < end && is_alpha(peek(w, at - 2));
        if (!is_alnum(c) && c < 0x80 && !joins) break;
        at--;
    }
    return at;
}

static bool opens_sentence(const reader *w, uint32_t at) {
    uint32_t end = at;
    while (is_alpha(peek(w, end)) && end - at <= LONGEST_LISTED_WORD) end++;
    uint32_t next = lists_of(w, at, end);
    if (!is_upper(peek(w, at))) return false;
    if (peek(w, end) == '.') return end - at > 1 && (next & IN(LEADS_ON));
    return next & IN(OPENS_A_SENTENCE);
}

static uint32_t skip_back(const reader *w, uint32_t floor, uint32_t at) {
    while (at > floor && is_filler(w, at - 1)) at--;
    return at;
}

/* "Mary K. Olsen" and "by K. Olsen" have initials; "hepatitis A. Costs rise" has none. */
static bool is_initial(const reader *w, uint32_t sentence, uint32_t letter, uint32_t next) {
    if (is_upper(peek(w, next)) && peek(w, next + 1) == '.') return true;
    uint32_t end = skip_back(w, sentence, letter);
    if (end == sentence || strchr(".,(", w->text[end - 1])) return true;
    uint32_t start = word_start(w, sentence, end);
    uint32_t before = lists_of(w, start, end);
    if (w->text[letter] == 'I' && !is_upper(w->text[start])) return false;
    return is_upper(w->text[start]) || (before & IN(LEADS_AN_INITIAL));
}

/* In "Steps: 1. Wash. 2. Dry.", the numbers belong to the sentences after them. */
static bool is_list_number(const reader *w, uint32_t sentence, uint32_t start, uint32_t end) {
    if (end - start > 2 || !is_digit(w->text[end - 1])) return false;
    uint32_t before = skip_back(w, sentence, start);
    if (before == sentence) return true;
    return end - start == 1 && w->text[start] == '1' && w->text[before - 1] == ':' && before < start;
}

/* Whether the lone full stop at `at` ends its sentence. The next word starts at `next`. */
static bool full_stop_ends(const reader *w, uint32_t sentence, uint32_t at, uint32_t next) {
    /* Most sentences end in a word that is too long for an abbreviation. */
    uint64_t letters = at % 64 > LONGEST_LISTED_WORD ? w->map[MAP_LETTER][at / 64] << (64 - at % 64) : 0;
    if (letters >> 57 == 0x7F && at - sentence >= 7 && is_lower(w->text[at - 1])) return true;
    uint32_t start = word_start(w, sentence, at), length = at - start;
    uint8_t following = peek(w, next);
    if (!length) return true;
    if (is_digit(w->text[start])) return !is_list_number(w, sentence, start, at);
    bool dotted = length > 2 && (w->text[at - 2] == '.' || w->text[at - 3] == '.');
    if (length > 6 && !dotted) return true;

    uint32_t before = lists_of(w, start, at);
    bool capitals = length > 1 && !dotted && is_upper(w->text[at - 1]); /* MS, the disease */
    bool after_number = is_digit(peek(w, start - 2)) && length == 2 && is_lower(w->text[start]);
    bool is_unit = after_number && w->text[start] == 'm'; /* 450 ms. */
    if ((before & IN(LEADS_ON)) && !is_unit && !(length == 1 && is_upper(w->text[start])))
        return capitals && is_upper(following) && w->text[start] != 'V';
    if (is_digit(following) && (before & IN(LEADS_A_NUMBER))) return false;
    if (length == 1 && is_upper(w->text[start])) {
        if (opens_sentence(w, next)) return start > sentence;
        return !is_lower(following) && !is_initial(w, sentence, start, next);
    }
    if ((dotted && is_upper(w->text[start])) || (!capitals && (before & IN(MAY_LEAD_A_NAME))))
        return opens_sentence(w, next);
    if (dotted || (!capitals && (before & IN(MAY_END)))) return is_upper(following);
    return !is_lower(following) || !(before & IN(LEADS_A_NUMBER));
}

static bool is_stop(uint8_t c) { return c == '.' || c == '!' || c == '?'; }

static uint32_t skip_closers(const reader *w, uint32_t at, uint32_t line_end, bool *encloses) {
    for (; at < line_end; at++) {
        uint8_t c = w->text[at];
        if (c == '"' || c == '\'' || c == ')' || c == ']') *encloses = true;
        else if (!is_filler(w, at) || bit_at(w->map[MAP_SPACE], at)) break;
    }
    return at;
}

/* Take in the citations, and a closing quote set off by a space, that follow a stop. */
static uint32_t skip_trailers(const reader *w, uint32_t end, uint32_t line_end) {
    for (bool encloses;;) {
        uint32_t at = skip_indent(w, end), after = at < line_end ? citation_end(w, skip_lead(w, at)) : 0;
        bool lone_quote = at > end && peek(w, at) == '"' && (at + 1 == line_end || on(w, MAP_SPACE, at + 1));
        if (!after && !lone_quote) return end;
        end = skip_closers(w, after ? after : at, line_end, &encloses);
        if (after && end < line_end && w->text[end] == '.') end++;
    }
}

static bool has_blank_line(const reader *w, uint32_t start, uint32_t end) {
    return next_set(w->map[MAP_NEWLINE], next_set(w->map[MAP_NEWLINE], start, end) + 1, end) < end;
}

stop read_stop(const reader *w, uint32_t at, uint32_t sentence, uint32_t line_end) {
    bool encloses = false, asks = false;
    if (w->text[at] >= 0x80) return (stop){skip_closers(w, at + 3, line_end, &encloses), true, false};
    if (w->text[at] == '.' && is_alnum(peek(w, at + 1))) return (stop){at + 1, false, false};

    uint32_t end = at, dots = 0, marks = 0;
    while (end < line_end && is_stop(w->text[end])) {
        asks |= w->text[end] == '?';
        dots += w->text[end] == '.';
        marks++, end++;
        bool spaced = w->text[end - 1] == '.' && peek(w, end) == ' ' && peek(w, end + 1) == '.';
        if (spaced && !is_alnum(peek(w, end + 2))) end++;
    }
    end = MIN(end, line_end);
    end = skip_trailers(w, skip_closers(w, end, line_end, &encloses), line_end);
    const stop goes_on = {end, false, false}, ends = {end, true, asks};
    if (end < line_end && !bit_at(w->map[MAP_SPACE], end))
        return is_unspaced(decode(w->text, end, w->end).code) ? ends : goes_on;

    uint32_t next = next_clear(w->map[MAP_SPACE], end, w->end);
    if (next == w->end) return ends;
    while (is_emphasis(peek(w, next)) || peek(w, next) == '"' || peek(w, next) == '(') next++;
    uint8_t following = peek(w, next);
    bool wraps = end < line_end || is_lower(following);
    if (encloses && is_lower(following)) return has_blank_line(w, end, next) ? ends : goes_on; /* "Stop." she said */
    if (dots == 3 && marks == 3) {
        if (peek(w, at - 1) == '[' || peek(w, at - 1) == '(') return goes_on;
        bool set_off = is_space(peek(w, at - 1));
        return wraps && (set_off || !is_upper(following)) ? goes_on : ends;
    }
    if (marks == 1 && dots == 1) {
        if (encloses) return ends;
        return full_stop_ends(w, sentence, at, next) ? ends : goes_on;
    }
    if (marks == 1 && !asks && is_lower(following)) { /* saw Oklahoma! in May */
        uint32_t start = word_start(w, sentence, at);
        if (start < at && is_upper(w->text[start]) && has_words(w, sentence, start)) return goes_on;
    }
    return ends;
}
