#include "Mutator.h"

#include "Fields.h"

#include "llvm/ADT/StringExtras.h"

namespace anf::fuzz {

static constexpr int64_t Extremes[] = {0,         1,         2,         3,        -1,    -2,
                                       -3,        7,         64,        255,      65536, INT32_MAX,
                                       INT32_MIN, 1LL << 32, INT64_MAX, INT64_MIN};

void Mutator::editBytes(std::string &bytes) {
  size_t at = below(bytes.size() + 1);
  size_t length = 1 + below(8);
  switch (below(8)) {
  case 0:
    bytes.resize(at);
    break;
  case 1:
    bytes.erase(at, length);
    break;
  case 2:
    bytes.insert(at, bytes.substr(below(bytes.size() + 1), length));
    break;
  default:
    bytes.replace(at, 1, 1, static_cast<char>(below(2) != 0 ? Engine() : pick(Extremes)));
  }
}

//===--- Text -----------------------------------------------------------------------------===//

static std::vector<StringRef> wordsOf(StringRef text) {
  auto isInWord = [](char c) { return llvm::isAlnum(c) || StringRef("%@$#_:.-").contains(c); };
  std::vector<StringRef> words;
  while (!(text = text.drop_until(isInWord)).empty()) {
    words.push_back(text.take_while(isInWord));
    text = text.drop_front(words.back().size());
  }
  return words;
}

/// Words of one sort can often stand for each other: values, graphs, numbers, operators, types.
static char sortOf(StringRef word) {
  char first = word.front();
  if (llvm::isAlpha(first))
    return first <= 'Z' ? 'A' : llvm::isDigit(word.back()) ? 't' : 'a';
  return first == '-' || llvm::isDigit(first) ? '0' : first == '$' ? '%' : first;
}

void Mutator::editText(std::string &text, StringRef donor) {
  std::vector<StringRef> words = wordsOf(text), foreign = wordsOf(donor);
  if (words.empty() || foreign.empty())
    return editBytes(text);
  size_t index = below(words.size());
  StringRef word = words[index];
  size_t at = word.data() - text.data();
  if (below(8) == 0) {
    size_t start = text.rfind('\n', at) + 1;
    std::string line = StringRef(text).slice(start, text.find('\n', at)).str() + "\n";
    below(2) != 0 ? text.erase(start, line.size()) : text.insert(start, line);
    return;
  }

  char sort = below(16) == 0 ? sortOf(pick(words)) : sortOf(word);
  // Names are most likely in scope just before the word, and mean nothing in another file.
  constexpr size_t nearby = 40;
  ArrayRef<StringRef> source = llvm::isAlpha(sort) && below(2) != 0 ? foreign : words;
  if (sort == '%')
    source = source.take_front(index + 1).take_back(nearby);
  std::vector<StringRef> alike;
  llvm::copy_if(source, std::back_inserter(alike), [&](StringRef w) { return sortOf(w) == sort; });
  std::string other =
      sort == '0' || alike.empty() ? std::to_string(pick(Extremes)) : pick(alike).str();
  if (below(8) == 0)
    text.insert(at, other + ", ");
  else if (below(8) == 0 && at >= 2 && text.compare(at - 2, 2, ", ") == 0)
    text.erase(at - 2, word.size() + 2);
  else
    text.replace(at, word.size(), other);
}

//===--- Protobuf -------------------------------------------------------------------------===//

bool Mutator::editMessage(std::string &bytes, unsigned depth) {
  constexpr unsigned deepest = 12, mostFieldNumbers = 20;
  std::vector<Field> fields = splitFields(bytes);
  if (fields.empty() || depth > deepest)
    return false;
  // The larger of two, so that graphs get more edits than the header.
  Field *first = &pick(fields), *second = &pick(fields);
  Field &field = depth < 2 && second->payload.size() > first->payload.size() ? *second : *first;
  auto place = fields.begin() + (&field - fields.data());
  switch (below(depth < 2 ? 32 : 16)) {
  case 0:
    fields.erase(place);
    break;
  case 1:
    fields.insert(place, Field(pick(fields)));
    break;
  case 2:
    std::swap(field, pick(fields));
    break;
  case 3:
    field.tag = (1 + below(mostFieldNumbers)) << 3 | field.type();
    break;
  default:
    constexpr size_t mostEnumValues = 42;
    if (field.type() == Varint)
      field.number = below(2) != 0 ? below(mostEnumValues) : static_cast<uint64_t>(pick(Extremes));
    else if (!editMessage(field.payload, depth + 1))
      editBytes(field.payload);
  }

  bytes = joinFields(fields, /*tagSize=*/below(64) == 0 ? 3 : 0);
  return true;
}

std::string Mutator::mutant(ArrayRef<std::string> seeds) {
  std::string input = pick(seeds);
  do {
    if (below(16) == 0)
      editBytes(input);
    else if (!editMessage(input, 0))
      editText(input, pick(seeds));
  } while (below(2) != 0);
  return input;
}

} // namespace anf::fuzz
