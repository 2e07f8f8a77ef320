/* Run the reader's passes, and make the other units only when a rule asks for them. */
#include "markup.h"

/* A word is marked at its first letter. Adding a run's first bit to the mask of its other bytes
 * carries over any leading punctuation and lands on that letter. */
static void count_words(reader *w) {
    uint32_t words = w->size / 64 + 1, total = 0;
    uint64_t after_space = 1, carry = 0;
    RESERVE(w, w->word_ranks, words);
    for (uint32_t i = 0; i < words; i++) {
        uint64_t space = w->map[MAP_SPACE][i], letters = w->map[MAP_WORDY][i], sum;
        uint64_t starts = ~space & (space << 1 | after_space), other = ~space & ~letters;
        carry = __builtin_add_overflow(starts | carry, other, &sum);
        after_space = space >> 63;
        w->map[MAP_WORD][i] = sum & letters;
        w->word_ranks.at[i] = total;
        total += count_bits(sum & letters);
    }
}

uint32_t words_between(const reader *w, uint32_t start, uint32_t end) {
    const uint64_t *map = w->map[MAP_WORD];
    return start < end ? rank_of(map, w->word_ranks.at, end) - rank_of(map, w->word_ranks.at, start) : 0;
}

uint32_t characters_before(reader *w, uint32_t at) {
    const spans *blocks = &w->unit[UNIT_BLOCK];
    uint64_t *shown = w->map[MAP_SHOWN];
    if (!w->wide && !blocks->count) return at;
    if (!w->shown_ranks.count) {
        uint32_t words = w->size / 64 + 1, total = 0;
        memset(shown, 0xFF, (size_t)words * 8);
        for (uint32_t i = 0; (i = next_set(w->map[MAP_WIDE], i, w->size)) < w->size; i++)
            if (is_continuation(w->text[i])) fill_bits(shown, i, i + 1, false);
        for (uint32_t i = 0; i < blocks->count; i++)
            fill_bits(shown, blocks->at[i].start, blocks->at[i].end, false);
        for (uint32_t i = 0; i < words; total += count_bits(shown[i++])) PUSH(w, w->shown_ranks, total);
    }
    return rank_of(shown, w->shown_ranks.at, at);
}

static void find_words(reader *w, spans *out) {
    for (uint32_t at = 0; (at = next_clear(w->map[MAP_SPACE], at, w->size)) < w->size;) {
        uint32_t end = next_set(w->map[MAP_SPACE], at, w->size);
        uint32_t start = next_set(w->map[MAP_WORDY], at, end), last = end;
        while (last > start && !bit_at(w->map[MAP_WORDY], last - 1)) last--;
        if (start < end) add_span(w, out, start, last, 0);
        at = end;
    }
}

static uint32_t next_bold_mark(const reader *w, uint32_t at, uint32_t end) {
    while ((at = next_byte(w, '*', at, end)) < end && peek(w, at + 1) != '*') at++;
    return at;
}

/* The bold phrases that hold all the words of their line, and are no sentence. */
static void find_bold_lines(reader *w, spans *out) {
    for (uint32_t i = 0; i < w->unit[UNIT_LINE].count; i++) {
        span line = w->unit[UNIT_LINE].at[i];
        uint32_t first = next_set(w->map[MAP_WORDY], line.start, line.end), open = next_bold_mark(w, line.start, first);
        uint32_t close = next_bold_mark(w, first, line.end);
        if (open < first && close + 2 <= line.end && !has_words(w, close, line.end) && !strchr(".!?\"]", w->text[close - 1]))
            add_span(w, out, open, close + 2, 0);
    }
}

