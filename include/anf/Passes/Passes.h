// The built-in passes (docs/passes.md).
#ifndef ANF_PASSES_PASSES_H
#define ANF_PASSES_PASSES_H

namespace anf {

class PassRegistry;

void registerBuiltinPasses(PassRegistry &registry);

} // namespace anf

#endif // ANF_PASSES_PASSES_H
