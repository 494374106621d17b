#include "kernels/cuda/runtime.h"

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAGuard.h>
#include <nccl.h>

#include <mutex>

#include "runtime/ranks.h"

namespace tissueformer::kernels::cuda {
namespace {

class Replay {
 public:
  explicit Replay(Function function) : function_(std::move(function)) {}

  Tensor operator()(const Tensor& x) {
    const std::scoped_lock lock(mutex_);
    const c10::cuda::CUDAGuard on_device(x.device());
    if (!input_.defined()) record(x);
    if (x.sizes() != input_.sizes()) return function_(x);
    input_.copy_(x);
    graph_.replay();
    return output_.clone();
  }

 private:
  void record(const Tensor& x) {
    input_ = x.clone();
    c10::cuda::getCurrentCUDAStream().synchronize();
    // The default stream cannot be recorded.
    const c10::cuda::CUDAStream stream = c10::cuda::getStreamFromPool();
    const c10::cuda::CUDAStreamGuard on_stream(stream);
    // Nor can the libraries' set-up, which a first call gets done.
    function_(input_);
    stream.synchronize();
    graph_.capture_begin({0, 0}, cudaStreamCaptureModeThreadLocal);
    output_ = function_(input_);
    graph_.capture_end();
  }

  Function function_;
  std::mutex mutex_;
  at::cuda::CUDAGraph graph_;
  Tensor input_;
  Tensor output_;
};

void check(ncclResult_t result) {
  if (result != ncclSuccess)
    throw std::runtime_error(std::string("NCCL failed: ") + ncclGetErrorString(result) +
                             ". Check that each rank has a GPU of its own.");
}

ncclComm_t connect() {
  std::vector<ncclUniqueId> id(1);
  if (ranks::is_first()) check(ncclGetUniqueId(id.data()));
  ranks::broadcast(id, 0);
  ncclComm_t communicator = nullptr;
  check(ncclCommInitRank(&communicator, ranks::count(), id.front(), ranks::own()));
  return communicator;
}

}  // namespace

int gpu_count() {
  return c10::cuda::device_count();
}

Gpu describe(at::Device device) {
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, std::max<int>(device.index(), 0)));
  return {properties.major, static_cast<int64_t>(properties.totalGlobalMem)};
}

Function replayed(const Function& function) {
  return [replay = std::make_shared<Replay>(function)](const Tensor& x) { return (*replay)(x); };
}

void sum_over_ranks(std::span<const Tensor> tensors) {
  // Unlike LibTorch's guard, this always makes the device current, as NCCL needs.
  C10_CUDA_CHECK(cudaSetDevice(tensors.front().device().index()));
  static ncclComm* const communicator = connect();
  check(ncclGroupStart());
  for (const Tensor& tensor : tensors) {
    check(ncclAllReduce(tensor.data_ptr(), tensor.data_ptr(), tensor.numel(), ncclFloat, ncclSum,
                        communicator, c10::cuda::getCurrentCUDAStream(tensor.device().index())));
  }
  check(ncclGroupEnd());
}

}  // namespace tissueformer::kernels::cuda
