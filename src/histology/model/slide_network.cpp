#include "histology/model/slide_network.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/where.h>

#include <cmath>

#include "nn/tensors.h"
#include "runtime/error.h"

namespace tissueformer::histology {
namespace {

PatchGraph slide_graph(const Slide& slide, int64_t neighbours, double spacing) {
  if (slide.grid_step == 0) return {slide.centres, neighbours};
  // The grid falls into interleaved coarser ones, which are set far apart in depth.
  const double steps = std::max(std::round(spacing * slide.patch_width / slide.grid_step), 1.0);
  const auto phase = [&](double place) {
    return std::fmod(std::floor(place / slide.grid_step), steps);
  };
  std::vector<Point> centres = slide.centres;
  for (auto& [x, y, z] : centres) z = (phase(x) * steps + phase(y)) * 100 * steps * slide.grid_step;
  return {centres, neighbours};
}

}  // namespace

Tensor raw_inputs(const Slide& slide, NetworkInputs kind) {
  Tensor colours = nn::matrix_to_tensor(
      kind == NetworkInputs::kWithinSlide ? slide.colours : slide.corrected_colours);
  if (kind == NetworkInputs::kColours) return colours;
  return at::cat({nn::matrix_to_tensor(slide.features), colours}, 1);
}

Tensor SlideNetwork::standardised_inputs(const Slide& slide) const {
  Tensor values = raw_inputs(slide, inputs);
  if (values.size(1) != config.features)
    refuse("{}: it has other features than the model takes.", slide.name);
  const bool is_own = inputs == NetworkInputs::kWithinSlide;
  values.sub_(is_own ? values.mean(0) : input_means);
  values.div_(is_own ? values.square().mean(0).sqrt().clamp_min(1e-12) : input_scales)
      .clamp_(-6, 6);
  if (inputs == NetworkInputs::kColours) return values;
  // The few colour statistics tell of cells' density, and would be lost among hundreds of features.
  const int64_t features = slide.features.cols();
  values.slice(1, features).mul_(std::sqrt(static_cast<double>(features) / 32));
  return values;
}

PathwayNetwork::Output SlideNetwork::departures(const Slide& slide, double spacing,
                                                bool with_attention) const {
  const at::NoGradGuard no_gradients;
  PathwayNetwork::Output output =
      network(standardised_inputs(slide).to(parameters.device()),
              slide_graph(slide, config.neighbours, spacing), with_attention);
  output.values = output.values.cpu();
  output.values.sub_(inputs == NetworkInputs::kWithinSlide ? output.values.mean(0) : output_means);
  return output;
}

double patch_spacing(const Slide& slide) {
  if (slide.patch_width == 0 || slide.size() < 2) return NAN;
  return NeighbourIndex(slide.centres).typical_radius(2) / slide.patch_width;
}

Tensor add_means(const Tensor& departures, const Tensor& means, const Tensor& not_negative) {
  const Tensor sums = departures + means.to(departures.device());
  return at::where(not_negative.to(sums.device()) > 0, at::softplus(sums, /*beta=*/4), sums);
}

Json config_to_json(const PathwayConfig& config) {
  Json stored;
  stored["features"] = config.features;
  stored["tokens"] = config.tokens;
  stored["others"] = config.others;
  stored["width"] = config.width;
  stored["neighbours"] = config.neighbours;
  stored["flows"] = flow_names(config.flows);
  return stored;
}

}  // namespace tissueformer::histology
