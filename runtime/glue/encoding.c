/* Put a text and its blocks into the bytes that the kernel reads, just as `encoding.py` does.
 *
 * Python's own UTF-8 encoder and msgspec's formatter go byte by byte. With the frames around them,
 * they were a third of the check of a reply with a block. */
#include "glue.h"

#define STRIDE 16
#define MOST_BLOCKS 8
#define USUAL_BLOCK 4000 /* bytes; msgspec would grow to it in a dozen steps */

typedef uint8_t sixteen __attribute__((vector_size(STRIDE)));

static PyObject *encode_into;

int prepare_encoding(void) {
    PyObject *module = PyImport_ImportModule("msgspec.json");
    PyObject *encoder = module ? PyObject_CallMethod(module, "Encoder", NULL) : NULL;
    encode_into = encoder ? PyObject_GetAttrString(encoder, "encode_into") : NULL;
    Py_XDECREF(module);
    Py_XDECREF(encoder);
    return encode_into ? 0 : -1;
}

/* A lone surrogate passes as one odd character. */
static inline char *put_character(char *to, Py_UCS4 code) {
    static const uint8_t LEADS[] = {0, 0xC0, 0xE0, 0xF0};
    if (code < 0x80) return *to = (char)code, to + 1;
    int more = 1 + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(LEADS[more] | code >> 6 * more);
    while (more--) *to++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return to;
}

/* The compiler turns the loop over a stride into a few vector instructions. */
#define DEFINE_PUT(name, unit) \
    static char *name(char *restrict to, const unit *restrict from, const unit *end) { \
        while (from < end) { \
            unit all = end - from < STRIDE ? 0x80 : 0; \
            if (!all) for (int i = 0; i < STRIDE; i++) all |= from[i], to[i] = (char)from[i]; \
            if (all < 0x80) to += STRIDE, from += STRIDE; \
            else do to = put_character(to, *from); while (*from++ < 0x80 && from < end); \
        } \
        return to; \
    }
DEFINE_PUT(put_ucs1, Py_UCS1)
DEFINE_PUT(put_ucs2, Py_UCS2)
DEFINE_PUT(put_ucs4, Py_UCS4)

static Py_ssize_t most_bytes(PyObject *text) { return PyUnicode_GET_LENGTH(text) * Py_MIN(PyUnicode_KIND(text) + 1, 4); }

static char *put_text(char *to, PyObject *text) {
    void *start = PyUnicode_DATA(text), *end = (char *)start + PyUnicode_GET_LENGTH(text) * PyUnicode_KIND(text);
    int kind = PyUnicode_KIND(text);
    return kind == 1 ? put_ucs1(to, start, end) : kind == 2 ? put_ucs2(to, start, end) : put_ucs4(to, start, end);
}

static PyObject *cut_at(PyObject *bytes, const char *end) { return _PyBytes_Resize(&bytes, end - PyBytes_AS_STRING(bytes)) ? NULL : bytes; }

PyObject *utf8_of(PyObject *text) {
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, most_bytes(text));
    return bytes ? cut_at(bytes, put_text(PyBytes_AS_STRING(bytes), text)) : NULL;
}

/* How many bytes come before the first quote or backslash, up to a stride. */
static inline int plain_bytes(sixteen bytes) {
    sixteen special = (sixteen)((bytes == '"') | (bytes == '\\'));
    uint64_t halves[2];
    memcpy(halves, &special, STRIDE);
    return halves[0] ? __builtin_ctzll(halves[0]) / 8 : halves[1] ? 8 + __builtin_ctzll(halves[1]) / 8 : STRIDE;
}

/* Copy compact JSON with the spaces of `json.dumps`. NULL if it has a null, which may have been a NaN. */
static char *put_spaced(char *to, PyObject *json) {
    const char *from = PyByteArray_AS_STRING(json), *end = from + PyByteArray_GET_SIZE(json);
    for (bool in_string = false; from < end;) {
        for (int plain = STRIDE; in_string && plain == STRIDE && end - from > STRIDE; from += plain, to += plain) {
            sixteen bytes;
            memcpy(&bytes, from, STRIDE), memcpy(to, &bytes, STRIDE);
            plain = plain_bytes(bytes);
        }
        char c = *to++ = *from++;
        if (c == '"') in_string = !in_string;
        else if (c == '\\' && from < end) *to++ = *from++;
        else if (!in_string && c == 'n') return NULL;
        else if (!in_string && (c == ',' || c == ':')) *to++ = ' ';
    }
    return to;
}

static PyObject *compact_json(PyObject *content) {
    PyObject *arguments[] = {content, PyByteArray_FromStringAndSize(NULL, USUAL_BLOCK)};
    PyObject *done = arguments[1] ? PyObject_Vectorcall(encode_into, arguments, 2, NULL) : NULL;
    if (!done) Py_CLEAR(arguments[1]);
    Py_XDECREF(done);
    return arguments[1];
}

typedef struct { Py_ssize_t tag, start, end; PyObject *content; } block;

/* Find each block's tag, and its content as raw text or compact JSON. False if any is unusual. */
static bool list_blocks(PyObject *blocks, PyObject *tags, block *list, int *count) {
    PyObject *tag, *content;
    for (Py_ssize_t at = 0; PyDict_Next(blocks, &at, &tag, &content);) {
        Py_ssize_t index = PyUnicode_CheckExact(tag) && *count < MOST_BLOCKS ? PySequence_Index(tags, tag) : -1;
        if (index < 0 || content == Py_None) return false;
        Py_INCREF(content);
        if (!PyUnicode_Check(content)) Py_SETREF(content, compact_json(content));
        if (!content) return false;
        list[(*count)++] = (block){index, 0, 0, content};
    }
    return true;
}

static PyObject *joined(PyObject *text, block *list, int count) {
    Py_ssize_t most = most_bytes(text);
    for (block *b = list; b < list + count; b++) most += 2 + (PyUnicode_Check(b->content) ? most_bytes(b->content) : 2 * PyByteArray_GET_SIZE(b->content));
    PyObject *bytes = most <= MAX_TEXT_BYTES ? PyBytes_FromStringAndSize(NULL, most) : NULL;
    if (!bytes) return NULL;
    char *start = PyBytes_AS_STRING(bytes), *to = put_text(start, text);
    for (block *b = list; b < list + count; b++) {
        *to++ = '\n', b->start = to - start;
        if (!(to = PyUnicode_Check(b->content) ? put_text(to, b->content) : put_spaced(to, b->content))) return Py_DECREF(bytes), NULL;
        b->end = to - start, *to++ = '\n';
    }
    return cut_at(bytes, to);
}

PyObject *with_blocks(stipule_workspace *workspace, PyObject *text, PyObject *blocks, PyObject *tags) {
    block list[MOST_BLOCKS];
    int count = 0;
    PyObject *bytes = PyDict_CheckExact(blocks) && list_blocks(blocks, tags, list, &count) ? joined(text, list, count) : NULL;
    for (block *b = list; b < list + count; b++) Py_DECREF(b->content);
    if (!bytes && PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
    if (!bytes) return PyErr_Clear(), Py_NewRef(Py_None);
    for (block *b = list; b < list + count; b++) {
        int code = workspace->calls->attach(workspace, (uint32_t)b->tag, (size_t)b->start, (size_t)b->end);
        if (code) return Py_DECREF(bytes), kernel_error(code);
    }
    return bytes;
}
