/* Take a reply through the kernel and Hyperscan in one call. */
#include "glue.h"

static PyObject *on_match_function, *zero;

/* Hyperscan's binding reports only to a Python callable. This is the cheapest one: it appends to
 * the list whose address it gets as the scan's context. */
static PyObject *on_match(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t Py_UNUSED(count)) {
    stipule_matches *reports = PyLong_AsVoidPtr(arguments[4]);
    if (reports->count == reports->limit) return Py_NewRef(Py_True);
    if (reports->count == reports->capacity) {
        size_t capacity = reports->capacity * 2 + 64;
        stipule_match *grown = realloc(reports->at, capacity * sizeof *grown);
        if (!grown) return PyErr_NoMemory();
        reports->at = grown, reports->capacity = capacity;
    }
    reports->at[reports->count++] = (stipule_match){(uint32_t)PyLong_AsLong(arguments[0]), (uint32_t)PyLong_AsLong(arguments[2])};
    Py_RETURN_NONE;
}

int prepare_scanners(void) {
    static PyMethodDef definition = {"on_match", METHOD(on_match), METH_FASTCALL, NULL};
    return (on_match_function = PyCFunction_New(&definition, NULL)) && (zero = PyLong_FromLong(0)) ? 0 : -1;
}

static int scan_for_kernel(void *owner, int is_second, const char *text, uint32_t size, stipule_matches *reports) {
    scanner *self = owner;
    if (!self->scans[is_second]) return 0;
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *view = PyMemoryView_FromMemory((char *)text, size, PyBUF_READ), *address = PyLong_FromVoidPtr(reports);
    PyObject *arguments[] = {view, on_match_function, zero, address, self->scratches[is_second]};
    PyObject *done = view && address ? PyObject_Vectorcall(self->scans[is_second], arguments, 5, NULL) : NULL;
    /* The binding raises where a scan is halted. */
    bool failed = !done && reports->count != reports->limit;
    if (!done && !failed) PyErr_Clear();
    Py_XDECREF(view);
    Py_XDECREF(address);
    Py_XDECREF(done);
    PyGILState_Release(lock);
    return failed ? STIPULE_SCAN_FAILED : 0;
}

static int init(scanner *self, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *idle, *pairs[2][2];
    unsigned long long address;
    int looks_anywhere;
    if (!PyArg_ParseTuple(arguments, "KO!p(OO)(OO)", &address, &PyList_Type, &idle, &looks_anywhere, &pairs[0][0], &pairs[0][1], &pairs[1][0], &pairs[1][1])) return -1;
    for (int i = 0; i < 2; i++) {
        Py_XSETREF(self->scans[i], pairs[i][0] == Py_None ? NULL : Py_NewRef(pairs[i][0]));
        Py_XSETREF(self->scratches[i], Py_NewRef(pairs[i][1]));
    }
    Py_XSETREF(self->idle, Py_NewRef(idle));
    self->workspace = (stipule_workspace *)(uintptr_t)address;
    self->workspace->scan = scan_for_kernel, self->workspace->scanner = self;
    self->how = looks_anywhere ? STIPULE_ANYWHERE : 0;
    return 0;
}

#define EACH_REFERENCE(X) X(self->scans[0]); X(self->scans[1]); X(self->scratches[0]); X(self->scratches[1]); X(self->idle); X(self->text); X(self->data)

static int traverse(scanner *self, visitproc visit, void *arg) {
    EACH_REFERENCE(Py_VISIT);
    return 0;
}

static int clear(scanner *self) {
    EACH_REFERENCE(Py_CLEAR);
    return 0;
}

static void dealloc(scanner *self) {
    PyObject_GC_UnTrack(self);
    clear(self);
    Py_TYPE(self)->tp_free(self);
}

scanner *borrow_scanner(PyObject *idle) {
    Py_ssize_t count = PyList_GET_SIZE(idle);
    if (!count) return NULL;
    Py_SET_SIZE(idle, count - 1); /* which hands the list's reference over, and keeps its room */
    return (scanner *)PyList_GET_ITEM(idle, count - 1);
}

