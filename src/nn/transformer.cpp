#include "nn/transformer.h"

#include <ATen/ops/arange.h>

#include "runtime/console.h"
#include "runtime/error.h"

namespace tissueformer {

Readout Readout::firsts(const Tensor& sequence_offsets) {
  return {sequence_offsets.slice(0, 0, -1), at::arange(sequence_offsets.numel())};
}

Transformer::Transformer(Parameters& parameters, const std::string& name, int64_t width,
                         const TransformerConfig& config)
    : heads_(config.heads),
      activation_(config.activation == "relu" ? Activation::kRelu : Activation::kGelu) {
  if (heads_ < 1 || width % heads_ != 0)
    refuse("{} heads do not divide a width of {}", heads_, width);
  for (int64_t layer = 0; layer < config.layers; ++layer) {
    const std::string prefix = std::format("{}.{}.", name, layer);
    const auto linear = [&](const char* part, int64_t inputs, int64_t outputs) {
      return Linear(parameters, prefix + part, inputs, outputs, kTransformerDeviation);
    };
    const auto norm = [&](const char* part) {
      return LayerNorm(parameters, prefix + part, width, config.norm_epsilon);
    };
    blocks_.push_back({linear("query", width, width), linear("key_value", width, 2 * width),
                       linear("attention_output", width, width), norm("attention_norm"),
                       linear("up", width, config.feed_forward),
                       linear("down", config.feed_forward, width), norm("output_norm")});
  }
}

Tensor Transformer::apply(const Block& block, Tensor x, const Sequences& sequences,
                          const Readout& readout) const {
  const auto gather = [](const Tensor& from, const Tensor& rows) {
    return rows.defined() ? from.index_select(0, rows.to(from.device())) : from;
  };
  const Tensor keys_values = gather(block.key_value(x), sequences.rows);
  Tensor queries;
  Tensor query_offsets = sequences.offsets;
  if (readout.positions.defined()) {
    x = gather(x, sequences.rows.defined() ? gather(sequences.rows, readout.positions)
                                           : readout.positions);
    queries = block.query(x);
    query_offsets = readout.offsets;
  } else {
    queries = gather(block.query(x), sequences.rows);
    x = gather(x, sequences.rows);
  }
  const Tensor attended =
      kernels::attention(queries, keys_values, query_offsets, sequences.offsets, heads_);
  x = block.attention_norm(block.attention_output.added_to(x, attended));
  return block.output_norm(block.down.added_to(x, block.up(x, activation_)));
}

Tensor Transformer::operator()(Tensor x, const Sequences& sequences, const Readout& readout) const {
  for (const Block& block : blocks_) {
    check_interrupt();
    x = apply(block, x, &block == &blocks_.front() ? sequences : Sequences{sequences.offsets},
              &block == &blocks_.back() ? readout : Readout());
  }
  return x;
}

}  // namespace tissueformer
