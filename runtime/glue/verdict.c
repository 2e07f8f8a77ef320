/* The parts of a result that every caller reads, straight from the kernel's report. */
#include "glue.h"

PyObject *new_verdict(PyTypeObject *type, PyObject *grading, PyObject *text, PyObject *report) {
    verdict *self = (verdict *)type->tp_alloc(type, 0);
    if (self) self->grading = Py_NewRef(grading), self->text = Py_NewRef(text), self->report = Py_NewRef(report);
    return (PyObject *)self;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *grading, *text, *report;
    return PyArg_ParseTuple(arguments, "OOS", &grading, &text, &report) ? new_verdict(type, grading, text, report) : NULL;
}

static void dealloc(verdict *self) {
    Py_XDECREF(self->grading);
    Py_XDECREF(self->text);
    Py_XDECREF(self->report);
    Py_XDECREF(self->findings);
    Py_TYPE(self)->tp_free(self);
}

/* A section is a run of lines, each ended by a zero byte, and then a byte 1 or the report's end. */
static bool is_line(const verdict *self, const char *at) { return at < PyBytes_AS_STRING(self->report) + PyBytes_GET_SIZE(self->report) && *at != 1; }

static PyObject *lines(verdict *self, void *section) {
    const char *at = PyBytes_AS_STRING(self->report);
    for (uintptr_t skipped = 0; skipped < (uintptr_t)section; skipped++, at++)
        while (is_line(self, at)) at += strlen(at) + 1;
    PyObject *list = PyList_New(0);
    for (size_t size; list && is_line(self, at); at += size + 1) {
        PyObject *line = PyUnicode_DecodeUTF8(at, (Py_ssize_t)(size = strlen(at)), "replace");
        if (!line || PyList_Append(list, line)) Py_CLEAR(list);
        Py_XDECREF(line);
    }
    return list;
}

static PyObject *is_valid(verdict *self, void *Py_UNUSED(closure)) { return PyBool_FromLong(!is_line(self, PyBytes_AS_STRING(self->report))); }

static PyGetSetDef properties[] = {
    {"valid", (getter)is_valid, NULL, "Whether there is no error.", NULL},
    {"errors", (getter)lines, NULL, "The errors, each as `CODE: message`.", (void *)0},
    {"warnings", (getter)lines, NULL, "The warnings, each as `CODE: message`.", (void *)1},
    {"_paths", (getter)lines, NULL, NULL, (void *)2},
    {NULL},
};

static PyMemberDef members[] = {
    {"_grading", T_OBJECT_EX, offsetof(verdict, grading), READONLY, NULL},
    {"_text", T_OBJECT_EX, offsetof(verdict, text), READONLY, NULL},
    {"_report", T_OBJECT_EX, offsetof(verdict, report), READONLY, NULL},
    {"_findings", T_OBJECT, offsetof(verdict, findings), 0, NULL},
    {NULL},
};

PyTypeObject verdict_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "stipule.runtime.kernel._glue.Verdict",
    .tp_basicsize = sizeof(verdict),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = create, .tp_dealloc = (destructor)dealloc,
    .tp_getset = properties, .tp_members = members,
};
