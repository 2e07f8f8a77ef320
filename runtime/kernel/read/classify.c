/* Sort every byte of the view into bitmaps, so that later passes skip plain words unread. */
#include "passes.h"

#define CLASSIFIED (MAP_WIDE + 1)
#define BULLET 0x2022
#define IDEOGRAPHIC_STOP 0x3002

static uint64_t classes_of(uint8_t c) {
    return is_space(c) << MAP_SPACE | is_alnum(c) << MAP_LETTER | (c == '\n') << MAP_NEWLINE |
           (c == '.' || c == '!' || c == '?') << MAP_STOP |
           (c && strchr("`~<[\\]&|*:.", c)) << MAP_LEAD |
           (c == '[' || c == ']' || c == '(' || c == ')') << MAP_BRACKET |
           (c == '"' || c == '\'') << MAP_QUOTE | (c >= 0x80) << MAP_WIDE;
}

static void classify_portably(uint64_t **map, const uint8_t *text, uint32_t first, uint32_t count) {
    for (uint32_t word = first; word < first + count; word++, text += 64) {
        uint8_t classes[64];
        for (int i = 0; i < 64; i++) classes[i] = (uint8_t)classes_of(text[i]);
        for (int m = 0; m < CLASSIFIED; m++) {
            uint64_t bits = 0, eight;
            for (int i = 0; i < 64; i += 8) {
                memcpy(&eight, classes + i, 8);
                /* The product gathers one bit of each byte into the top byte. */
                bits |= ((eight >> m & 0x0101010101010101) * 0x0102040810204080 >> 56) << i;
            }
            map[m][word] = bits;
        }
    }
}

/* The commonest leads count only after a "w", or after a letter. The first byte always does. */
static inline void store_word(uint64_t **map, uint32_t word, uint64_t *bits, uint64_t ws, uint64_t colons_and_stars) {
    bits[MAP_LEAD] |= (bits[MAP_STOP] & (ws << 1 | 1)) | (colons_and_stars & ((bits[MAP_LETTER] | bits[MAP_WIDE]) << 1 | 1));
    for (int m = 0; m < CLASSIFIED; m++) map[m][word] = bits[m];
}

#if defined(__x86_64__)
#include <immintrin.h>

#define IS(x, c) _mm256_cmpeq_epi8(x, _mm256_set1_epi8(c))
/* Each member stands at the place of its low four bits. No other place may hold its own number. */
#define AMONG(...) _mm256_cmpeq_epi8(v, _mm256_shuffle_epi8(_mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__), v))
#define BITS(found) ((uint64_t)(uint32_t)_mm256_movemask_epi8(found) << half)
#define WITHIN(x, low, high) \
    _mm256_cmpgt_epi8(_mm256_set1_epi8((high) - (low) - 127), _mm256_add_epi8(x, _mm256_set1_epi8(128 - (low))))

__attribute__((target("avx2")))
static void classify_with_avx2(uint64_t **map, const uint8_t *text, uint32_t first, uint32_t count) {
    for (uint32_t word = first; word < first + count; word++) {
        uint64_t bits[CLASSIFIED] = {0}, after_letter = 0, ws = 0;
#pragma GCC unroll 2
        for (int half = 0; half < 64; half += 32, text += 32) {
            __m256i v = _mm256_loadu_si256((const __m256i *)text);
            __m256i folded = v | _mm256_set1_epi8(32);
            const __m256i found[CLASSIFIED] = {
                [MAP_SPACE] = AMONG(' ', 0, 0, 0, 0, 0, 0, 0, 0, '\t', '\n', '\v', '\f', '\r', 0, 0),
                [MAP_LETTER] = WITHIN(folded, 'a', 'z') | WITHIN(v, '0', '9'),
                [MAP_NEWLINE] = IS(v, '\n'),
                [MAP_STOP] = AMONG(1, '!', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '.', '?'),
                [MAP_LEAD] = AMONG('`', 0, 0, 0, 0, 0, '&', 0, 0, 0, 0, '[', '<', ']', '~', 0) | IS(folded, '|'), /* and \ */
                [MAP_BRACKET] = AMONG(1, 0, 0, 0, 0, 0, 0, 0, '(', ')', 0, '[', 0, ']', 0, 0),
                [MAP_QUOTE] = AMONG(1, 0, '"', 0, 0, 0, 0, '\'', 0, 0, 0, 0, 0, 0, 0, 0),
                [MAP_WIDE] = v,
            };
            for (int m = 0; m < CLASSIFIED; m++) bits[m] |= BITS(found[m]);
            after_letter |= BITS(IS(v | _mm256_set1_epi8(16), ':')); /* and the star */
            ws |= BITS(IS(folded, 'w'));
        }
        store_word(map, word, bits, ws, after_letter);
    }
}
#elif defined(__aarch64__)
#include <arm_neon.h>

