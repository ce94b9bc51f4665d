// What a pass is, and what it is given to work with.
#ifndef ANF_PASS_PASS_H
#define ANF_PASS_PASS_H

#include "anf/Rewrite/Pattern.h"

namespace anf {

class Pass;

/// A setting of one instance of a pass.
class PassOption {
public:
  PassOption(const PassOption &) = delete;
  virtual ~PassOption() = default;

  StringRef name() const { return Name; }
  StringRef help() const { return Help; }
  /// Such as `number`; empty for a flag.
  virtual StringRef valueName() const = 0;
  /// The current value as it would be typed.
  virtual std::string str() const = 0;
  /// `text` is absent where the option is given by its name alone.
  virtual Error parse(std::optional<StringRef> text) = 0;
  /// Whether its value may be given without its name, as in `--rules=FILE`.
  virtual bool isPositional() const { return false; }

protected:
  PassOption(Pass &pass, StringRef name, StringRef help);

private:
  std::string Name;
  std::string Help;
};

/// Declared as a member of the pass:
///
///   Option<uint64_t> budget{*this, "budget", 50, "The most nodes to copy"};
///
/// `T` is bool, int64_t, uint64_t, double, std::string, or std::vector<std::string>, which
/// gains an element each time the option is given.
template <typename T> class Option final : public PassOption {
public:
  Option(Pass &pass, StringRef name, T initial, StringRef help)
      : PassOption(pass, name, help), Current(std::move(initial)) {}

  const T &operator*() const { return Current; }
  const T *operator->() const { return &Current; }

  StringRef valueName() const override;
  std::string str() const override;
  Error parse(std::optional<StringRef> text) override;

private:
  T Current;
};

extern template class Option<bool>;
extern template class Option<int64_t>;
extern template class Option<uint64_t>;
extern template class Option<double>;
extern template class Option<std::string>;
extern template class Option<std::vector<std::string>>;

class PassContext {
public:
  PassContext(Rewriter &rewriter, raw_ostream &report) : TheRewriter(rewriter), Report(report) {}

  Module &module() const { return TheRewriter.module(); }
  /// Edits, counters and remarks go through this.
  Rewriter &rewriter() const { return TheRewriter; }
  template <typename Analysis> Analysis &analysis() const {
    return TheRewriter.analysis<Analysis>();
  }
  /// For a pass whose purpose is to print something. In anf-opt this is standard error.
  raw_ostream &report() const { return Report; }

private:
  Rewriter &TheRewriter;
  raw_ostream &Report;
};

/// An instance may run more than once, so it keeps nothing between runs but its options. The
/// pass manager sees for itself whether the module changed.
class Pass {
public:
  Pass() = default;
  Pass(const Pass &) = delete;
  virtual ~Pass() = default;

  /// An error ends the pipeline, and nothing is written.
  virtual Error run(PassContext &context) = 0;

  ArrayRef<PassOption *> options() const { return Options; }

private:
  friend class PassOption;
  std::vector<PassOption *> Options;
};

/// A named pipeline that has options. It is replaced by its passes before anything runs.
class PipelinePass : public Pass {
public:
  /// As `PassManager::addPipeline` reads it.
  virtual Expected<std::string> pipeline() const = 0;
  Error run(PassContext &) final { return makeError("a pipeline runs only in a PassManager"); }
};

} // namespace anf

#endif // ANF_PASS_PASS_H
