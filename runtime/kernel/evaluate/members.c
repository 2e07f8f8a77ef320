/* `is one of`: whether a unit's whole text is in a set of values. */
#include "evaluate.h"

/* The first symbol of each key says how the rest is spelled. */
enum { IN_ANY_CASE, IN_ITS_CASE, BY_VALUE };

#define LONGEST_EXPONENT 4

static bool has_letter(const uint8_t *text, uint32_t at, uint32_t end) {
    for (character c; at < end; at += c.size)
        if (is_letter((c = decode(text, at, end)).code)) return true;
    return false;
}

/* Spell a lone number, such as `$1,200.50` or `1e3`, as its digits, its scale and its sign. No
 * digit is rounded away, and `007` is a name. */
static bool spell_number(evaluation *w, const uint8_t *text, span s, numbers *key) {
    uint32_t at = s.start, exponent = 0;
    int scale = 0;
    while (at < s.end && !is_digit(text[at])) at++;
    if (at == s.end || has_letter(text, s.start, at) || (text[at] == '0' && at + 1 < s.end && is_digit(text[at + 1]))) return false;
    bool negative = memchr(text + s.start, '-', at - s.start), fraction = at > s.start && text[at - 1] == '.';
    key->count = 0;
    PUSH(w, *key, BY_VALUE);
    for (; at < s.end; at++) {
        if (is_digit(text[at]) && (key->count > 1 || text[at] != '0')) PUSH(w, *key, text[at]);
        if (is_digit(text[at])) scale -= fraction;
        else if (!fraction && text[at] == '.') fraction = true;
        else if (fraction || !groups_thousands(text, at, s.end)) break;
    }
    if (at + 1 < s.end && lower(text[at]) == 'e') {
        uint32_t first = at + 1 + (text[at + 1] == '-' || text[at + 1] == '+'), end = first;
        for (; end < s.end && end - first < LONGEST_EXPONENT && is_digit(text[end]); end++) exponent = exponent * 10 + text[end] - '0';
        scale += text[at + 1] == '-' ? -(int)exponent : (int)exponent;
        at = end > first ? end : at;
    }
    for (; key->count > 1 && LAST(*key) == '0'; key->count--) scale++;
    if (key->count > 1) PUSH(w, *key, (uint32_t)scale), PUSH(w, *key, negative);
    return !has_letter(text, at, s.end);
}

static void spell_text(evaluation *w, const uint8_t *text, span s, uint32_t how, numbers *key) {
    key->count = 0;
    PUSH(w, *key, how);
    for (uint32_t at = s.start; at < s.end;) {
        character c = symbol_at(text, s.start, at, s.end);
        PUSH(w, *key, how == IN_ANY_CASE ? fold(c.code) : c.code);
        at += c.size;
    }
}

static void build(evaluation *w, value_set *set) {
    const uint8_t *text = (const uint8_t *)set->text.at;
    begin_automaton(&set->whole, w->out_of_memory);
    span value;
    for (uint32_t next = 0; next_value(set, &next, &value);) {
        if (value.start == value.end) continue;
        if (spell_number(w, text, value, &w->symbols)) add_key(&set->whole, &w->symbols);
        spell_text(w, text, value, value.tag ? IN_ITS_CASE : IN_ANY_CASE, &w->symbols);
        add_key(&set->whole, &w->symbols);
    }
    set->whole.built = true;
}

/* A unit without the marks around it and the marker that opens it. A match in a block has none. */
static span content_of(const reader *r, span s) {
    if (s.start <= r->end) s.end = MIN(s.end, r->end);
    if (on(r, MAP_MARKUP, s.start) && next_clear(r->map[MAP_MARKUP], s.start, s.end) == s.end) return s;
    for (uint32_t word = next_set(r->map[MAP_WORDY], s.start, s.end), at = s.start; word < s.end && at < word; at++)
        if (is_space(r->text[at])) s.start = at;
    while (s.start < s.end && is_filler(r, s.start)) s.start++;
    while (s.start < s.end && is_filler(r, s.end - 1)) s.end--;
    return s;
}

bool is_member(evaluation *w, value_set *set, span unit) {
    const uint8_t *text = w->reply->text;
    if (!set->whole.built) build(w, set);
    if (unit.tag >= TAG_MEMBER) {
        json_text(w, unit, &w->other_key);
        w->key.count = 0;
        append_plain(w->out_of_memory, &w->key, (const uint8_t *)w->other_key.at, w->other_key.count);
        text = (const uint8_t *)w->key.at, unit = (span){0, w->key.count, 0};
    } else {
        unit = content_of(w->reply, unit);
    }
    if (spell_number(w, text, unit, &w->symbols) && has_key(&set->whole, &w->symbols)) return true;
    for (uint32_t how = IN_ANY_CASE; how <= IN_ITS_CASE; how++)
        if (spell_text(w, text, unit, how, &w->symbols), has_key(&set->whole, &w->symbols)) return true;
    return false;
}
