/* `on`: whether an address leads to one of some domains, as the WHATWG URL standard reads it.
 * Where Markdown, HTML and JSON would each make something else of it, every reading must. */
#include "evaluate.h"

#define FARTHEST_LOGIN 256

typedef struct { const uint8_t *at, *end; } address;

static bool is_slash(uint8_t c) { return c == '/' || c == '\\'; }

static bool begins(address a, const char *word) {
    for (; *word; word++, a.at++)
        if (a.at == a.end || lower(*a.at) != (uint8_t)*word) return false;
    return true;
}

static const uint8_t *first_of(address a, const char *marks) {
    while (a.at < a.end && !(*a.at && strchr(marks, *a.at))) a.at++;
    return a.at;
}

static int hex_digit(uint8_t c) { return is_digit(c) ? c - '0' : is_alpha(c) ? lower(c) - 'a' + 10 : 16; }

/* Spell a host in `symbols`, last character first. */
static void spell_host(evaluation *w, address host) {
    numbers *key = &w->symbols;
    key->count = 0;
    while (host.at < host.end) {
        character c = decode(host.at, 0, (uint32_t)(host.end - host.at));
        if (c.code == '%' && host.end - host.at > 2 && hex_digit(host.at[1]) < 8 && hex_digit(host.at[2]) < 16)
            c = (character){hex_digit(host.at[1]) * 16 + hex_digit(host.at[2]), 3};
        uint32_t form = c.code == 0x3002 ? '.' : c.code < 0x80 ? NONE : plain_form(c.code);
        if (form) PUSH(w, *key, fold(form < 0x80 ? form : c.code));
        host.at += c.size;
    }
    key->count -= key->count && LAST(*key) == '.';
    for (uint32_t i = 0, j = key->count; i + 1 < j--; i++) {
        uint32_t swapped = key->at[i];
        key->at[i] = key->at[j], key->at[j] = swapped;
    }
}

static void build(evaluation *w, value_set *set) {
    const uint8_t *text = (const uint8_t *)set->text.at;
    begin_automaton(&set->hosts, w->out_of_memory);
    span value;
    for (uint32_t next = 0; next_value(set, &next, &value);) {
        while (value.start < value.end && (text[value.start] == '*' || text[value.start] == '.')) value.start++;
        spell_host(w, (address){text + value.start, text + value.end});
        add_key(&set->hosts, &w->symbols);
    }
    set->hosts.built = true;
}

static bool is_known(evaluation *w, const automaton *domains, address host) {
    spell_host(w, host);
    const numbers *key = &w->symbols;
    for (uint32_t i = 0, state = 0; i < key->count && (state = follow_edge(domains, state, key->at[i])); i++)
        if (domains->states.at[state].note && (i + 1 == key->count || key->at[i + 1] == '.')) return true;
    return false;
}

static bool authority_is_on(evaluation *w, const automaton *domains, address a) {
    a.end = first_of(a, "/?#");
    const uint8_t *backslash = first_of(a, "\\"), *login;
    for (; (login = first_of(a, "@")) < a.end; a.at = login + 1)
        if (backslash < login) return false; /* a browser ends the host there, and Markdown escapes it */
    a.end = a.at < a.end && *a.at == '[' ? first_of(a, "]") : first_of(a, ":\\");
    a.at += a.at < a.end && *a.at == '[';
    return is_known(w, domains, a);
}

/* Every recipient counts, also one in `?cc=`. */
static bool recipients_are_on(evaluation *w, const automaton *domains, address a) {
    for (; a.at < a.end; a.at++) {
        uint32_t sign = *a.at == '@' ? 1 : begins(a, "%40") ? 3 : 0;
        address domain = {a.at + sign, a.end};
        if (sign && !is_known(w, domains, (address){domain.at, first_of(domain, ",;?&#@% >")})) return false;
    }
    return true;
}

