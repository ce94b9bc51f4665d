// Writing large weights, in a model's file or in one beside it.
#ifndef ANF_LIB_FORMATS_DATAFILE_H
#define ANF_LIB_FORMATS_DATAFILE_H

#include "anf/Support/OutputFile.h"

namespace anf {

/// Having no buffer, it sees each large weight as the one view that it is.
class WeightStream final : public raw_ostream {
public:
  explicit WeightStream(OutputFile &file) : raw_ostream(/*unbuffered=*/true), File(file) {}

private:
  void write_impl(const char *data, size_t size) override {
    constexpr size_t worthSystemCalls = size_t{64} << 10;
    if (size >= worthSystemCalls)
      File.writeLarge({data, size});
    else
      File.stream().write(data, size);
  }
  uint64_t current_pos() const override { return File.stream().tell(); }

  OutputFile &File;
};

/// Fails if writing a data file there would harm another model.
Error checkDataFile(StringRef path, const OutputFile &model);

/// Renames both into place, or neither: the old model would read wrong weights from the new data.
Error commitTogether(OutputFile &data, OutputFile &model);

} // namespace anf

#endif // ANF_LIB_FORMATS_DATAFILE_H
