#include "kernels/ops.h"

#include "kernels/cpu/ops.h"
#include "kernels/cuda/ops.h"
#include "kernels/reference.h"

namespace tissueformer::kernels {

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Activation activation,
              const Tensor& residual, const std::shared_ptr<PackedWeight>& packed) {
  return x.is_cpu() ? cpu::linear(x, weight, bias, activation, residual, packed)
                    : reference::linear(x, weight, bias, activation, residual);
}

Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon) {
  return (x.is_cpu() ? cpu::layer_norm : cuda::layer_norm)(x, gain, bias, epsilon);
}

Tensor attention(const Tensor& queries, const Tensor& keys_values, const Tensor& query_offsets,
                 const Tensor& key_offsets, int64_t heads) {
  return (queries.is_cpu() ? cpu::attention : cuda::attention)(queries, keys_values, query_offsets,
                                                               key_offsets, heads);
}

Tensor sparse_product(const SparseTensor& sparse, const Tensor& dense) {
  return (dense.is_cpu() ? cpu::sparse_product : reference::sparse_product)(sparse, dense);
}

Precision fast_precisions(at::Device device) {
  return device.is_cpu() ? cpu::fast_precisions() : cuda::fast_precisions(device);
}

Tensor to_device(const Tensor& tensor, at::Device device) {
  if (device.is_cpu() || !tensor.is_cpu()) return tensor.to(device);
  return tensor.contiguous().pin_memory().to(device, tensor.scalar_type(), /*non_blocking=*/true);
}

}  // namespace tissueformer::kernels
