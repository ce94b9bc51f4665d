// Instrumentations that check what each pass did.
#ifndef ANF_LIB_DRIVER_CHECKS_H
#define ANF_LIB_DRIVER_CHECKS_H

#include "anf/Eval/Equivalence.h"
#include "anf/Pass/Instrumentation.h"

namespace anf {

/// Fails a pass that changes what the model means.
std::unique_ptr<Instrumentation> createEquivalenceCheck(const EquivalenceOptions &options,
                                                        bool allowUndecided);

} // namespace anf

#endif // ANF_LIB_DRIVER_CHECKS_H
