// Lines that occur once on each side anchor the diff, and matches grow outwards from them. Most
// lines of a model define a name, so most are anchors.
#include "LineDiff.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/WithColor.h"

namespace anf {

namespace {

using Lines = SmallVector<StringRef, 0>;

struct LinePair {
  size_t before;
  size_t after;
};

/// The lines from `begin` up to `end` differ.
struct ChangedLines {
  LinePair begin;
  LinePair end;
};

} // namespace

static Lines splitLines(StringRef text) {
  Lines lines;
  text.split(lines, '\n');
  if (lines.back().empty())
    lines.pop_back();
  return lines;
}

static std::vector<LinePair> uniqueCommonLines(const Lines &before, const Lines &after) {
  struct Occurrences {
    size_t before = 0;
    size_t after = 0;
    size_t lastAfter = 0;
  };
  llvm::DenseMap<StringRef, Occurrences> table;
  for (StringRef line : before)
    ++table[line].before;
  for (size_t index = 0; index < after.size(); ++index) {
    Occurrences &found = table[after[index]];
    ++found.after;
    found.lastAfter = index;
  }
  std::vector<LinePair> pairs;
  for (size_t index = 0; index < before.size(); ++index)
    if (Occurrences found = table.lookup(before[index]); found.before == 1 && found.after == 1)
      pairs.push_back({index, found.lastAfter});
  return pairs;
}

/// The most pairs that are in order on both sides: a longest increasing subsequence.
static std::vector<LinePair> longestOrderedRun(ArrayRef<LinePair> pairs) {
  std::vector<size_t> tails, previous(pairs.size());
  for (size_t index = 0; index < pairs.size(); ++index) {
    auto place = llvm::partition_point(
        tails, [&](size_t tail) { return pairs[tail].after < pairs[index].after; });
    previous[index] = place == tails.begin() ? index : *std::prev(place);
    if (place == tails.end())
      tails.push_back(index);
    else
      *place = index;
  }
  std::vector<LinePair> run(tails.size());
  size_t index = tails.empty() ? 0 : tails.back();
  for (LinePair &pair : llvm::reverse(run))
    pair = pairs[std::exchange(index, previous[index])];
  return run;
}

static std::vector<ChangedLines> findChangedLines(const Lines &before, const Lines &after) {
  std::vector<LinePair> anchors = longestOrderedRun(uniqueCommonLines(before, after));
  anchors.push_back({before.size(), after.size()});
  std::vector<ChangedLines> changes;
  LinePair begin{0, 0};
  for (LinePair anchor : anchors) {
    LinePair end = anchor;
    auto bothRemain = [&] { return begin.before < end.before && begin.after < end.after; };
    while (bothRemain() && before[begin.before] == after[begin.after])
      begin = {begin.before + 1, begin.after + 1};
    while (bothRemain() && before[end.before - 1] == after[end.after - 1])
      end = {end.before - 1, end.after - 1};
    if (begin.before < end.before || begin.after < end.after)
      changes.push_back({begin, end});
    begin = {anchor.before + 1, anchor.after + 1};
  }
  return changes;
}

static void printMarked(raw_ostream &out, char mark, const Lines &lines, size_t begin, size_t end) {
  if (begin == end)
    return;
  llvm::WithColor colored(out, mark == '-'   ? raw_ostream::RED
                               : mark == '+' ? raw_ostream::GREEN
                                             : raw_ostream::SAVEDCOLOR);
  for (size_t index = begin; index < end; ++index)
    out << (Twine(mark) + lines[index] + "\n").str();
}

/// An empty range is named after the line before it.
static std::string hunkRange(size_t begin, size_t end) {
  return std::to_string(begin == end ? begin : begin + 1) + "," + std::to_string(end - begin);
}

void printLineDiff(StringRef beforeText, StringRef afterText, raw_ostream &out) {
  constexpr size_t context = 2;
  Lines before = splitLines(beforeText), after = splitLines(afterText);
  std::vector<ChangedLines> changes = findChangedLines(before, after);
  StringRef graph;
  size_t scanned = 0;
  for (ArrayRef<ChangedLines> rest = changes; !rest.empty();) {
    size_t count = 1;
    while (count < rest.size() &&
           rest[count].begin.before - rest[count - 1].end.before <= 2 * context)
      ++count;
    ArrayRef<ChangedLines> hunk = rest.take_front(count);
    rest = rest.drop_front(count);

    LinePair first = hunk.front().begin, last = hunk.back().end;
    size_t lead = std::min(context, first.before);
    size_t trail = std::min(context, before.size() - last.before);
    for (; scanned <= first.before && scanned < before.size(); ++scanned)
      if (startsWith(before[scanned], "graph "))
        graph = before[scanned].split('(').first;
    out << "@@ -" << hunkRange(first.before - lead, last.before + trail) << " +"
        << hunkRange(first.after - lead, last.after + trail) << " @@" << (graph.empty() ? "" : " ")
        << graph << "\n";

    size_t printed = first.before - lead;
    for (const ChangedLines &change : hunk) {
      printMarked(out, ' ', before, printed, change.begin.before);
      printMarked(out, '-', before, change.begin.before, change.end.before);
      printMarked(out, '+', after, change.begin.after, change.end.after);
      printed = change.end.before;
    }
    printMarked(out, ' ', before, printed, printed + trail);
  }
}

} // namespace anf
