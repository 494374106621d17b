#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nn/layers.h"
#include "nn/transformer_config.h"

namespace tissueformer {

/// BERT's spread for new weights.
inline constexpr double kTransformerDeviation = 0.02;

/// Sequences packed end to end, without padding.
struct Sequences {
  /// int64, on the CPU. Sequence i has the positions from offsets[i] to offsets[i + 1].
  Tensor offsets;
  /// If defined, the input row at each position. A row that stands in many sequences then has its
  /// first projections computed once.
  Tensor rows = {};
};

/// The positions that the caller reads, if not all. The last block computes only these.
struct Readout {
  /// The first of each sequence.
  static Readout firsts(const Tensor& sequence_offsets);

  /// int64, on the CPU. Sequence i has those from offsets[i] to offsets[i + 1].
  Tensor positions = {};
  Tensor offsets = {};
};

/// Blocks of self-attention and feed-forward layers, each normalised after its residual, as in
/// BERT and in PyTorch's TransformerEncoderLayer.
class Transformer {
 public:
  Transformer(Parameters& parameters, const std::string& name, int64_t width,
              const TransformerConfig& config);

  /// There must be at least one block.
  Tensor operator()(Tensor x, const Sequences& sequences, const Readout& readout = {}) const;
  bool empty() const { return blocks_.empty(); }

 private:
  struct Block {
    Linear query;
    Linear key_value;
    Linear attention_output;
    LayerNorm attention_norm;
    Linear up;
    Linear down;
    LayerNorm output_norm;
  };

  Tensor apply(const Block& block, Tensor x, const Sequences& sequences,
               const Readout& readout) const;

  std::vector<Block> blocks_;
  int64_t heads_;
  Activation activation_;
};

}  // namespace tissueformer
