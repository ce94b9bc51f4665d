// verify-form: fail unless the model has the invariant of a lowering. It changes nothing.
#include "anf/IR/Forms.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringSwitch.h"

namespace anf {
namespace {

struct VerifyForm final : Pass {
  static constexpr const char *Choices = "partials, calls, bound-arms or flat-tuples";
  Option<std::vector<std::string>> forms{
      *this, "form", {}, (Twine("A form to check; may be repeated: ") + Choices).str()};

  Error run(PassContext &context) override {
    if (forms->empty())
      return makeError(Twine("the option 'form' must name one of ") + Choices);
    for (const std::string &name : *forms) {
      auto form = llvm::StringSwitch<std::optional<LoweredForm>>(name)
                      .Case("partials", LoweredForm::Partials)
                      .Case("calls", LoweredForm::Calls)
                      .Case("bound-arms", LoweredForm::BoundArms)
                      .Case("flat-tuples", LoweredForm::FlatTuples)
                      .Default(std::nullopt);
      if (!form)
        return makeError("there is no form " + quote(name) + "; choose " + Choices);
      if (Error error = verifyForm(context.module(), *form))
        return makeError("the model does not have the form " + quote(name) + ":\n" +
                         llvm::toString(std::move(error)));
    }
    return Error::success();
  }
};

} // namespace

void registerVerifyForm(PassRegistry &registry) {
  registry.add<VerifyForm>("verify-form", "Fail unless the model has a lowering's invariant",
                           PassInfo::NeedsOptions);
}

} // namespace anf