int return_scanner(scanner *self) {
    int failed = PyList_Append(self->idle, (PyObject *)self);
    Py_DECREF(self);
    return failed;
}

PyObject *kernel_error(int64_t code) {
    if (code == STIPULE_SCAN_FAILED && !PyErr_ExceptionMatches(PyExc_MemoryError)) return NULL;
    PyErr_Clear();
    PyObject *errors = PyImport_ImportModule("stipule.runtime.errors");
    PyObject *error = errors ? PyObject_CallMethod(errors, code == STIPULE_TOO_LONG ? "too_long" : "out_of_memory", NULL) : NULL;
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(errors);
    Py_XDECREF(error);
    return NULL;
}

#define IN_KERNEL(self, statement) \
    do { \
        PyThreadState *saved = (self)->size >= LARGE_TEXT ? PyEval_SaveThread() : NULL; \
        statement; \
        if (saved) PyEval_RestoreThread(saved); \
    } while (0)

int read_data(scanner *self, PyObject *text, PyObject *data, int how) {
    const char *bytes;
    uint32_t quiet = 0;
    bool is_wide = PyUnicode_Check(data) && !PyUnicode_IS_ASCII(data);
    if (!(data = is_wide ? utf8_of(data) : Py_NewRef(data))) return -1;
    Py_XSETREF(self->text, Py_NewRef(text));
    Py_XSETREF(self->data, data);
    if (PyUnicode_Check(data)) bytes = PyUnicode_DATA(data), self->size = PyUnicode_GET_LENGTH(data);
    else if (PyObject_TypeCheck(data, &arrivals_type)) bytes = ((arrivals *)data)->bytes, self->size = ((arrivals *)data)->size, quiet = ((arrivals *)data)->watch.quiet;
    else if (PyBytes_AsStringAndSize(data, (char **)&bytes, &self->size)) return -1;
    int code;
    IN_KERNEL(self, code = self->workspace->calls->read(self->workspace, bytes, (size_t)self->size, self->how | how, quiet));
    return code ? (kernel_error(code), -1) : 0;
}

static bool has_arguments(Py_ssize_t count, Py_ssize_t least, Py_ssize_t most) {
    return (least <= count && count <= most) || PyErr_Format(PyExc_TypeError, "expected %zd to %zd arguments", least, most);
}

static PyObject *take(scanner *self, PyObject *const *arguments, Py_ssize_t count) {
    if (!has_arguments(count, 3, 3) || read_data(self, arguments[0], arguments[1], arguments[2] == Py_True ? STIPULE_ARRIVING : 0)) return NULL;
    Py_RETURN_NONE;
}

static PyObject *join(scanner *self, PyObject *const *arguments, Py_ssize_t count) {
    if (!has_arguments(count, 3, 3)) return NULL;
    return PyUnicode_Check(arguments[0]) ? with_blocks(self->workspace, arguments[0], arguments[1], arguments[2]) : Py_NewRef(Py_None);
}

static PyObject *judged(scanner *self, PyObject *levels, int edits) {
    const char *each = PyBytes_AsString(levels);
    int64_t size;
    if (!each) return NULL;
    IN_KERNEL(self, size = self->workspace->calls->judge(self->workspace, each, MAX_FINDINGS, edits));
    return size < 0 ? kernel_error(size) : PyBytes_FromStringAndSize(self->workspace->output, size);
}

static PyObject *report(scanner *self, PyObject *const *arguments, Py_ssize_t count) {
    return has_arguments(count, 1, 2) ? judged(self, arguments[0], count > 1 && arguments[1] == Py_True) : NULL;
}

int settle_data(scanner *self, PyObject *levels, stipule_settled *settled) {
    const char *each = PyBytes_AsString(levels);
    if (!each) return -1;
    stipule_watch *watch = self->data && PyObject_TypeCheck(self->data, &arrivals_type) ? &((arrivals *)self->data)->watch : NULL;
    IN_KERNEL(self, *settled = self->workspace->calls->settle(self->workspace, each, watch ? watch->held : 0));
    if (settled->safe < 0) return kernel_error(settled->safe), -1;
    if (watch) *watch = settled->watch;
    return 0;
}

