#include "nn/hardware.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/InferenceMode.h>
#include <mimalloc.h>

#include <regex>

#include "kernels/ops.h"
#include "runtime/error.h"

namespace tissueformer {
namespace {

// The system's allocator returns large blocks to the kernel at once, and then a training step
// spends much of its time in page faults.
struct ReusingAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t size) override {
    void* data = mi_malloc_aligned(size, 64);
    if (data == nullptr) throw std::bad_alloc();
    return {data, data, mi_free, c10::Device(c10::kCPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return mi_free; }
  void copy_data(void* to, const void* from, size_t size) const override {
    default_copy_data(to, from, size);
  }
};

}  // namespace

Hardware choose_hardware(const std::string& device, const std::string& precision) {
  Hardware hardware{device == "auto" ? (at::hasCUDA() ? "cuda" : "cpu") : device};
  if (!std::regex_match(hardware.device, std::regex("cpu|cuda(:[0-9]|:[1-9][0-9])?"))) {
    refuse("--device must be auto, cpu, cuda or cuda:N, but got '{}'.", device);
  }
  const at::Device chosen(hardware.device);
  if (chosen.is_cuda() && std::max<int>(chosen.index(), 0) >= static_cast<int>(at::getNumGPUs())) {
    refuse("--device {}: there is no such GPU, or this build lacks CUDA. Use --device cpu.",
           device);
  }
  hardware.bf16 = precision != "fp32" && kernels::has_fast_bf16(chosen);
  if (precision == "bf16" && !hardware.bf16) {
    refuse("--precision bf16: this CPU has no bf16 instructions. Use auto or fp32.");
  }
  return hardware;
}

struct ComputeScope::Previous {
  int threads = at::get_num_threads();
  c10::Allocator* allocator = c10::GetCPUAllocator();
  // The caller may be within torch.no_grad, torch.inference_mode or torch.autocast.
  c10::InferenceMode with_gradients{false};
  c10::impl::ExcludeDispatchKeyGuard no_autocast{c10::autocast_dispatch_keyset};
};

ComputeScope::ComputeScope(std::optional<int64_t> threads)
    : previous_(std::make_unique<Previous>()) {
  static ReusingAllocator allocator;
  mi_option_set_default(mi_option_purge_delay, 10'000);
  c10::SetCPUAllocator(&allocator);
  if (threads) at::set_num_threads(static_cast<int>(*threads));
}

ComputeScope::~ComputeScope() {
  if (at::get_num_threads() != previous_->threads) at::set_num_threads(previous_->threads);
  c10::SetCPUAllocator(previous_->allocator);
  mi_collect(true);
}

}  // namespace tissueformer
