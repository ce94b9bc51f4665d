// Finds the mistakes in a rule that its grammar allows.
#ifndef ANF_LIB_RULES_RESOLVE_H
#define ANF_LIB_RULES_RESOLVE_H

#include "Syntax.h"

#include "Formats/Text/Lexer.h"

namespace anf::rules {

/// Also gives each operator its slot, and each fixed option the form in which it is read. A mistake
/// goes to the lexer that read the rule.
void resolve(Rule &rule, text::Lexer &tokens);

} // namespace anf::rules

#endif // ANF_LIB_RULES_RESOLVE_H
