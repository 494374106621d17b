#include "cells/model_folder.h"

#include <algorithm>
#include <set>

#include "cells/weights.h"
#include "nn/safetensors.h"
#include "runtime/checksum.h"
#include "runtime/error.h"

namespace tissueformer {
namespace {

constexpr const char* kFormat = "tissueformer-cells";
constexpr int kFormatVersion = 1;
constexpr const char* kConfigFile = "config.json";
constexpr const char* kWeightsFile = "model.safetensors";

using GeneField = std::pair<const char*, std::vector<float> GeneStatistics::*>;
constexpr auto kGeneFields =
    std::to_array<GeneField>({{"genes.share", &GeneStatistics::share},
                              {"genes.median", &GeneStatistics::median},
                              {"genes.mean", &GeneStatistics::mean},
                              {"genes.deviation", &GeneStatistics::deviation},
                              {"genes.selected", &GeneStatistics::selected},
                              {"genes.query_gain", &GeneStatistics::query_gain}});

// Ties the weights to the parts of the configuration that give them their meaning.
std::string checksum_of(const Model& model) {
  return Checksum()
      .add(to_text({model.config, model.genes, model.gene_aliases, model.classes.levels,
                    model.classes.integer_levels, model.statistics.from_counts}))
      .text();
}

std::vector<float> take_values(TensorMap& tensors, const std::string& name, size_t count) {
  const auto found = tensors.extract(name);
  if (!found || std::cmp_not_equal(found.mapped().numel(), count)) {
    refuse("'{}' is missing, or has another size than the configuration gives", name);
  }
  const float* values = found.mapped().const_data_ptr<float>();
  return {values, values + count};
}

Json read_config(const Path& folder) {
  return Json::parse(read_file(folder / kConfigFile), nullptr, /*allow_exceptions=*/false);
}

bool is_ours(const Json& config) {
  return config.is_object() && config.value("format", Json()) == kFormat;
}

}  // namespace

void save_model(const StoredModel& stored, const Path& folder) {
  const Model& model = stored.model;
  TensorFile file{model.weights->parameters.all(), {{"config_checksum", checksum_of(model)}}};
  for (const auto& [name, field] : kGeneFields)
    file.tensors[name] = to_tensor(model.statistics.*field);
  if (const ClassProfiles& profiles = model.profiles; profiles.size() > 0) {
    file.tensors["genes.class_profiles"] =
        to_tensor(std::vector(profiles.data(), profiles.data() + profiles.size()))
            .view({profiles.rows(), -1});
  }
  write_safetensors(folder / kWeightsFile, file);

  const Json config = {{"format", kFormat},
                       {"format_version", kFormatVersion},
                       {"label", stored.label},
                       {"classes", model.classes.levels},
                       {"integer_classes", model.classes.integer_levels},
                       {"from_counts", model.statistics.from_counts},
                       {"architecture", model.config},
                       {"training", stored.training},
                       {"genes", model.genes},
                       {"gene_aliases", model.gene_aliases}};
  write_file(folder / kConfigFile, to_text(config, 2) + "\n");
}

StoredModel load_model(const Path& folder, const Hardware& hardware) {
  const std::string name = folder.string();
  if (!std::filesystem::exists(folder / kConfigFile)) {
    refuse("{}: it is not a model folder, as it has no {}. Give a folder that `train` wrote.", name,
           kConfigFile);
  }
  const Json config = read_config(folder);
  if (!is_ours(config)) {
    refuse("{}: its {} is damaged, or is not a tissueformer model's. Copy the folder again.", name,
           kConfigFile);
  }
  if (const Json version = config.value("format_version", Json()); version != kFormatVersion) {
    refuse("{}: the model has format version {}, and this release reads {}. Upgrade tissueformer.",
           name, to_text(version), kFormatVersion);
  }
  TensorFile file = read_safetensors(folder / kWeightsFile);

  StoredModel stored;
  Model& model = stored.model;
  try {
    config.at("label").get_to(stored.label);
    config.at("classes").get_to(model.classes.levels);
    config.at("integer_classes").get_to(model.classes.integer_levels);
    config.at("from_counts").get_to(model.statistics.from_counts);
    config.at("architecture").get_to(model.config);
    config.at("genes").get_to(model.genes);
    config.at("gene_aliases").get_to(model.gene_aliases);
    stored.training = config.at("training");
    if (file.metadata["config_checksum"] != checksum_of(model)) {
      refuse("{} was edited, or belongs to other weights", kConfigFile);
    }
    for (const auto& [key, field] : kGeneFields) {
      model.statistics.*field = take_values(file.tensors, key, model.genes.size());
    }
    if (!model.config.uses_ranks()) {
      model.profiles.resize(std::ssize(model.classes.levels), std::ssize(model.genes));
      std::ranges::copy(take_values(file.tensors, "genes.class_profiles", model.profiles.size()),
                        model.profiles.data());
    }
    for (const auto& [key, tensor] : file.tensors) {
      if (!tensor.sum().isfinite().item<bool>()) refuse("the weight '{}' is not finite", key);
    }
    model.weights = std::make_shared<Weights>(
        model, Parameters(std::move(file.tensors), at::Device(hardware.device)), hardware);
  } catch (const Json::exception& error) {
    refuse("{}: its {} is damaged ({}). Copy the folder again.", name, kConfigFile, error.what());
  } catch (const InputError& error) {
    refuse("{}: the model is damaged: {}. Copy the folder again.", name, error.what());
  }
  return stored;
}

void check_model_destination(const Path& folder) {
  const bool has_config = std::filesystem::exists(folder / kConfigFile);
  if (has_config && is_ours(read_config(folder))) return;
  for (const char* file : {kConfigFile, kWeightsFile, "summary.md", "report.html"}) {
    if (std::filesystem::exists(folder / file)) {
      refuse("{}: it is not a model folder, and its {} would be replaced. Choose another output.",
             folder.string(), file);
    }
  }
}

}  // namespace tissueformer
