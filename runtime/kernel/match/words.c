/* Look the reply's ASCII words up among those by which terms are found.
 *
 * Hyperscan could find them, but everyday words match often, and its binding takes 0.17 µs to
 * report each. This takes about a nanosecond a word. */
#include "match.h"

#define FILTER_BITS 15
#define PADDING 16
/* A filter's entry has this bit for a whole word, and the bit of a stem's length for a stem. */
#define WHOLE 1
#define LONGEST_STEM_KEY 7

static uint32_t filter_place(uint32_t four_bytes) { return four_bytes * 0x9E3779B1 >> (32 - FILTER_BITS); }

static inline uint32_t filtered(const uint8_t *filter, const char *word) {
    uint32_t four;
    memcpy(&four, word, 4);
    uint32_t zeros = (four - 0x01010101) & 0x80808080;
    return filter[filter_place(four & (zeros ^ (zeros - 1)))];
}

static uint64_t first_bytes(const char *word, uint32_t count) {
    uint64_t eight;
    memcpy(&eight, word, 8);
    return count < 8 ? eight & ((1ull << 8 * count) - 1) : eight;
}

/* Long words may differ only in their ends, as serial numbers do. */
static uint64_t key_of(const char *word, uint32_t length) {
    return first_bytes(word, length) ^ (length > 8 ? first_bytes(word + length - 8, 8) * 0x9E3779B97F4A7C15 : 0);
}

static word_slot *first_slot(const word_index *index, uint64_t key) { return &index->slots[key * 0x9E3779B97F4A7C15 >> index->shift]; }

/* Let a word's first four letters through, and all that a shorter stem can start. */
static void admit(word_index *index, uint32_t known, uint32_t length, uint8_t bit) {
    index->filter[filter_place(known)] |= bit;
    for (const char *next = "0123456789abcdefghijklmnopqrstuvwxyz"; bit != WHOLE && length < 4 && *next; next++)
        admit(index, known | (uint32_t)*next << 8 * length, length + 1, bit);
}

static const code_row *codes_of(const program *p, const signal_row *signal) {
    return p->code + p->term[signal->first].start + p->term[signal->first].anchor_end - signal->word;
}

static void index_word(word_index *index, const program *p, const signal_row *signal, const char *word) {
    bool runs_on = false;
    for (const term_row *term = p->term + signal->first; term < p->term + signal->first + signal->count; term++) {
        runs_on |= term->stem && term->anchor_end == term->length;
        index->longest_tail = MAX(index->longest_tail, term->length - term->anchor_end);
    }
    uint32_t keyed = runs_on ? MIN(signal->word, LONGEST_STEM_KEY) : signal->word;
    word_slot *slot = first_slot(index, key_of(word, keyed));
    while (slot->length) slot++;
    *slot = (word_slot){key_of(word, keyed), (uint32_t)(signal - p->signal), signal->word, runs_on};
    admit(index, (uint32_t)first_bytes(word, MIN(signal->word, 4)), signal->word, runs_on ? 1 << keyed : WHOLE);
}

bool index_words(word_index *index, const program *p) {
    uint32_t longest = 0;
    for (const signal_row *signal = p->signal; signal < p->signal + p->signal_count; signal++) {
        index->scans_for_terms |= !signal->is_pattern && !signal->word;
        longest = MAX(longest, signal->word);
    }
    if (!longest) return true;
    for (index->shift = 60; (1ull << (63 - index->shift)) < p->signal_count;) index->shift--;
    /* A run of taken slots may pass the table's end, so that no search has to wrap around. */
    index->slots = calloc(((size_t)1 << (64 - index->shift)) + p->signal_count + 1, sizeof *index->slots);
    index->filter = calloc(1 << FILTER_BITS, 1);
    char *word = calloc((size_t)longest + PADDING, 1);
    bool has_room = index->slots && index->filter && word;
    for (const signal_row *signal = p->signal; has_room && signal < p->signal + p->signal_count; signal++) {
        for (uint32_t i = 0; i < signal->word; i++) word[i] = (char)fold(codes_of(p, signal)[i].value);
        if (signal->word) index_word(index, p, signal, word);
    }
    free(word);
    return has_room;
}

