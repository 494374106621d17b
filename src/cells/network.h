#pragma once

#include <cstdint>
#include <optional>

#include "cells/groups.h"
#include "cells/presets.h"
#include "data/sparse_rows.h"
#include "nn/transformer.h"

namespace tissueformer {

/// The TissueFormer's layers. A cell is projected and embedded once, whatever groups it is in.
class Network {
 public:
  Network(Parameters& parameters, const ModelConfig& config, int64_t genes, int64_t classes,
          bool bf16);

  /// One row a cell, from the tokenizer's rows.
  Tensor project(SparseRows tokens) const;

  /// Uninitialised room for that many cells' projections.
  Tensor new_projections(int64_t cells) const;

  /// Finishes value embeddings by subtracting a baseline from the tokens; rank embeddings need
  /// none. `baselines` is sections x genes, and `sections` has each cell's, if there are several.
  Tensor embed(const Tensor& projected, const Tensor& baselines, const Tensor& sections = {}) const;

  /// Logits, one row a group.
  Tensor classify(const Tensor& embeddings, Groups groups) const;

 private:
  at::Device device_;
  at::ScalarType block_type_;
  int64_t radii_;
  Tensor token_table_;
  Tensor position_table_;
  LayerNorm embedding_norm_;
  Transformer cell_layers_;
  std::optional<Linear> pooler_;
  Transformer set_layers_;
  std::optional<Linear> hidden_;
  Linear classifier_;
};

}  // namespace tissueformer
