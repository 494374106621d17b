#include "kernels/reference.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>

namespace tissueformer::kernels::reference {
namespace {

struct Padded {
  /// sequences x longest x columns
  Tensor rows;
  /// sequences x longest
  Tensor is_real;
};

Padded pad(const Tensor& packed, const Tensor& offsets) {
  const Tensor lengths = offsets.diff().unsqueeze(1);
  const Tensor positions = at::arange(lengths.max().item<int64_t>());
  const Tensor rows =
      (offsets.slice(0, 0, -1).unsqueeze(1) + positions).clamp_max(packed.size(0) - 1);
  return {packed.index_select(0, rows.flatten().to(packed.device())).unflatten(0, rows.sizes()),
          (positions < lengths).to(packed.device())};
}

}  // namespace

Tensor activate(const Tensor& x, Activation activation) {
  switch (activation) {
    case Activation::kRelu:
      return x.relu();
    case Activation::kGelu:
      return at::gelu(x);
    case Activation::kTanh:
      return x.tanh();
    default:
      return x;
  }
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Activation activation,
              const Tensor& residual) {
  const Tensor y = activate(at::linear(x, weight.to(x.dtype()), bias.to(x.dtype())), activation);
  return residual.defined() ? y + residual : y;
}

Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon) {
  return at::layer_norm(x.to(at::kFloat), {x.size(1)}, gain, bias, epsilon).to(x.dtype());
}

Tensor attention(const Tensor& queries, const Tensor& keys_values, const Tensor& query_offsets,
                 const Tensor& key_offsets, int64_t heads) {
  const auto by_head = [&](const Tensor& x) { return x.unflatten(2, {heads, -1}).transpose(1, 2); };
  const Padded q = pad(queries, query_offsets);
  const Padded kv = pad(keys_values, key_offsets);
  const auto halves = kv.rows.chunk(2, 2);
  const Tensor attended =
      at::scaled_dot_product_attention(by_head(q.rows), by_head(halves[0]), by_head(halves[1]),
                                       kv.is_real.unsqueeze(1).unsqueeze(1));
  return attended.transpose(1, 2)
      .reshape({-1, queries.size(1)})
      .index_select(0, q.is_real.flatten().nonzero().flatten());
}

Tensor sparse_product(const SparseTensor& sparse, const Tensor& dense) {
  const auto device = dense.device();
  return std::get<0>(
      at::embedding_bag(dense, to_device(sparse.indices, device).to(at::kLong),
                        to_device(sparse.offsets, device), /*scale_grad_by_freq=*/false,
                        /*mode=*/0, /*sparse=*/false, to_device(sparse.values, device),
                        /*include_last_offset=*/true));
}

}  // namespace tissueformer::kernels::reference
