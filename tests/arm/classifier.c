/* Compare this processor's vectorised classifier with the portable one, on every byte value at
 * every position of a word, among several kinds of neighbour. Prints how many words agreed. */
#include <stdio.h>

#include "read/classify.c"

#if defined(__aarch64__)
#define classify_with_vectors classify_with_neon
#else
#define classify_with_vectors classify_with_avx2
#endif

/* The portable classifier marks each stop, colon and star as a lead; the others look a byte back. */
static uint64_t thinned(uint64_t leads, const uint8_t *text) {
    for (int i = 0; i < 64; i++) {
        uint8_t c = text[i], before = i ? text[i - 1] : 'w';
        if (c == '.' || c == '!' || c == '?') fill_bits(&leads, i, i + 1, lower(before) == 'w');
        if (c == ':' || c == '*') fill_bits(&leads, i, i + 1, is_alnum(before) || before >= 0x80);
    }
    return leads;
}

static bool agree(const uint8_t *text) {
    uint64_t words[2][CLASSIFIED], *maps[2][CLASSIFIED];
    for (int m = 0; m < CLASSIFIED; m++) maps[0][m] = &words[0][m], maps[1][m] = &words[1][m];
    classify_portably(maps[0], text, 0, 1);
    classify_with_vectors(maps[1], text, 0, 1);
    words[0][MAP_LEAD] = thinned(words[0][MAP_LEAD], text);
    return !memcmp(words[0], words[1], sizeof words[0]);
}

int main(void) {
    static const uint8_t NEIGHBOURS[] = {0, ' ', 'a', 'W', '.', '*', 0xC3};
    uint32_t agreed = 0;
    for (size_t n = 0; n < sizeof NEIGHBOURS; n++)
        for (int at = 0; at < 64; at++)
            for (int value = 0; value < 256; value++, agreed++) {
                uint8_t store[128], *text = store + at; /* at every alignment too */
                memset(text, NEIGHBOURS[n], 64);
                text[at] = (uint8_t)value;
                if (!agree(text)) return printf("byte %d at %d among %d\n", value, at, NEIGHBOURS[n]), 1;
            }
    printf("%u\n", agreed);
}
