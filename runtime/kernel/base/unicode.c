/* UTF-8, and the properties of characters beyond ASCII. */
#include "characters.h"
#include "generated_unicode.h"

#define REPLACEMENT 0xFFFD
#define FLOOR(table, code) floor_row(table, sizeof table / sizeof *table, code)

/* The last row whose first column is at most `code`, or else the first row. */
static const uint32_t *floor_row(const uint32_t table[][2], uint32_t count, uint32_t code) {
    uint32_t low = 0;
    for (uint32_t half; (half = count / 2); count -= half)
        low += table[low + half][0] <= code ? half : 0;
    return table[low];
}

character decode_wide(const uint8_t *text, uint32_t at, uint32_t end) {
    uint8_t lead = text[at];
    uint32_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2, code = lead & 0x7F >> size;
    if (lead < 0xC2 || lead > 0xF4 || end - at < size) return (character){REPLACEMENT, 1};
    for (uint32_t i = 1; i < size; i++) {
        if (!is_continuation(text[at + i])) return (character){REPLACEMENT, 1};
        code = code << 6 | (text[at + i] & 0x3F);
    }
    return (character){code < 0x80 ? REPLACEMENT : code, size};
}

character decode_before(const uint8_t *text, uint32_t at) {
    uint32_t start = at - 1;
    while (start && at - start < 4 && is_continuation(text[start])) start--;
    character found = decode(text, start, at);
    return start + found.size == at ? found : (character){REPLACEMENT, 1};
}

bool is_letter(uint32_t code) {
    if (code < 0x80) return is_alnum(code);
    if (code - 0x2000 < 0x70 || code - 0x1F300 < 0x800) return false; /* punctuation, emoji */
    return code <= FLOOR(LETTERS, code)[1];
}

bool is_capital(uint32_t code) {
    return code < 0x80 ? is_upper(code) : code <= FLOOR(CAPITALS, code)[1];
}

/* Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces between words. */
bool is_unspaced(uint32_t code) {
    return code - 0x0E00 < 0x100 || code - 0x1000 < 0xA0 || code - 0x1780 < 0x80 ||
           code - 0x3040 < 0x6FC0 || code - 0x20000 < 0x20000;
}

uint32_t fold_wide(uint32_t code) {
    const uint32_t *row = FLOOR(FOLDS, code);
    return row[0] == code ? row[1] : code;
}

/* A character's plain form as ASCII bytes, lowest first; NONE if it is plain already. */
uint32_t plain_form(uint32_t code) {
    if (code == 0x2022 || code - 0x1F300 < 0x800) return NONE; /* the bullet, emoji */
    if (code >> 16 == 0xE) return 0;                           /* tags and variation selectors */
    const uint32_t *row = FLOOR(PLAIN_FORMS, code);
    return row[0] == code ? row[1] : NONE;
}

void append_character(jmp_buf *out_of_memory, bytes *to, uint32_t code) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    uint8_t encoded[4] = {(uint8_t)(leads[more] | code >> 6 * more)};
    for (int i = 1; i <= more; i++) encoded[i] = 0x80 | (code >> 6 * (more - i) & 0x3F);
    append_bytes(out_of_memory, to, encoded, (size_t)more + 1);
}
