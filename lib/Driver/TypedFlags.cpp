#include "TypedFlags.h"

#include "PassFlags.h"
#include "anf/Support/Escape.h"
#include "anf/Support/Suggest.h"

#include "llvm/Support/StringSaver.h"

namespace anf {

namespace cl = llvm::cl;

std::vector<TypedFlag> typedFlags(int argc, const char *const *argv) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> args(argv + 1, argv + argc);
  cl::ExpandResponseFiles(saver, cl::TokenizeGNUCommandLine, args);

  std::vector<TypedFlag> flags;
  for (size_t index = 0; index < args.size() && StringRef(args[index]) != "--"; ++index) {
    StringRef arg = args[index];
    if (arg == "-" || !(arg.consume_front("--") || arg.consume_front("-")))
      continue;
    auto [name, value] = arg.split('=');
    TypedFlag &flag = flags.emplace_back(TypedFlag{name.str(), std::nullopt});
    const cl::Option *option = cl::getRegisteredOptions().lookup(name);
    if (name.size() != arg.size())
      flag.value = value.str();
    else if (option && option->getValueExpectedFlag() == cl::ValueRequired &&
             index + 1 < args.size())
      flag.value = args[++index];
  }
  return flags;
}

static std::string hintForFlag(const TypedFlag &flag, const PassRegistry &registry) {
  // Users of opt and mlir-opt try these.
  if (flag.name == "S")
    return "; did you mean '--emit=text'?";
  if (flag.name == "pass-pipeline")
    return "; did you mean '--passes'?";
  if (StringRef(flag.name).find_first_of("{(,") != StringRef::npos)
    return "; a pipeline goes in --passes='...'";

  for (const PassInfo *info : registry.all())
    if (std::unique_ptr<Pass> pass = info->create ? info->create() : nullptr)
      for (PassOption *option : pass->options())
        if (option->name() == flag.name)
          return "; the option of a pass follows that pass, as in " +
                 quote(spellFlag(info->name) + "=" + flag.name +
                       (flag.value ? "=" + *flag.value : ""));

  std::vector<std::string> known;
  for (auto &entry : cl::getRegisteredOptions())
    if (entry.second->Categories.front() != &cl::getGeneralCategory())
      known.push_back(spellFlag(entry.first()));
  llvm::sort(known);
  std::string typed = spellFlag(flag.name);
  // Users of compilers try -O2.
  if (flag.name.size() == 2 && registry.find(flag.name.substr(0, 1)))
    typed = "-" + flag.name;
  // Any letter is one edit away from any other.
  std::string hint = flag.name.size() == 1
                         ? ""
                         : suggest(typed, SmallVector<StringRef>(known.begin(), known.end()));
  return hint.empty() ? "; --help lists them" : hint;
}

Error checkFlagsExist(ArrayRef<TypedFlag> flags, const PassRegistry &registry) {
  for (const TypedFlag &flag : flags)
    // LLVM registers -h only as it parses.
    if (!cl::getRegisteredOptions().count(flag.name) && flag.name != "h")
      return makeError("there is no pass or option " + quote(flag.name) +
                       hintForFlag(flag, registry));
  return Error::success();
}

} // namespace anf