/* A range is moved to the bottom of the signed bytes, where one comparison finds it. */
static inline void keep_sixteen(char *to, const uint8_t *from) {
    typedef uint8_t sixteen __attribute__((vector_size(16)));
    typedef int8_t signed_sixteen __attribute__((vector_size(16)));
    sixteen v;
    memcpy(&v, from, 16);
    signed_sixteen letter = (signed_sixteen)((v | 32) + (128 - 'a')), digit = (signed_sixteen)(v + (128 - '0'));
    v = (v | 32) & (sixteen)((letter < -128 + 26) | (digit < -128 + 10));
    memcpy(to, &v, 16);
}

/* Copy the text with its ASCII letters in lower case, its digits, and zero for all else. */
static const char *keep_letters(matching *w) {
    const size_t size = w->scanned_size, whole = size & ~(size_t)63;
    RESERVE(w, w->letters, whole + 64 + PADDING);
    const uint8_t *text = w->reply->text;
    char *letters = w->letters.at;
    uint8_t tail[64 + PADDING] = {0};
    if (size > whole) memcpy(tail, text + whole, size - whole);
    for (size_t at = w->scanned_from & ~63u; at < whole; at += 64)
        for (int i = 0; i < 64; i += 16) keep_sixteen(letters + at + i, text + at + i);
    for (size_t i = 0; i < sizeof tail; i += 16) keep_sixteen(letters + whole + i, tail + i);
    return letters;
}

static inline void probe(matching *w, uint32_t at, uint32_t length, uint32_t keyed, bool for_stems) {
    const char *word = w->letters.at + at;
    uint64_t key = key_of(word, keyed);
    for (const word_slot *slot = first_slot(w->words, key); slot->length; slot++) {
        if (slot->key != key || slot->runs_on != for_stems || (for_stems ? slot->length > length : slot->length != length)) continue;
        uint32_t same = slot->length > LONGEST_STEM_KEY ? 0 : slot->length;
        for (const code_row *code = codes_of(&w->program, &w->program.signal[slot->signal]); same < slot->length && (code[same].value | 32) == (uint8_t)word[same];) same++;
        if (same == slot->length) PUSH(w, w->found_words, (stipule_match){slot->signal, at + same});
    }
}

static __attribute__((noinline)) void look_up(matching *w, uint32_t at, uint32_t kinds) {
    uint32_t length = (uint32_t)strlen(w->letters.at + at);
    for (uint32_t stems = kinds & ~WHOLE; stems; stems &= stems - 1) probe(w, at, length, (uint32_t)__builtin_ctz(stems), true);
    if (kinds & WHOLE) probe(w, at, length, length, false);
}

void look_up_words(matching *w) {
    const uint8_t *filter = w->words->filter;
    const uint32_t end = w->scanned_size;
    w->found_words.count = 0;
    if (!filter) return;
    const char *letters = keep_letters(w);
    const uint32_t first = w->scanned_from & ~63u;
    uint64_t before = first && is_alnum(w->reply->text[first - 1]);
    for (uint32_t block = first; block < end; block += 64) {
        uint64_t here = w->reply->map[MAP_LETTER][block / 64] & ~w->reply->map[MAP_WIDE][block / 64], starts = here & ~(here << 1 | before);
        before = here >> 63;
        if (end - block < 64) starts &= (1ull << (end - block)) - 1;
        for (; starts; starts &= starts - 1) {
            uint32_t at = block + (uint32_t)__builtin_ctzll(starts), kinds = filtered(filter, letters + at);
            if (__builtin_expect(kinds, 0)) look_up(w, at, kinds);
        }
    }
}

bool has_listed_word(matching *w) {
    const uint8_t *filter = w->words->filter, *text = w->reply->text;
    const uint32_t size = w->reply->size;
    w->found_words.count = 0;
    if (!filter) return false;
    RESERVE(w, w->letters, size + PADDING);
    char *letters = w->letters.at;
    for (uint32_t at = 0; at < size; at++) letters[at] = is_alnum(text[at]) ? (char)(text[at] | 32) : 0;
    memset(letters + size, 0, PADDING);
    for (uint32_t at = 1, kinds; at < size; at++)
        if (!letters[at - 1] && letters[at] && (kinds = filtered(filter, letters + at))) look_up(w, at, kinds);
    return w->found_words.count;
}
