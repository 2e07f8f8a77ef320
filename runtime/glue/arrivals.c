/* Collect a stream's chunks, and look at the reply whenever that could release more of it. */
#include "glue.h"

/* A look reads the whole reply so far. Each character earns this many to be read, which keeps the
 * total linear: on a text that calls for a look at every word, they just grow rarer. */
#define READS_PER_CHARACTER 512
#define LONG_REPLY (1 << 14)
#define READS_IN_A_LONG_REPLY 32

static int init(arrivals *self, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *idle, *levels;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyList_Type, &idle, &levels)) return -1;
    Py_XSETREF(self->levels, PyBytes_Check(levels) ? Py_NewRef(levels) : NULL);
    Py_XSETREF(self->idle, Py_NewRef(idle));
    self->room = MAX_TEXT_BYTES;
    return 0;
}

static int traverse(arrivals *self, visitproc visit, void *arg) {
    Py_VISIT(self->idle);
    return 0;
}

static void dealloc(arrivals *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->idle);
    Py_XDECREF(self->levels);
    free(self->bytes);
    Py_TYPE(self)->tp_free(self);
}

static int store(arrivals *self, const char *bytes, Py_ssize_t size) {
    if (self->size + size >= self->capacity) {
        Py_ssize_t capacity = (self->size + size) * 2 + 1024;
        char *grown = realloc(self->bytes, (size_t)capacity);
        if (!grown) return PyErr_NoMemory(), -1;
        self->bytes = grown, self->capacity = capacity;
    }
    for (Py_ssize_t i = 0; i < size; i++) {
        uint8_t c = (uint8_t)(self->bytes[self->size + i] = bytes[i]);
        self->may_settle |= c <= ' ' || c >= 0x80; /* nothing is final before its word ends */
    }
    self->size += size;
    return 0;
}

/* Look at a reply that needs no context, and release what is safe. Gives None once it has a block. */
static PyObject *look_plainly(arrivals *self, scanner *borrowed) {
    stipule_settled settled;
    if (read_data(borrowed, Py_None, (PyObject *)self, STIPULE_ARRIVING) || settle_data(borrowed, self->levels, &settled)) return NULL;
    if (settled.has_blocks) {
        Py_CLEAR(self->levels);
        Py_RETURN_NONE;
    }
    if ((self->is_blocked = (char)settled.blocked) || settled.safe <= self->released) return PyUnicode_New(0, 0);
    /* Count what is given, which may stop short of `safe` at an invisible character. */
    Py_ssize_t size = Py_MAX(settled.watch.held - self->released_size, 0);
    PyObject *shown = PyUnicode_DecodeUTF8(self->bytes + self->released_size, size, "surrogatepass");
    if (shown) self->released += PyUnicode_GET_LENGTH(shown), self->released_size += size;
    return shown;
}

/* Give what is released, or None if `_look` must say. */
static PyObject *attend(arrivals *self, scanner *borrowed) {
    stipule_workspace *workspace = borrowed->workspace;
    int is_stirred = !self->watch.is_set ? 1 : workspace->calls->glance(workspace, &self->watch, self->bytes, (size_t)self->size);
    if (is_stirred <= 0) return is_stirred ? kernel_error(is_stirred) : PyUnicode_New(0, 0);
    self->credit -= self->length, self->watch.is_set = false;
    return self->levels ? look_plainly(self, borrowed) : Py_NewRef(Py_None);
}

static PyObject *feed(arrivals *self, PyObject *const *arguments, Py_ssize_t count, PyObject *keywords) {
    bool is_named = keywords && PyTuple_GET_SIZE(keywords) == 1 && !PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, 0), "chunk");
    if (keywords ? count || !is_named : count != 1) return PyErr_Format(PyExc_TypeError, "feed() takes one argument, `chunk`");
    PyObject *chunk = arguments[0];
    if (!PyUnicode_Check(chunk) || PyUnicode_GET_LENGTH(chunk) > self->room) return PyObject_CallMethod((PyObject *)self, "_refuse", "(O)", chunk);
    Py_ssize_t length = PyUnicode_GET_LENGTH(chunk);
    PyObject *wide = PyUnicode_IS_ASCII(chunk) ? NULL : utf8_of(chunk);
    int failed = wide ? store(self, PyBytes_AS_STRING(wide), PyBytes_GET_SIZE(wide)) : PyUnicode_IS_ASCII(chunk) ? store(self, PyUnicode_DATA(chunk), length) : -1;
    Py_XDECREF(wide);
    if (failed) return NULL;
    self->room -= length, self->length += length;
    self->credit += length * (self->length < LONG_REPLY ? READS_PER_CHARACTER : READS_IN_A_LONG_REPLY);
    if (self->is_blocked || !self->may_settle || self->credit < self->length) return PyUnicode_New(0, 0);
    self->may_settle = false;
    scanner *borrowed = borrow_scanner(self->idle);
    if (!borrowed && !(borrowed = (scanner *)PyObject_CallMethod((PyObject *)self, "_new_scan", NULL))) return NULL;
    PyObject *shown = attend(self, borrowed);
    if (!shown) Py_DECREF(borrowed);
    else if (return_scanner(borrowed)) Py_CLEAR(shown);
    if (shown == Py_None) Py_SETREF(shown, PyObject_CallMethod((PyObject *)self, "_look", NULL));
    return shown;
}

static PyObject *as_text(arrivals *self, PyObject *Py_UNUSED(nothing)) { return PyUnicode_DecodeUTF8(self->bytes, self->size, "surrogatepass"); }

static PyMethodDef methods[] = {
    {"feed", METHOD(feed), METH_FASTCALL | METH_KEYWORDS, "feed($self, /, chunk)\n--\n\nTake the next chunk, and return the text that has become safe to show."},
    {"_text", METHOD(as_text), METH_NOARGS, NULL},
    {NULL},
};

static PyMemberDef members[] = {
    {"_room", T_PYSSIZET, offsetof(arrivals, room), 0, NULL},
    {"_released", T_PYSSIZET, offsetof(arrivals, released), 0, NULL},
    {"_blocked", T_BOOL, offsetof(arrivals, is_blocked), 0, NULL},
    {"blocked", T_BOOL, offsetof(arrivals, is_blocked), READONLY, "Whether the reply is certain to break its contract. Nothing more is then released."},
    {NULL},
};

PyTypeObject arrivals_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "stipule.runtime.kernel._glue.Arrivals",
    .tp_basicsize = sizeof(arrivals),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = PyType_GenericNew, .tp_init = (initproc)init, .tp_dealloc = (destructor)dealloc, .tp_traverse = (traverseproc)traverse,
    .tp_methods = methods, .tp_members = members,
};
