//   pipeline = [step {"," step}]
//   step     = name ["{" options "}"] | "fixpoint" ["{" options "}"] "(" pipeline ")"
//   options  = {name ["=" value]}, separated by spaces or commas
//   value    = text in single or double quotes, or bare text in which brackets nest
#include "Pipeline.h"

#include "anf/Support/Escape.h"
#include "anf/Support/Suggest.h"

#include "llvm/ADT/StringExtras.h"

namespace anf {

bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '-' || c == '_'; }

namespace {

struct Fixpoint final : Pass {
  Option<uint64_t> max{*this, "max", 16, "The most rounds"};
  Option<uint64_t> incremental{*this, "incremental", 0,
                               "From this many nodes, revisit only what changed"};
  Error run(PassContext &) override { llvm_unreachable("only its options are used"); }
};

class PipelineParser {
public:
  PipelineParser(const PassRegistry &registry, StringRef text, unsigned depth,
                 bool isTrusted = false)
      : Registry(registry), Text(text), Rest(text), Depth(depth), IsTrusted(isTrusted) {}

  Error parseAll(Pipeline &pipeline);
  /// For a pass given as a flag, where the whole text is its options.
  Error parseOptionsOf(StringRef name, Pipeline &pipeline);

private:
  Error parseList(Pipeline &pipeline);
  Error parseStep(Pipeline &pipeline);
  Error addNamed(StringRef name, bool hasOptions, bool inBraces, Pipeline &pipeline);
  Error parseOptions(StringRef passName, Pass &pass, bool inBraces, std::string &spelled);
  Expected<StringRef> parseValue();

  bool consume(StringRef token) { return (Rest = Rest.ltrim()).consume_front(token); }
  StringRef takeName() {
    Rest = Rest.ltrim();
    StringRef name = Rest.take_while(isNameCharacter);
    Rest = Rest.drop_front(name.size());
    return name;
  }
  Error expected(const Twine &what) const {
    return makeError("expected " + what + " at column " + Twine(Text.size() - Rest.size() + 1) +
                     " of " + quote(Text));
  }

  const PassRegistry &Registry;
  StringRef Text;
  StringRef Rest;
  unsigned Depth;
  bool IsTrusted;
};

} // namespace

// Named pipelines count too, so one that names itself is refused.
static constexpr unsigned DeepestNesting = 8;

Expected<StringRef> PipelineParser::parseValue() {
  if (startsWith(Rest, "'") || startsWith(Rest, "\"")) {
    size_t close = Rest.find(Rest.front(), 1);
    if (close == StringRef::npos)
      return expected("a closing quote for the value");
    StringRef value = Rest.slice(1, close);
    Rest = Rest.drop_front(close + 1);
    return value;
  }
  int open = 0;
  StringRef value = Rest.take_until([&](char c) {
    open += (c == '[' || c == '(') - (c == ']' || c == ')');
    return c == '}' || (open <= 0 && (c == ',' || llvm::isSpace(c)));
  });
  Rest = Rest.drop_front(value.size());
  return value;
}

Error PipelineParser::parseOptions(StringRef passName, Pass &pass, bool inBraces,
                                   std::string &spelled) {
  SmallVector<StringRef> names;
  SmallVector<std::string> given;
  for (PassOption *option : pass.options())
    names.push_back(option->name());
  const auto *positional = llvm::find_if(pass.options(), std::mem_fn(&PassOption::isPositional));
  while (inBraces ? !consume("}") : !Rest.trim().empty()) {
    StringRef start = Rest.ltrim();
    StringRef name = takeName();
    if (positional != pass.options().end() &&
        !(llvm::is_contained(names, name) && startsWith(Rest, "="))) {
      // A flag's value is one word of the shell, whatever it holds.
      Rest = inBraces ? start : StringRef();
      ANF_TRY(value, inBraces ? parseValue() : Expected<StringRef>(start));
      if (value.empty())
        return expected("a value or '}'");
      ANF_CHECK((*positional)->parse(value));
      StringRef mark = value.contains('\'') ? "\"" : "'";
      given.push_back((mark + value + mark).str());
      consume(",");
      continue;
    }
    if (name.empty())
      return expected(inBraces ? "an option or '}'" : "an option");
    const auto *found = llvm::find(names, name);
    if (found == names.end()) {
      std::string hint = names.empty() ? "" : suggest(name, names);
      if (hint.empty())
        hint = names.empty() ? "; it takes none" : "; it takes " + llvm::join(names, ", ");
      return makeError(passName + " has no option " + quote(name) + hint);
    }
    std::optional<StringRef> value;
    if (Rest.consume_front("=")) {
      ANF_TRY(parsed, parseValue());
      value = parsed;
    }
    if (Error error = pass.options()[found - names.begin()]->parse(value))
      return withContext(passName, std::move(error));
    given.emplace_back(name.data(), Rest.data() - name.data());
    consume(",");
  }
  if (!given.empty())
    spelled += "{" + llvm::join(given, " ") + "}";
  return Error::success();
}