static PyObject *settle(scanner *self, PyObject *levels) {
    stipule_settled settled;
    return settle_data(self, levels, &settled) ? NULL : Py_BuildValue("iO", settled.safe, settled.blocked ? Py_True : Py_False);
}

static PyObject *spans_of(scanner *self, PyObject *const *arguments, Py_ssize_t count) {
    if (!has_arguments(count, 3, 3)) return NULL;
    PyTypeObject *type = (PyTypeObject *)arguments[0];
    long index = PyLong_AsLong(arguments[1]), what = PyLong_AsLong(arguments[2]);
    int64_t size;
    if (PyErr_Occurred()) return NULL;
    IN_KERNEL(self, size = self->workspace->calls->select(self->workspace, (uint32_t)index, (int)what));
    PyObject *list = size < 0 ? kernel_error(size) : PyList_New(size / 12);
    const uint32_t *word = (const uint32_t *)self->workspace->output;
    for (Py_ssize_t i = 0; list && i < size / 12; i++) {
        PyObject *span = type->tp_alloc(type, 3);
        PyList_SET_ITEM(list, i, span);
        for (int field = 0; span && field < 3; field++) PyTuple_SET_ITEM(span, field, PyLong_FromLong(*word++));
        if (PyErr_Occurred()) Py_CLEAR(list);
        else PyObject_GC_UnTrack(span); /* it holds only numbers */
    }
    return list;
}

static PyObject *enter(scanner *self, PyObject *Py_UNUSED(nothing)) { return Py_NewRef(self); }

static PyObject *leave(scanner *self, PyObject *const *arguments, Py_ssize_t count) {
    if (count && arguments[0] == Py_None && PyList_Append(self->idle, (PyObject *)self)) return NULL;
    Py_RETURN_NONE;
}

PyObject *check_plainly(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    if (!has_arguments(count, 7, 7)) return NULL;
    PyObject *idle = arguments[0], *type = arguments[1], *grading = arguments[2], *levels = arguments[3];
    PyObject *tags = arguments[4], *text = arguments[5], *blocks = arguments[6];
    scanner *self = PyUnicode_Check(text) && PyUnicode_GET_LENGTH(text) < LARGE_TEXT ? borrow_scanner(idle) : NULL;
    if (!self) Py_RETURN_NONE;
    PyObject *data = blocks == Py_None ? Py_NewRef(text) : with_blocks(self->workspace, text, blocks, tags);
    PyObject *result = data == Py_None ? Py_NewRef(data) : !data || read_data(self, text, data, 0) ? NULL : judged(self, levels, 0);
    Py_XDECREF(data);
    if (!result) Py_DECREF(self);
    else if (return_scanner(self)) Py_CLEAR(result);
    if (result && result != Py_None) Py_SETREF(result, new_verdict((PyTypeObject *)type, grading, text, result));
    return result;
}

static PyMethodDef methods[] = {
    {"take", METHOD(take), METH_FASTCALL, NULL},
    {"with_blocks", METHOD(join), METH_FASTCALL, NULL},
    {"report", METHOD(report), METH_FASTCALL, NULL},
    {"settle", METHOD(settle), METH_O, NULL},
    {"spans_of", METHOD(spans_of), METH_FASTCALL, NULL},
    {"__enter__", METHOD(enter), METH_NOARGS, NULL},
    {"__exit__", METHOD(leave), METH_FASTCALL, NULL},
    {NULL},
};

static PyMemberDef members[] = {
    {"text", T_OBJECT_EX, offsetof(scanner, text), READONLY, NULL},
    {"data", T_OBJECT_EX, offsetof(scanner, data), READONLY, NULL},
    {NULL},
};

PyTypeObject scanner_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "stipule.runtime.kernel._glue.Scanner",
    .tp_basicsize = sizeof(scanner),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = PyType_GenericNew, .tp_init = (initproc)init, .tp_dealloc = (destructor)dealloc,
    .tp_traverse = (traverseproc)traverse, .tp_clear = (inquiry)clear,
    .tp_methods = methods, .tp_members = members,
};
