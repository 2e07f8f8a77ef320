/* Load a program, and verify every index in it, so that no other file has to. */
#include "program.h"

#define REQUIRE(condition) do { if (!(condition)) return false; } while (0)
#define FOR_EACH(table) \
    for (const table##_row *row = p->table; row < p->table + p->table##_count; row++)

static bool fits(uint64_t start, uint64_t count, uint64_t limit) { return start + count <= limit; }

static bool find_tables(program *p, size_t words) {
    uint64_t at = 0, table = 0;
#define X(name) at++;
    FOR_EACH_TABLE(X)
#undef X
    REQUIRE(at <= words);
#define X(name) \
    REQUIRE(fits(at, (uint64_t)p->words[table] * (sizeof(name##_row) / 4), words)); \
    p->name = (const name##_row *)(p->words + at); \
    p->name##_count = p->words[table++]; \
    at += (uint64_t)p->name##_count * (sizeof(name##_row) / 4);
    FOR_EACH_TABLE(X)
#undef X
    return at == words;
}

static bool verify_matchers(const program *p) {
    FOR_EACH(string) REQUIRE(fits(row->start, row->length, (uint64_t)p->byte_count * 4));
    /* The report uses the bytes 0 and 1 as separators. */
    FOR_EACH(string)
        for (uint32_t i = 0; i < row->length; i++) REQUIRE(((const uint8_t *)p->byte)[row->start + i] > 1);
    FOR_EACH(term) {
        REQUIRE(row->length && fits(row->start, row->length, p->code_count));
        REQUIRE(row->anchor_end <= row->length && row->tag < MAX_TAG);
    }
    FOR_EACH(title) REQUIRE(row->term < p->term_count);
    FOR_EACH(tag) REQUIRE(row->string < p->string_count);
    FOR_EACH(set) REQUIRE(row->string == NONE || row->string < p->string_count);
    FOR_EACH(class) REQUIRE(fits(row->start, (uint64_t)row->ranges * 2, p->code_count));
    FOR_EACH(state) {
        const uint32_t limits[] = {1, p->class_count, p->state_count, ASSERT_LIMIT};
        REQUIRE(row->kind < STATE_LIMIT && row->argument < limits[row->kind]);
        REQUIRE(row->next < p->state_count && (row->guard == NONE || row->guard < p->class_count));
    }
    FOR_EACH(matcher) REQUIRE(!row->is_pattern || (row->entry < p->state_count && row->checksum < CHECKSUM_LIMIT));
    FOR_EACH(signal) {
        if (row->is_pattern) {
            REQUIRE(row->first < p->matcher_count && p->matcher[row->first].is_pattern && !row->word);
            continue;
        }
        REQUIRE(fits(row->first, row->count, p->term_count));
        REQUIRE(row->count || !row->word);
        for (uint32_t i = row->first; i < row->first + row->count; i++) REQUIRE(row->word <= p->term[i].anchor_end);
        for (uint32_t i = row->first; i < row->first + row->count; i++)
            REQUIRE(p->term[i].owner < p->matcher_count && !p->matcher[p->term[i].owner].is_pattern);
    }
    return true;
}

static bool verify_language(const program *p) {
    uint64_t steps = (uint64_t)p->id_step_count * 4;
    REQUIRE(p->option_count == 1);
    REQUIRE(p->listed_word_count < WORD_SLOTS && steps >= 2 * 128 && steps % 128 == 0);
    FOR_EACH(listed_word) REQUIRE(row->string < p->string_count && row->list < LIST_LIMIT);
    for (uint64_t i = 0; i < steps; i++) REQUIRE((((const uint8_t *)p->id_step)[i] & ~ID_COMPLETE) < steps / 128);
    return true;
}

/* Operands come before their node, so there is no cycle; depth and cost bound the recursion. */
static bool verify_nodes(const program *p, uint32_t *depth, uint32_t *cost) {
    for (uint32_t i = 0; i < p->node_count; i++) {
        const node_row *node = &p->node[i];
        const uint32_t given[] = {node->a, node->b, node->c};
        REQUIRE(node->op < OP_LIMIT);
        depth[i] = cost[i] = 1;
        for (uint32_t k = 0; OPERANDS[node->op][k]; k++) {
            char kind = OPERANDS[node->op][k];
            uint32_t operand = given[k];
            if (kind == 'S' || kind == 'V') {
                REQUIRE(operand < i && (kind == 'S' ? is_spans : is_value)(p, operand));
                depth[i] = MAX(depth[i], depth[operand] + 1);
                if (kind == 'V') cost[i] += cost[operand];
            }
            REQUIRE(kind != 'M' || operand < p->matcher_count);
            REQUIRE(kind != 'G' || operand < p->set_count);
            REQUIRE(kind != 'U' || operand < UNIT_LIMIT);
            REQUIRE(kind != 'T' || operand < p->string_count);
            REQUIRE(kind != 'C' || fits(given[k - 1], operand, p->string_count));
        }
        REQUIRE(depth[i] <= MAX_DEPTH && cost[i] <= MAX_COST);
        REQUIRE(node->op != OP_TRAILING || p->matcher[node->a].is_pattern);
        REQUIRE(node->op != OP_HAS_ALL || !p->matcher[node->c].is_pattern);
        REQUIRE(node->op != OP_SHARE || (node->a <= node->b && node->b <= node->c && node->c));
        REQUIRE(node->op != OP_RANK || node->b < MAX_TAG);
    }
    return true;
}

static bool verify_rules(const program *p) {
    FOR_EACH(part) {
        REQUIRE(row->kind < PART_LIMIT);
        REQUIRE(row->kind != PART_TEXT || row->argument < p->string_count);
        REQUIRE(row->kind != PART_NUMBER || is_value(p, row->argument));
        if (row->kind != PART_MISSING) continue;
        REQUIRE(row->argument < p->node_count);
        uint32_t op = p->node[row->argument].op;
        REQUIRE(op == OP_HAS_ALL || op == OP_HAS_KEYS || op == OP_FITS);
    }
    FOR_EACH(check) {
        REQUIRE(is_spans(p, row->units) && row->test < p->node_count);
        REQUIRE(row->filter == NONE || is_value(p, row->filter));
        REQUIRE(fits(row->parts, row->part_count, p->part_count));
        REQUIRE(row->path == NONE || row->path < p->string_count);
    }
    FOR_EACH(quieter) REQUIRE(row->rule < p->rule_count);
    FOR_EACH(rule) {
        REQUIRE(fits(row->checks, row->check_count, p->check_count));
        REQUIRE(fits(row->quieters, row->quieter_count, p->quieter_count));
    }
    return true;
}

bool load_program(program *p, const char *data, size_t size) {
    REQUIRE(size && size % 4 == 0 && size < NONE && (p->words = malloc(size)));
    memcpy(p->words, data, size);
    REQUIRE(find_tables(p, size / 4) && verify_matchers(p) && verify_language(p));
    uint32_t *notes = calloc((size_t)p->node_count * 2 + 1, sizeof *notes);
    bool sound = notes && verify_nodes(p, notes, notes + p->node_count);
    free(notes);
    return sound && verify_rules(p);
}
