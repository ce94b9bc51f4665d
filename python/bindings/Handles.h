// What Python holds in place of a pointer, and the rules of who may touch a module when.
//
// The GIL guards all that is here. Between a check and the use of a pointer, no Python code may
// run: even making a list can start the garbage collector.
#ifndef ANF_PYTHON_BINDINGS_HANDLES_H
#define ANF_PYTHON_BINDINGS_HANDLES_H

#include "Convert.h"
#include "anf/IR/Module.h"

#include <thread>

namespace anf::python {

/// A module, from its reading until an edit of it fails. Then a copy takes its place.
class Version {
public:
  explicit Version(std::shared_ptr<Module> module) : TheModule(std::move(module)) {}
  /// For the module of a tool, which is being edited, and lasts as long as the process.
  static std::shared_ptr<Version> borrow(Module &module);

  /// Raises if another thread is editing, or the library is in the middle of an edit.
  Module &read() const;
  /// Also raises if anyone is reading without the GIL.
  Module &write() const;
  /// For work on the whole module: also raises if a file of weights has changed, or if an edit
  /// that is under way has left the module invalid for now.
  Module &readWhole() const;

  /// While it lives, nobody can edit.
  class Reading {
  public:
    explicit Reading(std::shared_ptr<Version> version)
        : module(version->readWhole()), Held(std::move(version)) {
      ++Held->NumReaders;
    }
    Reading(const Reading &) = delete;
    ~Reading() { --Held->NumReaders; }
    const Module &module;

  private:
    std::shared_ptr<Version> Held;
  };

  /// While it lives, the library has the module to itself, or Python has it back.
  class Turn {
  public:
    enum Whose : uint8_t { Python, Library };
    Turn(Version &version, Whose whose)
        : Held(version), WasBusy(std::exchange(version.IsBusy, whose == Library)) {}
    Turn(const Turn &) = delete;
    ~Turn() { Held.IsBusy = WasBusy; }

  private:
    Version &Held;
    bool WasBusy;
  };

  /// Gives the module to this thread until `commit` or `abandon`. Returns a copy of it.
  std::shared_ptr<Version> beginEdit();
  void commit() { Editor.reset(); }
  void abandon() { IsAbandoned = true; }
  /// The library stopped halfway through an edit, so all that can follow is `abandon`.
  void spoil() { IsSpoiled = true; }
  bool isAbandoned() const { return IsAbandoned; }

  /// Call it under a `Reading`.
  std::shared_ptr<Version> copy() const;
  void checkFiles() const;

  /// The weights as they were read, which tell what files the module rests on.
  std::vector<Tensor> mapped;

private:
  std::shared_ptr<Module> TheModule;
  std::optional<std::thread::id> Editor;
  unsigned NumReaders = 0;
  bool IsBusy = false;
  bool IsAbandoned = false;
  bool IsSpoiled = false;
};

/// What `anf.Model` wraps.
struct ModuleHandle {
  std::shared_ptr<Version> version;
};

/// Values stay in their module's arena once erased, so the pointer is good while `version` is held.
struct ValueHandle {
  /// Raises if the value is erased, or may not be read now.
  Value &get() const;
  /// Likewise, and also if it belongs to another module.
  Value &in(const Version &expected) const;

  std::shared_ptr<Version> version;
  Value *value;
};

template <typename T> struct Handle : ValueHandle {
  T &get() const { return narrow(ValueHandle::get()); }
  T &in(const Version &expected) const { return narrow(ValueHandle::in(expected)); }

private:
  /// Python lets a program assign to `__class__`.
  static T &narrow(Value &value) {
    if (!isa<T>(value))
      throw Failure(Failure::Type, "the object's class does not fit its value");
    return cast<T>(value);
  }
};

/// An object of the class that fits the value.
template <typename T = void>
using Wrapped =
    nb::typed<nb::object, std::conditional_t<std::is_void_v<T>, ValueHandle, Handle<T>>>;

nb::object wrap(const std::shared_ptr<Version> &version, Value *value);

/// A snapshot, so that edits during an iteration cannot disturb it.
template <typename Range>
nb::tuple wrapAll(const std::shared_ptr<Version> &version, const Range &values) {
  std::vector<Value *> snapshot(values.begin(), values.end());
  return tupleOf(snapshot, [held = version](Value *value) { return wrap(held, value); });
}

void bindValues(nb::module_ &module);

} // namespace anf::python

#endif // ANF_PYTHON_BINDINGS_HANDLES_H
