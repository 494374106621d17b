#pragma once

#include <utility>

#include "cells/model.h"
#include "cells/network.h"
#include "nn/hardware.h"
#include "nn/parameters.h"

namespace tissueformer {

/// A model's parameters, and the network that computes with them.
struct Weights {
  /// The model's other fields must be set.
  Weights(const Model& model, Parameters source, const Hardware& hardware)
      : parameters(std::move(source)),
        network(parameters, model.config, std::ssize(model.genes), std::ssize(model.classes.levels),
                hardware.bf16) {}

  Parameters parameters;
  Network network;
};

/// Tokens that go through the transformer at once. On a CPU, larger batches fall out of cache; on a
/// GPU, training on more would need over 8 GB.
inline int64_t tokens_per_pass(at::Device device, bool training) {
  return device.is_cpu() ? (training ? 4096 : 1024) : (training ? 16'384 : 131'072);
}

}  // namespace tissueformer
