// What the values of a model are while it is traced. Only tensors and numbers remain in the
// program: tuples, functions and storage exist here alone.
#ifndef ANF_LIB_EXPORT_TRACING_OBJECTS_H
#define ANF_LIB_EXPORT_TRACING_OBJECTS_H

#include "anf/IR/Module.h"

#include <memory>

namespace anf::tracing {

struct Case;
struct Cell;

/// Exactly one holds. They are the functions that a value may be, or else the places where control
/// may go next.
using Cases = std::vector<Case>;

/// Has one of its four members.
struct Object {
  static Object of(Value *value) { return {.value = value}; }
  static Object in(Cell &cell) { return {.cell = &cell}; }
  static Object sequence(std::vector<Object> elements) {
    return {.elements = std::make_shared<const std::vector<Object>>(std::move(elements))};
  }
  static Object function(Cases cases);

  /// In the program.
  Value *value = nullptr;
  /// For a tensor that may be written.
  Cell *cell = nullptr;
  std::shared_ptr<const std::vector<Object>> elements;
  std::shared_ptr<const Cases> cases;
};

struct Case {
  /// A graph or a primitive of the model. Null returns the one argument.
  Value *target;
  std::vector<Object> args;
  /// A condition in the program.
  Value *holds;
};

inline Object Object::function(Cases cases) {
  return {.cases = std::make_shared<const Cases>(std::move(cases))};
}

} // namespace anf::tracing

#endif // ANF_LIB_EXPORT_TRACING_OBJECTS_H
