#pragma once

#include <cstdint>
#include <functional>

namespace tissueformer {

int thread_count();

/// Calls `work(begin, end)` on blocks of `grain` items of [0, count), on all threads, and rethrows
/// the first exception. Blocks do not depend on the thread count, so neither do their results.
/// Inside another parallel loop it runs on the calling thread.
void parallel_for(int64_t count, int64_t grain,
                  const std::function<void(int64_t begin, int64_t end)>& work);

/// Calls `work(i)` for each i in [0, count), one item a task.
void parallel_each(int64_t count, const std::function<void(int64_t)>& work);

inline int64_t block_count(int64_t count, int64_t grain) {
  return (count + grain - 1) / grain;
}

}  // namespace tissueformer
