// Frees objects, and finds enclosing scopes.
#include "Object.h"

namespace anf::eval {

void Object::destroy() {
  // A destructor that releases more objects only adds them to the list.
  static thread_local Object *waiting = nullptr;
  static thread_local bool isFreeing = false;
  NextToFree = std::exchange(waiting, this);
  if (std::exchange(isFreeing, true))
    return;
  while (waiting)
    delete std::exchange(waiting, waiting->NextToFree);
  isFreeing = false;
}

Scope::Scope(Ref<Scope> enclosing) : outer(std::move(enclosing)) {
  if (!outer)
    return;
  depth = outer->depth + 1;
  Scope *far = outer->shortcut;
  bool spansAreEqual = outer->depth - far->depth == far->depth - far->shortcut->depth;
  shortcut = spansAreEqual ? far->shortcut : outer.get();
}

Scope &Scope::at(uint32_t wanted) {
  Scope *scope = this;
  while (scope->depth > wanted)
    scope = scope->shortcut->depth >= wanted ? scope->shortcut : scope->outer.get();
  return *scope;
}

} // namespace anf::eval
