#pragma once

#include "kernels/ops.h"

// The operations of kernels/ops.h for which a GPU has something quicker than the reference.

namespace tissueformer::kernels::cuda {

Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon);
Tensor attention(const Tensor& queries, const Tensor& keys_values, const Tensor& query_offsets,
                 const Tensor& key_offsets, int64_t heads);
Precision fast_precisions(at::Device device);

}  // namespace tissueformer::kernels::cuda
