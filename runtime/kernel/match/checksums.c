/* Check digits. Whatever is no letter or digit only groups the others. */
#include "match.h"

#define IBAN_HEAD 4

/* ISO/IEC 7812: from the right, every second digit counts double. */
static bool bears_luhn(const uint8_t *text, uint32_t size) {
    uint32_t sum = 0, count = 0;
    while (size--) {
        if (!is_digit(text[size])) continue;
        uint32_t digit = (uint32_t)(text[size] - '0') << count++ % 2;
        sum += digit > 9 ? digit - 9 : digit;
    }
    return count > 1 && sum % 10 == 0;
}

static uint64_t remainder_after(uint64_t number, const uint8_t *at, const uint8_t *end) {
    for (; at < end; at++) {
        number = is_digit(*at) ? number * 10 + *at - '0' : is_alpha(*at) ? number * 100 + lower(*at) - 'a' + 10 : number;
        if (number >> 56) number %= 97;
    }
    return number % 97;
}

/* ISO 13616: with its first four characters moved to the end, it leaves 1 when divided by 97. */
static bool bears_iban(const uint8_t *text, uint32_t size) {
    uint32_t head = 0;
    for (uint32_t count = 0; head < size && count < IBAN_HEAD; head++) count += is_alnum(text[head]);
    return head < size && remainder_after(remainder_after(0, text + head, text + size), text, text + head) == 1;
}

bool bears_checksum(uint32_t checksum, const uint8_t *text, uint32_t size) {
    return checksum == CHECKSUM_LUHN ? bears_luhn(text, size) : bears_iban(text, size);
}
