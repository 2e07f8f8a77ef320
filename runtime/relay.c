/* Hyperscan's binding reports matches only to a Python callable. This is the cheapest one: it
 * appends to a workspace's match list, whose address it gets as the scan's context. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernel/kernel.h"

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

static PyMethodDef methods[] = {
    {"on_match", (PyCFunction)(void (*)(void))on_match, METH_FASTCALL, "Note one match."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_relay", .m_methods = methods};

PyMODINIT_FUNC PyInit__relay(void) { return PyModule_Create(&module); }
