#pragma once

#include <optional>

#include "histology/model/pathway_network.h"
#include "histology/slides/slide.h"
#include "runtime/json.h"

namespace tissueformer::histology {

enum class NetworkInputs : uint8_t {
  /// The encoder's features and then the corrected colour statistics.
  kFeatures,
  /// The corrected colour statistics alone. Among a thousand features, a network finds little of
  /// what they say in their context.
  kColours,
  /// The features and the colours as scanned, standardised within the slide, and with outputs that
  /// are centred on it. A crop then gets other values than the whole. Only stored models have it.
  kWithinSlide,
};
constexpr auto spellings(NetworkInputs) {
  return std::array{"features", "colours", "within slide"};
}

/// A row for each patch, before any scaling. On the CPU.
Tensor raw_inputs(const Slide& slide, NetworkInputs kind);

/// A `PathwayNetwork` with what it takes to run it on a slide.
struct SlideNetwork {
  SlideNetwork(nn::Parameters own, PathwayConfig shape, NetworkInputs kind)
      : parameters(std::move(own)),
        config(std::move(shape)),
        network(parameters, config),
        inputs(kind) {}

  /// Z-scores, clipped at 6. On the CPU.
  Tensor standardised_inputs(const Slide& slide) const;
  /// The targets' departures from their means in training, on the CPU. On a grid that is finer than
  /// the training spots' `spacing`, which is in patch widths, neighbours are taken at about that
  /// distance. The network thus sees as much context as it did in training.
  PathwayNetwork::Output departures(const Slide& slide, double spacing = 1,
                                    bool with_attention = false) const;

  nn::Parameters parameters;
  PathwayConfig config;
  PathwayNetwork network;
  NetworkInputs inputs;
  /// Over the training slides, with the inputs' deviations taken within them. They are not set for
  /// `kWithinSlide`.
  Tensor input_means = {};
  Tensor input_scales = {};
  Tensor output_means = {};
};

/// The median distance from a patch to the nearest other, in patch widths; NaN if that is not
/// known.
double patch_spacing(const Slide& slide);

/// Adds the targets' means to their departures from them. Softplus keeps above zero those that are
/// flagged as `not_negative`.
Tensor add_means(const Tensor& departures, const Tensor& means, const Tensor& not_negative);

/// As models and checkpoints store it.
Json config_to_json(const PathwayConfig& config);

}  // namespace tissueformer::histology
