#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/text.h"

namespace tissueformer {

/// commands/options.cpp documents each field.
struct PathwayFitOptions {
  Names flows;
  std::string token_start = "sets";
  std::optional<int64_t> steps;
  double learning_rate = 3e-3;
  bool resume = false;
};

}  // namespace tissueformer
