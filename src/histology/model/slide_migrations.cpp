#include "histology/model/slide_migrations.h"

#include <algorithm>

#include "histology/model/out_of_distribution.h"
#include "nn/safetensors.h"
#include "runtime/error.h"

namespace tissueformer::histology {
namespace {

// Version 2 blends several networks and a ridge regression, and has records of its targets. An
// older model has one network, which works within the slide.
void upgrade_to_2(Json& config, nn::TensorFile& weights) {
  Json network = config.at("network");
  network["inputs"] = "within slide";
  config["networks"] = Json::array({network});
  config["blend"] = {1, 0};
  config["spacing"] = 1;
  config["held_out"] = "";
  config["records"] = Json::array();
  nn::TensorMap tensors;
  for (const auto& [name, tensor] : weights.tensors)
    tensors[name.starts_with("fixed.") ? name : "network0." + name] = tensor;
  if (!tensors.contains("fixed.level.intercepts") || !tensors.contains("fixed.familiar") ||
      tensors["fixed.familiar"].dim() != 2)
    refuse("some of its weights are missing");
  tensors["fixed.target_means"] = tensors["fixed.level.intercepts"];

  // Its threshold of novelty was a cosine distance. Its patches lie slide after slide, and slides
  // must stand for donors.
  const auto slides = std::ssize(config.at("training").value("slides", Json::array()));
  tensors["fixed.familiar_within"] =
      ood_threshold(tensors["fixed.familiar"].chunk(std::max<int64_t>(slides, 1)));
  weights.tensors = std::move(tensors);
}

}  // namespace

void migrate_slide_model(int stored_version, Json& config, nn::TensorFile& weights) {
  if (stored_version < 2) upgrade_to_2(config, weights);
}

}  // namespace tissueformer::histology