Error PipelineParser::addNamed(StringRef name, bool hasOptions, bool inBraces, Pipeline &pipeline) {
  const PassInfo *info = IsTrusted ? Registry.findOriginal(name) : Registry.find(name);
  if (!info) {
    SmallVector<StringRef> names{FixpointName};
    for (const PassInfo *known : Registry.all())
      names.push_back(known->name);
    return makeError("there is no pass " + quote(name) + suggest(name, names));
  }
  PipelineStep step{info, info->create ? info->create() : nullptr, {}, 0, info->name};
  if (!step.pass && hasOptions)
    return makeError(name + " is a pipeline, and takes no options");
  if (!step.pass)
    return PipelineParser(Registry, info->pipeline, Depth + 1, info->has(PassInfo::Trusted))
        .parseAll(pipeline);
  if (hasOptions)
    ANF_CHECK(parseOptions(name, *step.pass, inBraces, step.text));
  if (const auto *named = dynamic_cast<const PipelinePass *>(step.pass.get())) {
    Expected<std::string> text = named->pipeline();
    return text ? PipelineParser(Registry, *text, Depth + 1, info->has(PassInfo::Trusted))
                      .parseAll(pipeline)
                : withContext(name, text.takeError());
  }
  pipeline.push_back(std::move(step));
  return Error::success();
}

Error PipelineParser::parseStep(Pipeline &pipeline) {
  StringRef name = takeName();
  if (name.empty())
    return expected("a pass");
  if (name != FixpointName)
    return addNamed(name, consume("{"), /*inBraces=*/true, pipeline);

  Fixpoint settings;
  PipelineStep step;
  step.text = name;
  if (consume("{"))
    ANF_CHECK(parseOptions(name, settings, /*inBraces=*/true, step.text));
  step.maxRounds = *settings.max;
  step.incrementalFrom = *settings.incremental;
  if (step.maxRounds == 0)
    return makeError("fixpoint: option 'max' needs a whole number from 1 up");
  if (!consume("("))
    return expected("'('");
  ++Depth;
  ANF_CHECK(parseList(step.body));
  --Depth;
  if (!consume(")"))
    return expected("',' or ')'");
  if (step.incrementalFrom != 0 &&
      llvm::any_of(step.body, [](const PipelineStep &inner) { return !inner.pass; }))
    return makeError("fixpoint: an incremental one cannot hold another");
  step.text += "(" + toString(step.body) + ")";
  pipeline.push_back(std::move(step));
  return Error::success();
}

Error PipelineParser::parseList(Pipeline &pipeline) {
  if (Depth > DeepestNesting)
    return makeError("pipelines nest more than " + Twine(DeepestNesting) + " deep");
  do {
    ANF_CHECK(parseStep(pipeline));
  } while (consume(","));
  return Error::success();
}

Error PipelineParser::parseAll(Pipeline &pipeline) {
  if (Rest.trim().empty())
    return Error::success();
  ANF_CHECK(parseList(pipeline));
  return Rest.trim().empty() ? Error::success() : expected("','");
}

Error PipelineParser::parseOptionsOf(StringRef name, Pipeline &pipeline) {
  return addNamed(name, !Rest.trim().empty(), /*inBraces=*/false, pipeline);
}

static Error keepIfParsed(Error error, Pipeline &parsed, Pipeline &pipeline) {
  if (!error)
    std::move(parsed.begin(), parsed.end(), std::back_inserter(pipeline));
  return error;
}

Error parsePipeline(const PassRegistry &registry, StringRef text, Pipeline &pipeline) {
  Pipeline parsed;
  return keepIfParsed(PipelineParser(registry, text, 0).parseAll(parsed), parsed, pipeline);
}

Error parsePass(const PassRegistry &registry, StringRef name, StringRef options,
                Pipeline &pipeline) {
  Pipeline parsed;
  return keepIfParsed(PipelineParser(registry, options, 0).parseOptionsOf(name, parsed), parsed,
                      pipeline);
}

std::string toString(const Pipeline &pipeline) {
  std::string text;
  for (const PipelineStep &step : pipeline)
    text += (text.empty() ? "" : ",") + step.text;
  return text;
}

} // namespace anf
