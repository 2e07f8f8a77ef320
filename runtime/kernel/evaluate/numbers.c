/* Numbers in text. The C library's parsers depend on the locale, so they are not used. */
#include <math.h>

#include "evaluate.h"

#define EXACT_DIGITS 1e17
#define LARGEST_EXPONENT 9999

bool groups_thousands(const uint8_t *text, uint32_t at, uint32_t end) {
    uint32_t digits = 0;
    while (at + 1 + digits < end && digits < 4 && is_digit(text[at + 1 + digits])) digits++;
    return text[at] == ',' && digits == 3;
}

double parse_decimal(const uint8_t *text, uint32_t at, uint32_t end, bool in_prose) {
    double sign = text[at] == '-' ? (at++, -1) : 1, digits = 0;
    int scale = 0, exponent = 0;
    for (bool fraction = false; at < end; at++) {
        if (is_digit(text[at]) && digits < EXACT_DIGITS) digits = digits * 10 + (text[at] - '0'), scale -= fraction;
        else if (is_digit(text[at])) scale += !fraction;
        else if (text[at] == '.' && !fraction) fraction = true;
        else if (!in_prose || fraction || !groups_thousands(text, at, end)) break;
    }
    if (!in_prose && at + 1 < end) {
        bool negative = text[++at] == '-';
        for (; at < end; at++)
            if (is_digit(text[at])) exponent = MIN(exponent * 10 + (text[at] - '0'), LARGEST_EXPONENT);
        scale += negative ? -exponent : exponent;
    }
    if (!scale || !digits) return sign * digits;
    return sign * (scale < 0 ? digits / pow(10, -scale) : digits * pow(10, scale));
}

double first_number(const evaluation *w, span s) {
    uint32_t at = s.start;
    while (at < s.end && !is_digit(w->reply->text[at])) at++;
    if (at == s.end) return NAN;
    /* A stop or dash after a word is punctuation, not a decimal point or a sign. */
    if (at > s.start && w->reply->text[at - 1] == '.' && !on(w->reply, MAP_LETTER, at - 2)) at--;
    if (at > s.start && w->reply->text[at - 1] == '-' && !on(w->reply, MAP_LETTER, at - 2)) at--;
    return parse_decimal(w->reply->text, at, s.end, true);
}

/* Read the next whole number before `end`. Larger ones than 32 bits hold read as the largest. */
static bool next_integer(const evaluation *w, uint32_t *at, uint32_t end, uint32_t *number) {
    uint64_t value = 0;
    while (*at < end && !is_digit(w->reply->text[*at])) ++*at;
    if (*at == end) return false;
    for (; *at < end && is_digit(w->reply->text[*at]); ++*at) value = MIN(value * 10 + (w->reply->text[*at] - '0'), NONE - 1);
    *number = (uint32_t)value;
    return true;
}

/* The distinct first numbers of the node's operand, in order, kept as the starts of spans. */
static const spans *listed_numbers(evaluation *w, uint32_t node) {
    spans *listed = &w->results[node];
    if (w->ready[node]) return listed;
    const spans *entries = select_node(w, w->program.node[node].a);
    w->ready[node] = listed;
    listed->count = 0;
    for (uint32_t i = 0; i < entries->count; i++) {
        uint32_t at = entries->at[i].start, number;
        if (next_integer(w, &at, entries->at[i].end, &number)) add_span(w, listed, number, number, 0);
    }
    sort_spans(listed);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < listed->count; i++)
        if (!kept || listed->at[kept - 1].start != listed->at[i].start) listed->at[kept++] = listed->at[i];
    listed->count = kept;
    return listed;
}

/* A range is never expanded: it is whole if as many listed numbers fall in it as it spans. */
bool is_listed(evaluation *w, uint32_t node, span s) {
    const spans *listed = listed_numbers(w, node);
    for (uint32_t at = s.start, first, last; next_integer(w, &at, s.end, &first);) {
        while (at < s.end && w->reply->text[at] == ' ') at++;
        if (at == s.end || w->reply->text[at] != '-' || !next_integer(w, &at, s.end, &last)) last = first;
        uint32_t low = MIN(first, last), high = MAX(first, last);
        if (starting_before(listed, high + 1) - starting_before(listed, low) != high - low + 1) return false;
    }
    return true;
}
