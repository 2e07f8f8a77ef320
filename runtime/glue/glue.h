/* The hot paths between Python and the kernel, which itself has no Python in it.
 *
 * A call through cffi costs about 0.3 µs and a check needed five, so these go by Python's C API.
 * The kernel is linked only into the cffi module, and is reached through its table of calls. */
#pragma once
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <structmember.h>

#include "generated.h"
#include "kernel.h"

/* From this many bytes on, other threads run while the kernel works. */
#define LARGE_TEXT (1 << 15)

/* The base of `Scan`. For each database, it has that one's `scan` and a scratch, or NULL. */
typedef struct {
    PyObject_HEAD
    stipule_workspace *workspace;
    PyObject *scans[2], *scratches[2], *idle;
    PyObject *text, *data; /* the kernel borrows the bytes of `data` until the next reply */
    Py_ssize_t size;
    int how;
} scanner;

/* The base of `Result`. */
typedef struct {
    PyObject_HEAD
    PyObject *grading, *text, *report, *findings;
} verdict;

/* The base of `Stream`: what has arrived, in UTF-8. */
typedef struct {
    PyObject_HEAD
    PyObject *idle, *levels; /* without levels, each look is left to Python */
    char *bytes;
    Py_ssize_t size, capacity, released_size;
    Py_ssize_t length, released, room, credit; /* in characters */
    stipule_watch watch;
    char may_settle, is_blocked;
} arrivals;

extern PyTypeObject scanner_type, verdict_type, arrivals_type;

/* Take a scanner from a mode's list. NULL, with no error, if it has none. */
scanner *borrow_scanner(PyObject *idle);
/* Give it back, and drop the reference. Returns -1 on an error. */
int return_scanner(scanner *self);
PyObject *kernel_error(int64_t code);
PyObject *check_plainly(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *spell_findings(PyObject *module, PyObject *arguments);
PyObject *new_verdict(PyTypeObject *type, PyObject *grading, PyObject *text, PyObject *report);
int prepare_scanners(void), prepare_encoding(void);
PyObject *utf8_of(PyObject *text);
/* Give the bytes of a text and its blocks, which are declared to the kernel; or None if Python must. */
PyObject *with_blocks(stipule_workspace *workspace, PyObject *text, PyObject *blocks, PyObject *tags);
/* `data` is a text, a stream, or the bytes of a text with what is attached to it. Both return -1 on an error. */
int read_data(scanner *self, PyObject *text, PyObject *data, int how);
int settle_data(scanner *self, PyObject *levels, stipule_settled *settled);

#define METHOD(function) (PyCFunction)(void (*)(void))function
