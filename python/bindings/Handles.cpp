#include "Handles.h"

#include "Support/Host.h"
#include "anf/Formats/MindIR/Writer.h"
#include "anf/IR/Describe.h"
#include "anf/IR/Verify.h"

namespace anf::python {

std::shared_ptr<Version> Version::borrow(Module &module) {
  auto version = std::make_shared<Version>(std::shared_ptr<Module>(&module, [](Module *) {}));
  version->Editor = std::this_thread::get_id();
  version->IsBusy = true;
  return version;
}

Module &Version::read() const {
  if (IsAbandoned)
    throw Failure(Failure::Stale, "this is from before an edit that was undone, or from a tool's "
                                  "earlier pass; ask the model for it again");
  if (Editor && *Editor != std::this_thread::get_id())
    throw Failure(Failure::Error, "another thread is editing the model");
  if (IsSpoiled)
    throw Failure(Failure::Edit, "a rewrite stopped halfway, so this edit must be undone");
  if (IsBusy)
    throw Failure(Failure::Error, "the model cannot be used in the middle of a rewrite");
  return *TheModule;
}

Module &Version::write() const {
  Module &module = read();
  if (NumReaders != 0)
    throw Failure(Failure::Error, "the model cannot be edited while it is run, compared or saved");
  return module;
}

void Version::checkFiles() const {
  std::vector<StringRef> views;
  for (const Tensor &tensor : mapped)
    views.push_back(tensor.bytes());
  check(checkFilesOf(views));
}

Module &Version::readWhole() const {
  Module &module = read();
  checkFiles();
  if (Editor)
    check(verify(module), Failure::Edit);
  return module;
}

std::shared_ptr<Version> Version::copy() const {
  std::shared_ptr<Version> made;
  runInterruptibly([&] { made = std::make_shared<Version>(take(copyModule(*TheModule))); });
  made->mapped = mapped;
  return made;
}

std::shared_ptr<Version> Version::beginEdit() {
  write();
  if (Editor)
    throw Failure(Failure::Error, "the model is being edited already; use that edit's rewriter");
  checkFiles();
  Editor = std::this_thread::get_id();
  try {
    Turn turn(*this, Turn::Library);
    return copy();
  } catch (...) {
    Editor.reset();
    throw;
  }
}

Value &ValueHandle::get() const {
  version->read();
  if (value->isErased())
    throw Failure(Failure::Stale, describe(*value) + " was erased");
  return *value;
}

Value &ValueHandle::in(const Version &expected) const {
  Value &alive = get();
  if (version.get() != &expected)
    throw Failure(Failure::Edit, describe(alive) + " belongs to another model");
  return alive;
}

nb::object wrap(const std::shared_ptr<Version> &version, Value *value) {
  if (!value)
    throw Failure(Failure::Stale, "an operand is missing, after a rewrite that failed");
  ValueHandle handle{version, value};
  switch (value->kind()) {
  case Value::Kind::CNode:
    return nb::cast(Handle<CNode>{handle});
  case Value::Kind::Parameter:
    return nb::cast(Handle<Parameter>{handle});
  case Value::Kind::Weight:
    return nb::cast(Handle<Weight>{handle});
  case Value::Kind::Constant:
    return nb::cast(Handle<Constant>{handle});
  case Value::Kind::Primitive:
    return nb::cast(Handle<Primitive>{handle});
  case Value::Kind::Graph:
    return nb::cast(Handle<Graph>{handle});
  }
  llvm_unreachable("unknown kind of value");
}

} // namespace anf::python
