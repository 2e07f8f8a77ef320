/* The places where speed needs Python's C API, kept apart so that the kernel has none. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernel.h"

#define DEEPEST_DUMP 32
#define LARGEST_DUMP 16384

/* Hyperscan's binding reports matches only to a Python callable. This is the cheapest one: it
 * appends to a workspace's match list, whose address it gets as the scan's context. */
static PyObject *on_match(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (count != 5) return PyErr_Format(PyExc_TypeError, "expected the five arguments of a match");
    stipule_matches *matches = PyLong_AsVoidPtr(arguments[4]);
    if (!matches) return PyErr_Format(PyExc_TypeError, "expected the address of a match list");
    if (matches->count == matches->capacity) {
        size_t capacity = matches->capacity * 2 + 64;
        stipule_match *grown = realloc(matches->at, capacity * sizeof *grown);
        if (!grown) return PyErr_NoMemory();
        matches->at = grown;
        matches->capacity = capacity;
    }
    matches->at[matches->count++] =
        (stipule_match){(uint32_t)PyLong_AsLong(arguments[0]), (uint32_t)PyLong_AsLong(arguments[2])};
    Py_RETURN_NONE;
}

typedef struct { char *at, *end; } output;

static int put(output *out, const char *text, Py_ssize_t size) {
    if (out->end - out->at < size) return 0;
    memcpy(out->at, text, (size_t)size);
    out->at += size;
    return 1;
}

static int put_string(output *out, PyObject *string) {
    Py_ssize_t size;
    const char *text = PyUnicode_CheckExact(string) ? PyUnicode_AsUTF8AndSize(string, &size) : NULL;
    unsigned char special = 0;
    if (!text) return 0;
    for (Py_ssize_t i = 0; i < size; i++)
        special |= ((unsigned char)text[i] < ' ') | (text[i] == '"') | (text[i] == '\\');
    return !special && put(out, "\"", 1) && put(out, text, size) && put(out, "\"", 1);
}

static int put_value(output *out, PyObject *value, int depth) {
    if (value == Py_None) return put(out, "null", 4);
    if (PyBool_Check(value)) return value == Py_True ? put(out, "true", 4) : put(out, "false", 5);
    if (PyLong_CheckExact(value)) {
        long number = PyLong_AsLong(value);
        char digits[24], *first = digits + sizeof digits;
        if (number < 0) return 0;
        do *--first = (char)('0' + number % 10);
        while (number /= 10);
        return put(out, first, digits + sizeof digits - first);
    }
    int is_list = PyList_CheckExact(value);
    if (!is_list && !PyDict_CheckExact(value)) return put_string(out, value);
    if (depth == DEEPEST_DUMP || !put(out, is_list ? "[" : "{", 1)) return 0;
    PyObject *key, *item;
    for (Py_ssize_t at = 0, n = 0; is_list ? n < PyList_GET_SIZE(value) : PyDict_Next(value, &at, &key, &item); n++) {
        if (n && !put(out, ", ", 2)) return 0;
        if (!is_list && !(put_string(out, key) && put(out, ": ", 2))) return 0;
        if (!put_value(out, is_list ? PyList_GET_ITEM(value, n) : item, depth + 1)) return 0;
    }
    return put(out, is_list ? "]" : "}", 1);
}

/* What json.dumps writes, for small plain data that needs no escapes; None for anything else. */
static PyObject *dump_json(PyObject *module, PyObject *value) {
    (void)module;
    char buffer[LARGEST_DUMP];
    output out = {buffer, buffer + sizeof buffer};
    if (put_value(&out, value, 0)) return PyBytes_FromStringAndSize(buffer, out.at - buffer);
    PyErr_Clear();
    Py_RETURN_NONE;
}

/* The bytes of an ASCII string without a copy, valid while the string lives; else None. */
static PyObject *borrow_ascii(PyObject *module, PyObject *text) {
    (void)module;
    if (!PyUnicode_CheckExact(text) || !PyUnicode_IS_COMPACT_ASCII(text)) Py_RETURN_NONE;
    return PyMemoryView_FromMemory(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), PyBUF_READ);
}

static PyMethodDef methods[] = {
    {"borrow_ascii", borrow_ascii, METH_O, "View an ASCII string's bytes, or return None."},
    {"dump_json", dump_json, METH_O, "Write plain data as JSON, or return None."},
    {"on_match", (PyCFunction)(void (*)(void))on_match, METH_FASTCALL, "Note one match."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_glue", .m_methods = methods};

PyMODINIT_FUNC PyInit__glue(void) { return PyModule_Create(&module); }
