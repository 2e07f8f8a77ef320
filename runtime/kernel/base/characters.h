/* UTF-8, and the properties of characters. */
#pragma once
#include "vectors.h"

static inline bool is_digit(uint32_t c) { return c - '0' < 10; }
static inline bool is_upper(uint32_t c) { return c - 'A' < 26; }
static inline bool is_lower(uint32_t c) { return c - 'a' < 26; }
static inline bool is_alpha(uint32_t c) { return is_upper(c) || is_lower(c); }
static inline bool is_alnum(uint32_t c) { return is_alpha(c) || is_digit(c); }
static inline bool is_space(uint32_t c) { return c == ' ' || c - '\t' < 5; }
static inline bool is_indent(uint32_t c) { return c == ' ' || c == '\t'; }
static inline bool is_emphasis(uint32_t c) { return c == '*' || c == '_'; }
static inline bool is_punctuation(uint32_t c) { return c - '!' < 94 && !is_alnum(c); }
static inline bool is_continuation(uint8_t c) { return (c & 0xC0) == 0x80; }
static inline uint8_t lower(uint8_t c) { return is_upper(c) ? c + 32 : c; }

typedef struct { uint32_t code, size; } character;
character decode_wide(const uint8_t *text, uint32_t at, uint32_t end);
character decode_before(const uint8_t *text, uint32_t at);
bool is_letter(uint32_t code);
bool is_capital(uint32_t code);
bool is_unspaced(uint32_t code);
uint32_t fold_wide(uint32_t code);
uint32_t plain_form(uint32_t code);
/* Each of these gives a size of 0 where there is none. */
character read_entity(const uint8_t *text, uint32_t at, uint32_t end);
character read_json_escape(const uint8_t *text, uint32_t at, uint32_t end);
void append_character(jmp_buf *out_of_memory, bytes *to, uint32_t code);

static inline character decode(const uint8_t *text, uint32_t at, uint32_t end) {
    return text[at] < 0x80 ? (character){text[at], 1} : decode_wide(text, at, end);
}
static inline uint32_t fold(uint32_t code) { return code < 0x80 ? lower(code) : fold_wide(code); }
