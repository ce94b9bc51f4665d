#include "Profile.h"

#include "anf/Support/Escape.h"

#include "llvm/Support/Format.h"

#include <map>

namespace anf {

void Profile::add(const CNode &node, double seconds) {
  Time &time = OfNodes[&node];
  time = {time.seconds + seconds, time.calls + 1};
}

void Profile::print(double totalSeconds, bool byNode, raw_ostream &stream) const {
  std::map<std::string, Time> byLabel;
  Time ofKernels;
  for (auto [node, time] : OfNodes) {
    std::string label = escape(node->opName());
    if (byNode)
      label +=
          " " + (node->name().empty() ? "#" + std::to_string(node->id()) : escape(node->name()));
    for (Time *sum : {&byLabel[label], &ofKernels})
      *sum = {sum->seconds + time.seconds, sum->calls + time.calls};
  }
  std::vector<std::pair<std::string, Time>> rows(byLabel.begin(), byLabel.end());
  llvm::stable_sort(
      rows, [](const auto &a, const auto &b) { return a.second.seconds > b.second.seconds; });
  rows.push_back({"(between kernels)", {totalSeconds - ofKernels.seconds, 0}});
  rows.push_back({"(the run)", {totalSeconds, ofKernels.calls}});
  stream << "        ms  share    calls  operator\n";
  for (const auto &[label, time] : rows)
    stream << llvm::format("%10.3f %5.1f%% %8llu  ", time.seconds * 1e3,
                           100 * time.seconds / totalSeconds,
                           static_cast<unsigned long long>(time.calls))
           << label << '\n';
}

} // namespace anf
