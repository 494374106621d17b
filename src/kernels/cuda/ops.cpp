#include "kernels/cuda/ops.h"

#include <ATen/ops/_flash_attention_forward.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include "kernels/cuda/runtime.h"
#include "kernels/reference.h"

namespace tissueformer::kernels::cuda {

// ATen sums in fp32 whatever the type, so the rows need no conversion.
Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon) {
  return at::layer_norm(x, {x.size(1)}, gain.to(x.dtype()), bias.to(x.dtype()), epsilon);
}

Tensor attention(const Tensor& queries, const Tensor& keys_values, const Tensor& query_offsets,
                 const Tensor& key_offsets, int64_t heads) {
  const int64_t count = query_offsets.numel() - 1;
  const auto longest_query = query_offsets.diff().max().item<int64_t>();
  const auto longest_key = key_offsets.diff().max().item<int64_t>();
  const Tensor q = queries.unflatten(1, {heads, -1});
  const auto kv = keys_values.unflatten(1, {2, heads, -1}).unbind(1);

  // Sequences of one length need no offsets on the device, and so can be part of a CUDA graph. A
  // grid has room for no more of them than this.
  constexpr int64_t kMostInGrid = 65'535;
  if (count * longest_query == q.size(0) && count * longest_key == keys_values.size(0) &&
      count <= kMostInGrid) {
    const auto batched = [&](const Tensor& x) {
      return x.unflatten(0, {count, -1}).transpose(1, 2);
    };
    return at::scaled_dot_product_attention(batched(q), batched(kv[0]), batched(kv[1]))
        .transpose(1, 2)
        .reshape(queries.sizes());
  }
  if (q.scalar_type() != at::kBFloat16 || q.size(2) % 8 != 0 || q.size(2) > 128 ||
      count > kMostInGrid)
    return reference::attention(queries, keys_values, query_offsets, key_offsets, heads);
  const auto placed = [&](const Tensor& offsets) {
    return to_device(offsets.to(at::kInt), q.device());
  };
  return std::get<0>(at::_flash_attention_forward(q, kv[0], kv[1], placed(query_offsets),
                                                  placed(key_offsets), longest_query, longest_key,
                                                  /*dropout_p=*/0, /*is_causal=*/false,
                                                  /*return_debug_mask=*/false))
      .reshape(queries.sizes());
}

Precision fast_precisions(at::Device device) {
  // Flash attention and bf16 both came with Ampere.
  return {.bf16 = describe(device).generation >= 8};
}

}  // namespace tissueformer::kernels::cuda
