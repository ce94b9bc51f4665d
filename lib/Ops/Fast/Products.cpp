#include "Products.h"

#include "anf/Support/Threads.h"
#include "anf/Support/Tool.h"

#include <atomic>
#include <dlfcn.h>
#include <oneapi/dnnl/dnnl_version.h>

namespace anf::ops::fast {

namespace {
struct Library {
  Library();
  template <typename Function> void find(Function *&function, const char *name) {
    function = handle ? reinterpret_cast<Function *>(dlsym(handle, name)) : nullptr;
  }

  void *handle;
  int (*sgemm)(char, char, int64_t, int64_t, int64_t, float, const void *, int64_t, const void *,
               int64_t, float, float *, int64_t);
  // OpenMP's, as the library links it. Threads of our own would contend with those that it keeps.
  void (*parallel)(void (*)(void *), void *, unsigned, unsigned);
  int (*threadNumber)();
  int (*numThreads)();
  void (*setNumThreads)(int);
};
} // namespace

static std::atomic<const Library *> Loaded = nullptr;

Library::Library() {
  std::string name = "libdnnl.so." + std::to_string(DNNL_VERSION_MAJOR);
  // The wheel has a copy under a name of its own, since MindSpore brings another under the usual
  // one.
  handle = dlopen("libanf-dnnl.so", RTLD_LAZY | RTLD_LOCAL);
  if (!handle)
    handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!handle)
    reportWarning(Twine(dlerror()) + "; large kernels will be slow");
  find(sgemm, "dnnl_sgemm");
  find(parallel, "GOMP_parallel");
  find(threadNumber, "omp_get_thread_num");
  find(numThreads, "omp_get_num_threads");
  find(setNumThreads, "omp_set_num_threads");
  if (sgemm && parallel)
    Loaded = this;
}

bool suitsProduct(const OpCall &call, DType dtype, double multiplications) {
  if (call.isRepeatable() || dtype != DType::F32 || multiplications < 0x1p16)
    return false;
  static const Library library;
  if (Loaded)
    library.setNumThreads(static_cast<int>(threadLimit()));
  return Loaded != nullptr;
}

void multiply(int64_t rows, int64_t columns, int64_t depth, Matrix a, Matrix b, float *result,
              int64_t resultStride, bool adds) {
  // With valid sizes, it fails only for want of memory.
  if (Loaded.load()->sgemm(a.isTransposed ? 'T' : 'N', b.isTransposed ? 'T' : 'N', rows, columns,
                           depth, 1, a.bytes, a.stride, b.bytes, b.stride, adds ? 1 : 0, result,
                           resultStride) != 0)
    llvm::report_bad_alloc_error("a matrix product failed");
}

void inParallel(int64_t count, int64_t elements, function_ref<void(int64_t, int64_t)> work) {
  const Library *library = Loaded;
  if (!library || count < 2 || elements < (1 << 15))
    return work(0, count);
  auto share = [&] {
    int64_t thread = library->threadNumber(), threads = library->numThreads();
    work(count * thread / threads, count * (thread + 1) / threads);
  };
  library->parallel([](void *task) { (*static_cast<decltype(share) *>(task))(); }, &share,
                    threadLimit(), 0);
}

} // namespace anf::ops::fast
