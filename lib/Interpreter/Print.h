// What the Print operator writes.
#ifndef ANF_LIB_INTERPRETER_PRINT_H
#define ANF_LIB_INTERPRETER_PRINT_H

#include "anf/IR/Literal.h"

namespace anf::eval {

/// One operand, laid out as MindSpore's CPU kernel does, without the line break that follows.
void printOperand(const Literal &value, raw_ostream &stream);

} // namespace anf::eval

#endif // ANF_LIB_INTERPRETER_PRINT_H
