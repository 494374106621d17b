#pragma once

#include <functional>
#include <span>

#include "kernels/ops.h"

// What needs CUDA's and NCCL's own headers. A build without them has no_runtime.cpp, and no GPU.

namespace tissueformer::kernels::cuda {

int gpu_count();

struct Gpu {
  /// The major number of its compute capability.
  int generation = 0;
  int64_t bytes = 0;
};

Gpu describe(at::Device device);

using Function = std::function<Tensor(const Tensor&)>;

/// `function`, run as a CUDA graph for inputs of the first one's shape. Its work must depend on
/// that shape alone, need no gradients and copy nothing from the CPU.
Function replayed(const Function& function);

/// Replaces contiguous fp32 tensors by their sums over the ranks, each of which has its own GPU.
void sum_over_ranks(std::span<const Tensor> tensors);

}  // namespace tissueformer::kernels::cuda
