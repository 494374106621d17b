#pragma once

#include <string>

#include "runtime/text.h"

namespace tissueformer {

/// How to read inputs. commands/options.cpp documents each field.
struct InputOptions {
  std::string layer = "X";
  std::string value_scale = "auto";
  std::string coords = "spatial";
  std::string section;
  std::string donor;
  Names subset;
  Names exclude_genes;
};

}  // namespace tissueformer
