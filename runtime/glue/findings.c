/* Write a report's findings as JSON Lines, just as the audit's Python does.
 *
 * With an object for each finding, that took an eighth of an audit. */
#include "glue.h"

#define MOST_BESIDE_A_MESSAGE 128

static char *put(char *to, const char *from, size_t size) { return (char *)memcpy(to, from, size) + size; }
#define PUT(to, literal) put(to, literal, sizeof literal - 1)

static char *put_number(char *to, uint32_t number) {
    char digits[10], *first = digits + sizeof digits;
    do *--first = (char)('0' + number % 10);
    while (number /= 10);
    return put(to, first, (size_t)(digits + sizeof digits - first));
}

/* Write `CODE: message`, and move `line` on to the next. NULL unless it is printable ASCII. */
static char *put_remark(char *to, const char **line, uint32_t level) {
    const char *at = strchr(*line, ':');
    if (!at || at[1] != ' ') return NULL;
    to = put(PUT(to, ", \"code\": \""), *line, (size_t)(at - *line));
    to = level == LEVEL_ERROR ? PUT(to, "\", \"severity\": \"error") : PUT(to, "\", \"severity\": \"warning");
    for (to = PUT(to, "\", \"message\": \""), at += 2; *at; *to++ = *at++) {
        if ((uint8_t)*at < ' ' || (uint8_t)*at > '~') return NULL;
        if (*at == '"' || *at == '\\') *to++ = '\\';
    }
    return *line = at + 1, to;
}

static const char *next_section(const char *at, const char *end) { return at && (at = memchr(at, 1, (size_t)(end - at))) ? at + 1 : NULL; }

PyObject *spell_findings(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *errors, *head;
    Py_ssize_t size, head_size;
    if (!PyArg_ParseTuple(arguments, "y#s#", &errors, &size, &head, &head_size)) return NULL;
    const char *end = errors + size, *warnings = next_section(errors, end), *records = next_section(next_section(warnings, end), end);
    if (!records) Py_RETURN_NONE;
    uint32_t record[4]; /* level, rule, start, end */
    size_t count = (size_t)(end - records) / sizeof record, kind_count = 0;
    uint32_t *kinds = PyMem_Malloc(count * (2 * sizeof *kinds + (size_t)head_size + MOST_BESIDE_A_MESSAGE) + 2 * (size_t)size);
    if (!kinds) return PyErr_NoMemory();
    char *start = (char *)(kinds + 2 * count), *to = start;
    for (; to && count--; records += sizeof record) {
        memcpy(record, records, sizeof record);
        if (record[0] > LEVEL_ERROR) continue;
        if (!kind_count || kinds[kind_count - 1] != record[1]) kinds[kind_count++] = record[0], kinds[kind_count++] = record[1];
        to = put_remark(put(to, head, (size_t)head_size), record[0] == LEVEL_ERROR ? &errors : &warnings, record[0]);
        if (to) to = PUT(put_number(PUT(put_number(PUT(to, "\", \"start\": "), record[2]), ", \"end\": "), record[3]), "}\n");
    }
    PyObject *spelled = to ? Py_BuildValue("y#y#", start, (Py_ssize_t)(to - start), kinds, (Py_ssize_t)(kind_count * sizeof *kinds)) : Py_NewRef(Py_None);
    PyMem_Free(kinds);
    return spelled;
}
