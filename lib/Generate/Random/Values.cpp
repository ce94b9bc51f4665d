// Chooses sorts, and finds or makes a value of any sort.
#include "Generator.h"

namespace anf::generate {

Sort Generator::numericSort() {
  if (Roll.percent(65))
    return UsualSort;
  return Roll.oneOf<Sort>(
      {{Sort::Float, 0}, {Sort::Float, 1}, {Sort::Float, 2}, {Sort::Int, 0}, {Sort::Int, 1}});
}

Sort Generator::anySort(unsigned nesting) {
  // MindSpore may copy a tensor that is returned, so there a buffer is only ever an argument.
  if (HasBuffers && !Options.runnable && Roll.percent(15))
    return bufferSort();
  unsigned compound = nesting < 2 && canGrow() ? 1 : 0;
  // MindSpore infers a graph once, so a function that is a value must not take or give another.
  unsigned function = Options.runnable && nesting > 0 ? 0 : compound;
  switch (Roll.weighted({66, 6, 4, 10 * compound, 12 * function})) {
  case 0:
    return numericSort();
  case 1:
    return {Sort::Bool};
  case 2:
    return Options.runnable && nesting > 0 ? numericSort() : Sort{Sort::Scalar};
  case 3: {
    Sort sequence{Roll.percent(75) ? Sort::Tuple : Sort::List};
    // MindSpore's backend loses track of a function in a sequence.
    for (int count = Roll.between(1, 3); count > 0; --count)
      sequence.parts.push_back(Roll.percent(15 * function) && !Options.runnable
                                   ? functionSort(nesting + 1)
                                   : anySort(nesting + 1));
    return sequence;
  }
  default:
    return functionSort(nesting);
  }
}

Sort Generator::functionSort(unsigned nesting) {
  std::vector<Sort> parameters;
  for (int count = Roll.oneOf({0, 1, 1, 1, 2}); count > 0; --count)
    parameters.push_back(anySort(nesting + 1));
  if (Roll.percent(40))
    llvm::append_range(parameters, someTokens().sorts());
  return Sort::function(std::move(parameters), anySort(nesting + 1));
}

Term Generator::remember(Term term, bool used) {
  term.used = used;
  Current->terms.push_back(term);
  return term;
}

std::optional<Term> Generator::recall(Predicate accept) {
  SmallVector<Term *, 32> candidates;
  SmallVector<unsigned, 32> weights;
  for (Scope *scope = Current; scope; scope = scope->enclosing)
    for (Term &term : MutableArrayRef<Term>(scope->terms).take_back(RecallWindow))
      if (accept(term) && (term.work <= MaxSharedWork || !term.sort.holds(Sort::Function))) {
        candidates.push_back(&term);
        weights.push_back(term.used ? 1 : scope == Current ? 8 : 3);
      }
  if (candidates.empty())
    return std::nullopt;
  Term &term = *candidates[Roll.weighted(weights)];
  term.used = true;
  if (term.sort.holds(Sort::Function))
    RepeatedWork += term.work;
  return term;
}

std::optional<Term> Generator::knownGraph(Predicate accept) {
  std::vector<const Term *> candidates;
  for (const Term &graph : ArrayRef<Term>(ClosedGraphs).take_back(RecallWindow))
    if (graph.work <= MaxSharedWork && accept(graph))
      candidates.push_back(&graph);
  if (candidates.empty() || Roll.percent(CaptureChance))
    return recall([&](const Term &term) { return isa<Graph>(term.value) && accept(term); });
  const Term *graph = Roll.oneOf(candidates);
  RepeatedWork += graph->work;
  return *graph;
}

Term Generator::obtain(const Sort &sort, int bound) {
  if (sort.kind == Sort::Reference)
    return reference(sort);
  if (sort.kind == Sort::Buffer)
    return obtainBuffer(sort);
  bool canSquash = sort.isNumeric() || sort.kind == Sort::Scalar;
  if (Roll.percent(sort.isNumeric() ? 90 : 65))
    if (std::optional<Term> term = recall([&](const Term &known) {
          return known.sort == sort && (canSquash || known.bound <= bound);
        }))
      return squash(*term, bound);

  Term term;
  if (sort.kind == Sort::Function) {
    term = functionOf(sort);
  } else if (sort.isSequence()) {
    std::vector<Term> elements;
    for (const Sort &part : sort.parts)
      elements.push_back(obtain(part, bound));
    term = pack(sort.kind, elements);
  } else if (sort.kind == Sort::Bool) {
    term = Roll.percent(10) ? constant(sort) : comparison(sort.rank);
  } else {
    std::optional<Term> other;
    if (sort.isNumeric() && Roll.percent(60))
      other = recall([](const Term &known) { return known.sort.isNumeric(); });
    return other ? squash(convert(*other, sort), bound) : constant(sort);
  }
  return remember(term, /*used=*/true);
}

std::vector<Term> Generator::obtainArguments(ArrayRef<Sort> parameters) {
  std::vector<Term> data;
  for (const Sort &sort : parameters)
    if (!sort.isToken())
      data.push_back(obtain(sort, ArgumentBound));
  return data;
}

std::vector<Term> Generator::someArguments(int least, int most) {
  std::vector<Sort> sorts;
  for (int count = Roll.between(least, most); count > 0; --count) {
    Sort sort = anySort();
    if (HasBuffers && Roll.percent(30)) {
      sort = bufferSort();
    } else if (!MutableWeights.empty() && Roll.percent(15)) {
      sort = Roll.oneOf(MutableWeights).sort;
      if (Roll.percent(40))
        sort.weight = Sort::AnyWeight;
    } else if (Roll.percent(40) && !Current->terms.empty()) {
      sort = Current->terms.back().sort;
    }
    if (canPass(sort, {}) && (sort.kind != Sort::Function || canGrow()))
      sorts.push_back(sort);
  }
  return obtainArguments(sorts);
}

Term Generator::pack(Sort::Kind kind, ArrayRef<Term> elements) {
  Term sequence{.sort = {kind}, .repeatable = true};
  SmallVector<Value *> values;
  for (const Term &element : elements) {
    values.push_back(element.value);
    sequence.sort.parts.push_back(element.sort);
    sequence.bound = std::max(sequence.bound, element.bound);
    if (element.sort.holds(Sort::Function))
      sequence.work += element.work;
  }
  sequence.value = kind == Sort::List ? Build.makeList(values) : Build.makeTuple(values);
  return sequence;
}

Term Generator::unpack(const Term &sequence, size_t index) {
  auto position = static_cast<int64_t>(index);
  // MindSpore's backend takes a negative index for one that is known only at run time.
  if (Roll.percent(10) && !Options.runnable)
    position -= static_cast<int64_t>(sequence.sort.parts.size());
  return {Build.getItem(sequence.value, position), sequence.sort.parts[index], sequence.bound,
          sequence.work, /*repeatable=*/true};
}

void Generator::packStatement() {
  std::vector<Term> elements;
  for (int count = Roll.between(1, 3); count > 0; --count)
    elements.push_back(obtain(anySort(/*nesting=*/1)));
  remember(pack(Roll.percent(70) ? Sort::Tuple : Sort::List, elements));
}

void Generator::unpackStatement() {
  if (std::optional<Term> sequence =
          recall([](const Term &term) { return term.sort.isSequence(); }))
    remember(unpack(*sequence, Roll.below(sequence->sort.parts.size())));
}

void Generator::useLeftovers() {
  // What this adds to the list is visited too. It ends, since each result has a smaller sort.
  for (size_t index = 0; index < Current->terms.size(); ++index) {
    Term term = Current->terms[index];
    if (term.sort.kind == Sort::Buffer && Current->tokens.memory) {
      // A write shows only if something reads the buffer later.
      if (!term.used && !Current->graph->isMain() && Roll.percent(60))
        write(term);
      else if (Roll.percent(70))
        read(term);
      continue;
    }
    if (term.used || Roll.percent(isa<Parameter>(term.value) ? 15 : 5))
      continue;
    if (term.sort.isSequence()) {
      Current->terms[index].used = true;
      for (size_t element = 0; element < term.sort.parts.size(); ++element)
        if (Roll.percent(75))
          remember(unpack(term, element));
    } else if (term.sort.kind == Sort::Function &&
               canPass(term.sort.parameters(), Current->tokens)) {
      Current->terms[index].used = true;
      remember(call(term, obtainArguments(term.sort.parameters())));
    }
  }
}

Term Generator::gather(const Sort &sort) {
  if (sort.isSequence() && Roll.percent(70)) {
    // The first element takes one leftover, and the last takes the rest.
    std::vector<Term> elements;
    for (const Sort &part : sort.parts)
      elements.push_back(&part == &sort.parts.back() ? gather(part) : obtain(part, ResultBound));
    return pack(sort.kind, elements);
  }
  if (!sort.isNumeric())
    return obtain(sort, ResultBound);

  std::optional<Term> sum;
  for (size_t index = 0; index < Current->terms.size(); ++index) {
    Term term = Current->terms[index];
    bool isData =
        term.sort.isNumeric() || term.sort.kind == Sort::Bool || term.sort.kind == Sort::Scalar;
    if (term.used || !isData || Roll.percent(isa<CNode>(term.value) ? 3 : 25))
      continue;
    Current->terms[index].used = true;
    term = squash(convert(term, sort), OperandBound);
    if (sum) {
      Term left = squash(*sum, OperandBound);
      term =
          op(Roll.oneOf({"Add", "Sub"}), {left.value, term.value}, sort, left.bound + term.bound);
    }
    sum = term;
  }
  return sum ? squash(*sum, ResultBound) : obtain(sort, ResultBound);
}

} // namespace anf::generate
