#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cells/presets.h"
#include "data/input_options.h"
#include "runtime/options.h"

// Each command's options. This part links without LibTorch, so that the CLI can answer --help and
// reject a bad command line at once.

namespace tissueformer {

struct RunOptions {
  std::optional<int64_t> threads;
  bool quiet = false;
  std::string config;
};

struct ComputeOptions {
  std::string device = "auto";
  std::string precision = "auto";
  int64_t seed = 0;
};

struct InspectOptions {
  bool json = false;
  InputOptions input;
  RunOptions run;
};

struct ConvertOptions {
  std::string output;
  InputOptions input;
  RunOptions run;
};

struct SimulateOptions {
  std::string output;
  int64_t brains = 4;
  int64_t cells = 400'000;
  int64_t seed = 0;
  RunOptions run;
};

struct TrainOptions {
  std::string label;
  std::string output;
  Names query;
  FitOptions fit;
  InputOptions input;
  ComputeOptions compute;
  RunOptions run;
};

struct EvaluateOptions : TrainOptions {
  std::string hold_out;
  std::optional<int64_t> folds;
};

struct PredictOptions {
  std::string model;
  std::string output;
  std::string report;
  InputOptions input;
  ComputeOptions compute;
  RunOptions run;
};

struct MapOptions {
  std::string color;
  std::string output;
  InputOptions input;
  RunOptions run;
};

OptionList options_of(InspectOptions& options);
OptionList options_of(ConvertOptions& options);
OptionList options_of(SimulateOptions& options);
OptionList options_of(TrainOptions& options);
OptionList options_of(EvaluateOptions& options);
OptionList options_of(PredictOptions& options);
OptionList options_of(MapOptions& options);

/// Every command with its options, as data. The CLI's parser, the Python functions, their stubs
/// and the reference page are all made from it.
Json command_reference();

}  // namespace tissueformer
