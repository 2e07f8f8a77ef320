/* Characters that are spelled out: HTML's entities and JSON's escapes. */
#include "characters.h"
#include "generated_entities.h"

#define LONGEST_ENTITY 32
#define LAST_CODE 0x10FFFF

static uint32_t digit_value(uint8_t c) { return is_digit(c) ? c - (uint32_t)'0' : is_alpha(c) ? lower(c) - 'a' + 10u : NONE; }

/* The number that these digits write, or NONE. */
static uint32_t number_of(const uint8_t *digits, uint32_t count, uint32_t base) {
    uint32_t number = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (digit_value(digits[i]) >= base || number > LAST_CODE) return NONE;
        number = number * base + digit_value(digits[i]);
    }
    return count && number <= LAST_CODE ? number : NONE;
}

static int by_name(const void *name, const void *row) { return strcmp(name, (const char *)row + sizeof(uint32_t)); }

character read_entity(const uint8_t *text, uint32_t at, uint32_t end) {
    char name[LONGEST_ENTITY + 1] = {0};
    uint32_t size = 0, code = NONE;
    for (at++; at < end && size < LONGEST_ENTITY && (is_alnum(text[at]) || text[at] == '#');) name[size++] = (char)text[at++];
    if (at == end || text[at] != ';') return (character){0};
    if (name[0] == '#') {
        bool is_hex = lower(name[1]) == 'x';
        code = number_of((const uint8_t *)name + 1 + is_hex, size - 1 - is_hex, is_hex ? 16 : 10);
    } else {
        const uint32_t *row = bsearch(name, ENTITIES, sizeof ENTITIES / sizeof *ENTITIES, sizeof *ENTITIES, by_name);
        if (row) code = *row;
    }
    return code == NONE ? (character){0} : (character){code, size + 2};
}

static uint32_t hex_escape(const uint8_t *text, uint32_t at, uint32_t end) {
    return at + 6 <= end && text[at] == '\\' && text[at + 1] == 'u' ? number_of(text + at + 2, 4, 16) : NONE;
}

character read_json_escape(const uint8_t *text, uint32_t at, uint32_t end) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = at + 1 < end ? memchr(letters, text[at + 1], sizeof letters - 1) : NULL;
    if (letter) return (character){(uint8_t)meanings[letter - letters], 2};
    uint32_t code = hex_escape(text, at, end), low = code - 0xD800 < 0x400 ? hex_escape(text, at + 6, end) : NONE;
    if (low - 0xDC00 < 0x400) return (character){0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00), 12};
    return code == NONE ? (character){0} : (character){code, 6};
}
