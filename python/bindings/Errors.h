// Errors on their way from C++ to Python, and through the library from Python to Python.
#ifndef ANF_PYTHON_BINDINGS_ERRORS_H
#define ANF_PYTHON_BINDINGS_ERRORS_H

#include "anf/Support/LLVM.h"

#include <nanobind/nanobind.h>

namespace anf::python {

namespace nb = nanobind;

/// Thrown to raise one of Python's exceptions. Making one needs no GIL.
struct Failure final : std::runtime_error {
  enum Kind : uint8_t { Error, Stale, Edit, Type, Value, Index };
  Failure(Kind kind, const Twine &message) : runtime_error(message.str()), kind(kind) {}
  Kind kind;
};

/// Raises `anf.Error`, or the exception of the Python code that caused the error.
void check(Error error, Failure::Kind kind = Failure::Error);

template <typename T> T take(Expected<T> value, Failure::Kind kind = Failure::Error) {
  check(value.takeError(), kind);
  return std::move(*value);
}

/// Runs Python code for the library, with the GIL. An exception becomes an error that shows the
/// traceback, and `check` raises it again if that error reaches it. Ctrl-C is thrown on.
Error callPython(function_ref<void()> body);

/// Calls `work` without the GIL, and lets Ctrl-C end it.
void runInterruptibly(function_ref<void()> work);
/// Whether any thread is inside that.
bool isLibraryInUse();

void bindErrors(nb::module_ &module);

} // namespace anf::python

#endif // ANF_PYTHON_BINDINGS_ERRORS_H