const spans *unit_spans(reader *w, uint32_t unit) {
    const uint64_t bracket_units = 1ull << UNIT_BRACKET | 1ull << UNIT_CITATION |
                                   1ull << UNIT_NUMBERED_CITATION | 1ull << UNIT_FACT_ID;
    spans *out = &w->unit[unit];
    if (w->units_ready >> unit & 1) return out;
    w->units_ready |= 1ull << unit;
    if (bracket_units >> unit & 1) {
        w->units_ready |= bracket_units;
        uint32_t end = take_in_calls(w);
        find_brackets(w);
        w->end = end;
    } else if (unit == UNIT_REPLY) {
        add_span(w, out, 0, w->size, 0);
    } else if (unit == UNIT_QUESTION || unit == UNIT_STATEMENT) {
        const spans *sentences = &w->unit[UNIT_SENTENCE];
        for (uint32_t i = 0; i < sentences->count; i++)
            if (sentences->at[i].tag == (unit == UNIT_QUESTION)) PUSH(w, *out, sentences->at[i]);
    } else if (unit == UNIT_UNKNOWN_ID && w->unknown_count) {
        const spans *ids = unit_spans(w, UNIT_FACT_ID);
        for (uint32_t i = 0; i < ids->count && i < w->unknown_count; i++)
            if (w->unknown[i]) PUSH(w, *out, ids->at[i]);
    } else if (unit == UNIT_WORD) {
        find_words(w, out);
    } else if (unit == UNIT_BOLD_LINE) {
        find_bold_lines(w, out);
    } else if (unit == UNIT_QUOTE) {
        find_quotes(w);
    } else if (unit == UNIT_UNCLOSED) {
        find_open_bracket(w);
    }
    return out;
}

/* `first` is where in the input the visible text starts, which may be JSON. */
static void read_from(reader *w, uint32_t first) {
    bool may_become_json = find_json(w, first);
    find_arguments(w);
    make_view(w);
    classify(w);
    find_markup(w);
    if (may_become_json) unsettle(w, view_offset(w, first));
}

void read_reply(reader *w, const char *input, uint32_t size) {
    w->input = (const uint8_t *)input;
    w->input_size = size;
    w->attached.count = 0;
    for (uint32_t i = 0; i < w->pending.count && w->pending.at[i].end <= size; i++)
        PUSH(w, w->attached, w->pending.at[i]);
    w->input_end = w->attached.count ? w->attached.at[0].start : size;
    w->units_ready = w->pending.count = 0;
    w->open_quote = w->open_bracket = NONE;
    w->unknown_count = w->input_ranks.count = w->shown_ranks.count = 0;

    uint32_t first = w->input_end >= 3 && !memcmp(input, "\xEF\xBB\xBF", 3) ? 3 : 0;
    while (first < w->input_end && is_space(w->input[first])) first++;
    read_from(w, first);
    /* Only that reading shows where the text starts that follows any reasoning. */
    first = next_clear(w->map[MAP_SPACE], w->opening, w->end);
    const spans *blocks = &w->unit[UNIT_BLOCK];
    bool opens_with_json = w->json.end && (w->opening < w->json.end || !blocks->count || blocks->at[0].start > w->json.start);
    if (w->opening && !opens_with_json && peek(w, first) && strchr("{[\"", w->text[first])) {
        uint32_t unsettled = w->unsettled < first ? w->unsettled : NONE;
        read_from(w, input_offset(w, first, false));
        unsettle(w, unsettled);
    }
    for (uint32_t i = 0; i < w->attached.count - w->call_bodies.count; i++) {
        span block = w->attached.at[i];
        add_block(w, block, block.start + 1, block.end - 1);
    }
    w->visible_end = w->end;
    while (w->visible_end && is_filler(w, w->visible_end - 1)) w->visible_end--;
    w->is_laid_out = false;
}

void lay_out(reader *w) {
    if (w->is_laid_out) return;
    find_layout(w);
    count_words(w);
    w->is_laid_out = true;
}

void release_reader(reader *w) {
    RELEASE(w->copy), RELEASE(w->shifts), RELEASE(w->attached), RELEASE(w->map_store), RELEASE(w->block_kinds);
    RELEASE(w->values), RELEASE(w->tables), RELEASE(w->openers), RELEASE(w->pairs), RELEASE(w->labels);
    RELEASE(w->call_bodies), RELEASE(w->arguments), RELEASE(w->input_ranks), RELEASE(w->word_ranks), RELEASE(w->shown_ranks);
    for (uint32_t i = 0; i < UNIT_LIMIT; i++) RELEASE(w->unit[i]);
}
