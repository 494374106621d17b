#pragma once

#include <dnnl.hpp>

#include <mutex>
#include <vector>

#include "kernels/cpu/simd.h"
#include "kernels/ops.h"

// Matrix products on oneDNN, without autograd.

namespace tissueformer::kernels::cpu {

inline const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

inline simd::RowsView rows_of(const Tensor& matrix) {
  if (!matrix.defined()) return {};
  return {matrix.data_ptr(), matrix.stride(0), matrix.scalar_type() == at::kBFloat16};
}

/// A weight as a product's right operand. It is made once for each version of the weight.
struct PackedOperand {
  /// All of it or, in int8, a block of columns each.
  std::vector<dnnl::memory> blocks;
  /// In int8, the steps and offsets that `simd::quantise` gave.
  Tensor scales;
  int64_t version = -1;
  std::mutex mutex;
};

struct Epilogue {
  Tensor bias = {};
  /// ReLU or GELU.
  Activation activation = Activation::kNone;
  Tensor residual = {};
  /// Add to what the result holds.
  bool accumulates = false;
};

/// result = left x right, in the type of `left`. With `packed`, `right` is an fp32 weight.
void float_product(const Tensor& left, const Tensor& right, PackedOperand* packed,
                   const Epilogue& epilogue, const Tensor& result);
/// The same in int8, without `accumulates`. `left` must be contiguous.
void int8_product(const Tensor& left, const Tensor& right, PackedOperand& packed,
                  const Epilogue& epilogue, const Tensor& result);

}  // namespace tissueformer::kernels::cpu
