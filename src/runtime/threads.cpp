#include "runtime/threads.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "runtime/console.h"

namespace tissueformer {

int thread_count() {
  return omp_get_max_threads();
}

void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& work) {
  const int64_t blocks = block_count(count, grain);
  const auto run = [&](int64_t block) {
    work(block * grain, std::min(count, (block + 1) * grain));
  };
  if (blocks <= 1 || omp_in_parallel() != 0) {
    for (int64_t block = 0; block < blocks; ++block) run(block);
    return;
  }
  std::exception_ptr failure;
  std::atomic<bool> failed = false;
#pragma omp parallel for schedule(dynamic)
  for (int64_t block = 0; block < blocks; ++block) {
    if (failed) continue;
    try {
      check_interrupt();
      run(block);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_each(int64_t count, const std::function<void(int64_t)>& work) {
  parallel_for(count, 1, [&](int64_t index, int64_t /*end*/) { work(index); });
}

}  // namespace tissueformer
