#include <stdexcept>

#include "kernels/cuda/runtime.h"

namespace tissueformer::kernels::cuda {
namespace {

[[noreturn]] void lacks_cuda() {
  throw std::logic_error("this build has no CUDA");
}

}  // namespace

int gpu_count() {
  return 0;
}

Gpu describe(at::Device /*device*/) {
  lacks_cuda();
}

Function replayed(const Function& /*function*/) {
  lacks_cuda();
}

void sum_over_ranks(std::span<const Tensor> /*tensors*/) {
  lacks_cuda();
}

}  // namespace tissueformer::kernels::cuda
