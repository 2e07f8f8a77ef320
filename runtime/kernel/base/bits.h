/* Bitmaps with one bit for each byte of text. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the kernel reads words little-endian");

static inline bool bit_at(const uint64_t *map, uint32_t at) { return map[at / 64] >> at % 64 & 1; }

/* Without a target that has the instruction, the builtin is a call into libgcc. */
static inline uint32_t count_bits(uint64_t x) {
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    return (uint32_t)(((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
}

static inline void fill_word(uint64_t *word, uint64_t mask, bool value) { *word = value ? *word | mask : *word & ~mask; }

static inline void fill_bits(uint64_t *map, uint32_t start, uint32_t end, bool value) {
    if (start >= end) return;
    uint64_t *word = map + start / 64, *last = map + (end - 1) / 64, mask = ~0ull << start % 64;
    for (; word < last; mask = ~0ull) fill_word(word++, mask, value);
    fill_word(last, mask & ~0ull >> -end % 64, value);
}

/* The first position in [at, end) whose bit, exclusive-or `flip`, is set; or else `end`. */
static inline uint32_t seek_bit(const uint64_t *map, uint32_t at, uint32_t end, uint64_t flip) {
    if (at >= end) return end;
    uint32_t word = at / 64;
    uint64_t bits = (map[word] ^ flip) & ~0ull << at % 64;
    while (!bits) {
        if (++word * 64 >= end) return end;
        bits = map[word] ^ flip;
    }
    at = word * 64 + (uint32_t)__builtin_ctzll(bits);
    return at < end ? at : end;
}

static inline uint32_t next_set(const uint64_t *map, uint32_t at, uint32_t end) {
    return seek_bit(map, at, end, 0);
}

static inline uint32_t next_clear(const uint64_t *map, uint32_t at, uint32_t end) {
    return seek_bit(map, at, end, ~0ull);
}

/* Move `end` back over set bits, but not past `start`. */
static inline uint32_t trim_set(const uint64_t *map, uint32_t start, uint32_t end) {
    while (end > start && bit_at(map, end - 1))
        end -= end % 64 == 0 && end - start >= 64 && map[end / 64 - 1] == ~0ull ? 64 : 1;
    return end;
}

/* The number of set bits before `at`, given that number for the start of each word. */
static inline uint32_t rank_of(const uint64_t *map, const uint32_t *ranks, uint32_t at) {
    return ranks[at / 64] + count_bits(map[at / 64] & ((1ull << at % 64) - 1));
}
