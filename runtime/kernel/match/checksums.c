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

static uint32_t remainder_after(uint32_t remainder, uint8_t c) {
    return (is_digit(c) ? remainder * 10 + c - '0' : is_alpha(c) ? remainder * 100 + lower(c) - 'a' + 10 : remainder) % 97;
}

/* ISO 13616: with its first four characters moved to the end, it leaves 1 when divided by 97. */
static bool bears_iban(const uint8_t *text, uint32_t size) {
    uint32_t head = 0, remainder = 0;
    for (uint32_t count = 0; head < size && count < IBAN_HEAD; head++) count += is_alnum(text[head]);
    for (uint32_t i = 0; i < size; i++) remainder = remainder_after(remainder, text[(head + i) % size]);
    return head < size && remainder == 1;
}

bool bears_checksum(uint32_t checksum, const uint8_t *text, uint32_t size) {
    return checksum == CHECKSUM_LUHN ? bears_luhn(text, size) : bears_iban(text, size);
}
