/* The places where speed needs Python's C API, kept apart so that the kernel has none. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernel.h"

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

/* The bytes of an ASCII string without a copy, valid while the string lives; else None. */
static PyObject *borrow_ascii(PyObject *module, PyObject *text) {
    (void)module;
    if (!PyUnicode_CheckExact(text) || !PyUnicode_IS_COMPACT_ASCII(text)) Py_RETURN_NONE;
    return PyMemoryView_FromMemory(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text), PyBUF_READ);
}

static PyMethodDef methods[] = {
    {"borrow_ascii", borrow_ascii, METH_O, "View an ASCII string's bytes, or return None."},
    {"on_match", (PyCFunction)(void (*)(void))on_match, METH_FASTCALL, "Note one match."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_glue", .m_methods = methods};

PyMODINIT_FUNC PyInit__glue(void) { return PyModule_Create(&module); }
