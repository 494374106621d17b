#pragma once

#include <cstdint>
#include <string>

#include "runtime/json.h"

namespace tissueformer {

struct TransformerConfig {
  int64_t layers = 0;
  int64_t heads = 1;
  int64_t feed_forward = 0;
  /// "relu" or "gelu".
  std::string activation = "gelu";
  double norm_epsilon = 1e-5;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TransformerConfig, layers, heads, feed_forward, activation,
                                   norm_epsilon)

}  // namespace tissueformer
