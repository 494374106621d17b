#pragma once

#include "kernels/ops.h"

// The operations of kernels/ops.h for CPU tensors.

namespace tissueformer::kernels::cpu {

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Activation activation,
              const Tensor& residual, const std::shared_ptr<PackedWeight>& packed);
Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon);
Tensor attention(const Tensor& queries, const Tensor& keys_values, const Tensor& query_offsets,
                 const Tensor& key_offsets, int64_t heads);
Tensor sparse_product(const SparseTensor& sparse, const Tensor& dense);
Precision fast_precisions();

}  // namespace tissueformer::kernels::cpu