#define SPACE (1 << MAP_SPACE)
#define LETTER (1 << MAP_LETTER)
#define STOP (1 << MAP_STOP)
#define LEAD (1 << MAP_LEAD)
#define BRACKET (1 << MAP_BRACKET)
#define QUOTE (1 << MAP_QUOTE)
#define COLON_OR_STAR (1 << MAP_WIDE) /* no ASCII character needs that bit */

static const uint8_t ASCII_CLASSES[128] = {
    ['\t'] = SPACE, ['\n'] = SPACE | 1 << MAP_NEWLINE, ['\v' ... '\r'] = SPACE, [' '] = SPACE,
    ['0' ... '9'] = LETTER, ['A' ... 'Z'] = LETTER, ['a' ... 'z'] = LETTER,
    ['.'] = STOP, ['!'] = STOP, ['?'] = STOP, [':'] = COLON_OR_STAR, ['*'] = COLON_OR_STAR,
    ['`'] = LEAD, ['~'] = LEAD, ['<'] = LEAD, ['\\'] = LEAD, ['&'] = LEAD, ['|'] = LEAD,
    ['['] = LEAD | BRACKET, [']'] = LEAD | BRACKET, ['('] = BRACKET, [')'] = BRACKET,
    ['"'] = QUOTE, ['\''] = QUOTE,
};

/* Gather the top bits of 64 bytes, which `vld4q_u8` has dealt out in turn to four vectors. */
static inline uint64_t top_bits(const uint8x16_t v[4], int left) {
    uint8x16_t low = vsriq_n_u8(v[1] << left, v[0] << left, 1), high = vsriq_n_u8(v[3] << left, v[2] << left, 1);
    uint8x16_t four = vsriq_n_u8(high, low, 2), twice = vsriq_n_u8(four, four, 4);
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(twice), 4)), 0);
}

static void classify_with_neon(uint64_t **map, const uint8_t *text, uint32_t first, uint32_t count) {
    const uint8x16x4_t below_64 = vld1q_u8_x4(ASCII_CLASSES), from_64 = vld1q_u8_x4(ASCII_CLASSES + 64);
    for (uint32_t word = first; word < first + count; word++, text += 64) {
        const uint8x16x4_t v = vld4q_u8(text);
        uint8x16_t classes[4], ws[4];
        for (int i = 0; i < 4; i++) {
            /* A byte that is past a table looks up zero. */
            classes[i] = vqtbl4q_u8(below_64, v.val[i]) | vqtbl4q_u8(from_64, v.val[i] ^ 64);
            ws[i] = vceqq_u8(v.val[i] | 32, vdupq_n_u8('w'));
        }
        uint64_t bits[CLASSIFIED] = {[MAP_WIDE] = top_bits(v.val, 0)};
        for (int m = 0; m < MAP_WIDE; m++) bits[m] = top_bits(classes, 7 - m);
        store_word(map, word, bits, top_bits(ws, 0), top_bits(classes, 7 - MAP_WIDE));
    }
}
#endif

static void classify_wide(reader *w) {
    for (uint32_t at = 0; (at = next_set(w->map[MAP_WIDE], at, w->size)) < w->size;) {
        character c = decode(w->text, at, w->size);
        if (is_letter(c.code)) fill_bits(w->map[MAP_LETTER], at, at + c.size, true);
        if (c.size == 3 && (c.code == BULLET || c.code == IDEOGRAPHIC_STOP))
            fill_bits(w->map[MAP_STOP], at, at + 1, true);
        at += c.size;
    }
}

void classify(reader *w) {
    uint32_t whole = w->size / 64, words = whole + 1;
    RESERVE(w, w->map_store, (size_t)words * MAP_LIMIT);
    for (size_t m = 0; m < MAP_LIMIT; m++) w->map[m] = w->map_store.at + m * words;
    memset(w->map[MAP_HIDDEN], 0, (size_t)words * 8 * (MAP_WORDY - MAP_HIDDEN));

    void (*run)(uint64_t **, const uint8_t *, uint32_t, uint32_t) = classify_portably;
#if defined(__x86_64__)
    if (!w->portable && __builtin_cpu_supports("avx2")) run = classify_with_avx2;
#elif defined(__aarch64__)
    if (!w->portable) run = classify_with_neon;
#endif
    uint8_t tail[64] = {0};
    if (w->size % 64) memcpy(tail, w->text + whole * 64, w->size % 64);
    run(w->map, w->text, 0, whole);
    run(w->map, tail, whole, 1);
    if (w->wide) classify_wide(w);
    memcpy(w->map[MAP_WORDY], w->map[MAP_LETTER], (size_t)words * 8);
}
