/* The module `_glue`. Its stub, `_glue.pyi`, documents it. */
#include "glue.h"

/* `in` takes 0.9 µs on a block of a kilobyte, which is a tenth of its check. */
static PyObject *has_null(PyObject *Py_UNUSED(module), PyObject *json) {
    const char *bytes = PyBytes_AsString(json);
    return bytes ? PyBool_FromLong(strstr(bytes, "null") != NULL) : NULL;
}

static PyMethodDef functions[] = {
    {"check_plainly", METHOD(check_plainly), METH_FASTCALL, NULL},
    {"has_null", has_null, METH_O, NULL},
    {"spell_findings", spell_findings, METH_VARARGS, NULL},
    {NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_glue", .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC PyInit__glue(void) {
    PyObject *module = prepare_scanners() || prepare_encoding() ? NULL : PyModule_Create(&definition);
    if (module && (PyModule_AddType(module, &scanner_type) || PyModule_AddType(module, &verdict_type) || PyModule_AddType(module, &arrivals_type))) Py_CLEAR(module);
    return module;
}
