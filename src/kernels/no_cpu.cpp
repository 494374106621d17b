// Stands in for cpu/ in a build without oneDNN and Highway.

#include "kernels/cpu/ops.h"
#include "kernels/reference.h"

namespace tissueformer::kernels {

std::shared_ptr<PackedWeight> make_packed_weight(Precision /*precision*/) {
  return nullptr;
}

namespace cpu {

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Activation activation,
              const Tensor& residual, const std::shared_ptr<PackedWeight>& /*packed*/) {
  return reference::linear(x, weight, bias, activation, residual);
}

Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon) {
  return reference::layer_norm(x, gain, bias, epsilon);
}

Tensor attention(const Tensor& queries, const Tensor& keys_values, const Tensor& query_offsets,
                 const Tensor& key_offsets, int64_t heads) {
  return reference::attention(queries, keys_values, query_offsets, key_offsets, heads);
}

Tensor sparse_product(const SparseTensor& sparse, const Tensor& dense) {
  return reference::sparse_product(sparse, dense);
}

Precision fast_precisions() {
  return {};
}

}  // namespace cpu
}  // namespace tissueformer::kernels
