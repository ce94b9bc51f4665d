#include "Errors.h"

#include "Convert.h"
#include "Support/Host.h"
#include "anf/IR/Describe.h"

#include "llvm/ADT/ScopeExit.h"

#include <chrono>
#include <nanobind/stl/string.h>
#include <unistd.h>

namespace anf::python {

namespace {
/// The last exception that `callPython` turned into an error. Its owner leaks it, since a thread
/// may end without the GIL.
struct Caught {
  PyObject *exception = nullptr;
  std::string text;
};
} // namespace

static thread_local Caught LastCaught;
static std::array<nb::handle, 6> ExceptionClasses;

static void setException(Failure::Kind kind, StringRef message) {
  nb::object exception = nb::steal(std::exchange(LastCaught.exception, nullptr));
  if (!exception || !message.contains(LastCaught.text))
    return PyErr_SetObject(ExceptionClasses[kind].ptr(), toPython(message).ptr());
  StringRef place = message.split(LastCaught.text).first.rtrim(": ");
  if (nb::hasattr(exception, "add_note") && !place.empty())
    exception.attr("add_note")(toPython("in " + place.str()));
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

void check(Error error, Failure::Kind kind) {
  if (error)
    throw Failure(kind, toString(std::move(error)));
}

/// While Python ends, it unwinds any daemon thread that asks for the GIL. Our frames would not
/// survive that, so the thread sleeps, as it does from Python 3.14 on.
static void takeOrSleep(function_ref<void()> take) {
  try {
    take();
  } catch (...) {
    while (true)
      pause();
  }
}

namespace {

class HeldGIL {
public:
  HeldGIL() {
    takeOrSleep([&] { State = PyGILState_Ensure(); });
  }
  HeldGIL(const HeldGIL &) = delete;
  ~HeldGIL() { PyGILState_Release(State); }

private:
  PyGILState_STATE State;
};

} // namespace

Error callPython(function_ref<void()> body) {
  HeldGIL gil;
  try {
    body();
    return Error::success();
  } catch (const Failure &failure) {
    return makeError(failure.what());
  } catch (nb::python_error &error) {
    // A tool that runs a plugin has no Python above it to take a SystemExit.
    if (!error.matches(PyExc_Exception) && hostHasSignals())
      throw;
    nb::object exception = nb::borrow(error.value());
    nb::object lines = nb::module_::import_("traceback").attr("format_exception")(exception);
    std::string text = StringRef(toText(nb::str("").attr("join")(lines))).rtrim().str();
    nb::object earlier = nb::steal(LastCaught.exception);
    LastCaught = {exception.release().ptr(), text};
    return makeError(text);
  }
}

static void pollPython() {
  using Clock = std::chrono::steady_clock;
  static thread_local Clock::time_point due;
  if (Clock::now() < due)
    return;
  HeldGIL gil;
  due = Clock::now() + std::chrono::milliseconds(50);
  if (PyErr_CheckSignals() != 0)
    throw nb::python_error();
}

/// Guarded by the GIL.
static unsigned NumLongCalls = 0;

void runInterruptibly(function_ref<void()> work) {
  ++NumLongCalls;
  auto leave = llvm::make_scope_exit([] { --NumLongCalls; });
  auto retake = llvm::make_scope_exit(
      [state = PyEval_SaveThread()] { takeOrSleep([&] { PyEval_RestoreThread(state); }); });
  InterruptScope interrupts(pollPython);
  work();
}

bool isLibraryInUse() { return NumLongCalls != 0; }

void bindErrors(nb::module_ &module) {
  auto declare = [&](const char *name, nb::handle base, const char *doc) {
    std::string qualified = nb::cast<std::string>(module.attr("__name__")) + "." + name;
    nb::handle made = PyErr_NewExceptionWithDoc(qualified.c_str(), doc, base.ptr(), nullptr);
    module.attr(name) = made;
    return made;
  };
  nb::handle base = declare("Error", PyExc_Exception, "A model, a file or a pipeline is at fault.");
  ExceptionClasses = {
      base,
      declare("StaleError", base, "A value was erased, or an edit has ended or was undone."),
      declare("EditError", base, "An edit was refused, since the model would not be valid."),
      PyExc_TypeError,
      PyExc_ValueError,
      PyExc_IndexError};
  nb::register_exception_translator([](const std::exception_ptr &thrown, void *) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Failure &failure) {
      setException(failure.kind, failure.what());
    } catch (const Misuse &misuse) {
      setException(Failure::Edit, misuse.what());
    }
  });
}

} // namespace anf::python
