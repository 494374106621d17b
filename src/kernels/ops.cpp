#include "kernels/ops.h"

#include "kernels/cpu/ops.h"
#include "kernels/reference.h"

namespace tissueformer::kernels {

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Activation activation,
              const Tensor& residual, const std::shared_ptr<PackedWeight>& packed) {
  // oneDNN generates code for each new shape, which takes longer than a small product does.
  constexpr int64_t kFewestWeights = int64_t{1} << 16U;
  return x.is_cpu() && weight.numel() >= kFewestWeights
             ? cpu::linear(x, weight, bias, activation, residual, packed)
             : reference::linear(x, weight, bias, activation, residual);
}

Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon) {
  return x.is_cpu() ? cpu::layer_norm(x, gain, bias, epsilon)
                    : reference::layer_norm(x, gain, bias, epsilon);
}

Tensor attention(const Tensor& queries, const Tensor& keys_values, const Tensor& query_offsets,
                 const Tensor& key_offsets, int64_t heads) {
  return queries.is_cpu()
             ? cpu::attention(queries, keys_values, query_offsets, key_offsets, heads)
             : reference::attention(queries, keys_values, query_offsets, key_offsets, heads);
}

Tensor sparse_product(const SparseTensor& sparse, const Tensor& dense) {
  return dense.is_cpu() ? cpu::sparse_product(sparse, dense)
                        : reference::sparse_product(sparse, dense);
}

bool has_fast_bf16(at::Device device) {
  return !device.is_cpu() || cpu::has_fast_bf16();
}

}  // namespace tissueformer::kernels
