#pragma once

#include "kernels/ops.h"

// The operations of ops.h in plain ATen, for any device. The CPU kernels are tested against them.

namespace tissueformer::kernels::reference {

Tensor activate(const Tensor& x, Activation activation);
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Activation activation,
              const Tensor& residual);
Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon);
Tensor attention(const Tensor& queries, const Tensor& keys_values, const Tensor& query_offsets,
                 const Tensor& key_offsets, int64_t heads);
Tensor sparse_product(const SparseTensor& sparse, const Tensor& dense);

}  // namespace tissueformer::kernels::reference