/* With `names_host`, an address that has no scheme begins with its host, as `a.example/b` does. */
static bool address_is_on(evaluation *w, const automaton *domains, address a, bool names_host) {
    while (a.at < a.end && *a.at <= ' ') a.at++;
    while (a.at < a.end && a.end[-1] <= ' ') a.end--;
    address rest = a;
    while (rest.at < a.end && (is_alnum(*rest.at) || *rest.at == '+' || *rest.at == '-' || *rest.at == '.')) rest.at++;
    if (begins(a, "www.")) return authority_is_on(w, domains, a);
    bool has_scheme = rest.at > a.at && is_alpha(*a.at) && begins(rest, ":");
    if (!has_scheme && names_host && a.at < a.end && (is_alnum(*a.at) || *a.at >= 0x80)) return authority_is_on(w, domains, a);
    rest.at = has_scheme ? rest.at + 1 : a.at;
    if (begins(a, "mailto:")) return recipients_are_on(w, domains, rest);
    if (begins(a, "javascript:") || begins(a, "data:") || begins(a, "vbscript:")) return false;
    const uint8_t *slashes = rest.at;
    while (rest.at < a.end && is_slash(*rest.at)) rest.at++;
    if (rest.at - slashes < 2 && !begins(a, "http:") && !begins(a, "https:")) return !has_scheme;
    return authority_is_on(w, domains, rest);
}

/* Read it as it is written and then as Markdown shows it, without the tabs and line breaks that a
 * browser drops. A list of addresses, as `srcset` has, is also read one by one. */
static bool written_is_on(evaluation *w, const automaton *domains, const uint8_t *text, span s, bool names_host) {
    for (int unescapes = 0; unescapes < 2; unescapes++) {
        w->key.count = 0;
        for (uint32_t at = s.start; at < s.end;) {
            character c = unescapes && text[at] == '&' ? read_entity(text, at, s.end) : (character){0};
            if (unescapes && text[at] == '\\' && at + 1 < s.end && is_punctuation(text[at + 1])) c = (character){text[at + 1], 2};
            if (!c.size) c = decode(text, at, s.end);
            if (c.code != '\t' && c.code != '\n' && c.code != '\r') append_character(w->out_of_memory, &w->key, c.code);
            at += c.size;
        }
        if (!w->key.count) return true;
        address whole = {(const uint8_t *)w->key.at, (const uint8_t *)w->key.at + w->key.count};
        if (!address_is_on(w, domains, whole, names_host)) return false;
        for (address rest = {first_of(whole, " "), whole.end}; !names_host && (rest.at = first_of(rest, ",")) < rest.end;) {
            rest.at++;
            if (!address_is_on(w, domains, (address){rest.at, first_of(rest, ",")}, false)) return false;
        }
        if (first_of(whole, "&\\") == whole.end) break;
    }
    return true;
}

/* A URL in prose ends at signs which a renderer takes into the link, as in `https://a|@b`. */
static bool hides_a_login(const reader *r, span url) {
    uint32_t slashes = 0;
    for (uint32_t at = url.start; at < url.end; at++) slashes += r->text[at] == '/' ? 1 : r->text[at] == '?' ? 3 : 0;
    for (uint32_t at = url.end; slashes == 2 && at < MIN(r->size, url.end + FARTHEST_LOGIN) && r->text[at] < 0x80; at++) {
        if (r->text[at] <= ' ' || strchr("/?#<>]\",", r->text[at])) break;
        if (r->text[at] == '@') return true;
    }
    return false;
}

static bool span_is_on(evaluation *w, const automaton *domains, span s, bool names_host) {
    const reader *r = w->reply;
    span typed = {input_offset(r, s.start, false), MIN(input_offset(r, s.end, true), r->input_size), 0};
    return !hides_a_login(r, s) && written_is_on(w, domains, r->text, s, names_host) &&
           (!r->shifts.count || written_is_on(w, domains, r->input, typed, names_host));
}

bool is_on(evaluation *w, value_set *set, span s) {
    const reader *r = w->reply;
    const spans *urls = &r->unit[UNIT_URL];
    if (!set->hosts.built) build(w, set);
    if (s.tag >= TAG_MEMBER && json_kind(w, s) == JSON_STRING) {
        json_text(w, s, &w->other_key);
        return written_is_on(w, &set->hosts, (const uint8_t *)w->other_key.at, (span){0, w->other_key.count, 0}, true);
    }
    span target = referred_target(r, s);
    if (target.end && !span_is_on(w, &set->hosts, target, false)) return false;
    uint32_t first = starting_before(urls, s.start), after = starting_before(urls, s.end);
    for (uint32_t i = first; i < after; i++)
        if (!span_is_on(w, &set->hosts, urls->at[i], false)) return false;
    if (s.end - s.start > 2 && r->text[s.start] == '<' && r->text[s.end - 1] == '>') s.start++, s.end--;
    return first < after || span_is_on(w, &set->hosts, s, true);
}
