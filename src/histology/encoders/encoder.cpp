#include "histology/encoders/encoder.h"

#include "histology/encoders/registry.h"
#include "nn/hub/hub_weights.h"
#include "runtime/checksum.h"
#include "runtime/error.h"
#include "runtime/pattern.h"
#include "runtime/text.h"

namespace tissueformer::histology {
namespace {

// The head of a model card has a line such as "license: apache-2.0".
std::string read_licence(const nn::ModelFiles& files, const Json& config) {
  const Json stated = config.value("pretrained_cfg", Json::object()).value("license", Json());
  if (stated.is_string()) return stated.get<std::string>();
  const auto card = files.find("README.md");
  const std::string head = card ? read_file(*card).substr(0, 4000) : "";
  for (const char* field : {"license_name", "license"}) {
    const Pattern line(fmt::format(R"(\n{}:\s*(?:- )?([^\r\n]{{1,100}}))", field));
    if (const auto found = line.groups_in(head)) return trimmed(found->front());
  }
  if (const KnownEncoder* known = recognise_encoder(files, config)) return known->licence;
  return "not stated; see the model's page";
}

[[noreturn]] void refuse_encoder(const std::string& name, const std::string& cause) {
  refuse(
      "{}: it is not a {} that can be run here ({}). Compute its features with TRIDENT, and give "
      "those with --features.",
      name, architecture_names(), cause);
}

const Architecture& architecture_of(const std::string& name, const Json& config) {
  const Json type = config.value("model_type", config.value("architecture", Json("unnamed")));
  const Architecture* found =
      type.is_string() ? find_architecture(type.get<std::string>()) : nullptr;
  if (found == nullptr) refuse_encoder(name, "it is " + to_text(type));
  return *found;
}

Json read_config(const nn::ModelFiles& files) {
  try {
    return nn::read_hub_config(files);
  } catch (const InputError& error) {
    const KnownEncoder* known = find_known_encoder(files.name());
    if (known == nullptr || !known->is_gated || std::filesystem::exists(files.name())) throw;
    refuse("{} {} is gated, and its licence is {}.", error.what(), known->name, known->licence);
  }
}

// The sums of the weights, which are read once and then joined with a pixel scale.
class WeightSums {
 public:
  explicit WeightSums(const nn::TensorMap& weights) {
    for (const auto& [name, tensor] : weights) {
      const std::span values(tensor.const_data_ptr<float>(), tensor.numel());
      hash_.add(values);
      crc_.add(values);
    }
  }

  std::string hash(const PixelScale& scale) const {
    return ContentHash(hash_).add(scale.mean).add(scale.deviation).text();
  }
  std::string stored_crc(const PixelScale& scale) const {
    return StoredCrc32(crc_).add(scale.mean).add(scale.deviation).text();
  }

 private:
  ContentHash hash_;
  StoredCrc32 crc_;
};

}  // namespace

Encoder Encoder::load(const FeatureRecipe& recipe, const nn::Hardware& hardware) {
  const std::string& name = recipe.encoder;
  const nn::ModelFiles files(name);
  const Json config = read_config(files);
  const Architecture& architecture = architecture_of(name, config);
  nn::TensorMap weights = nn::read_hub_weights(files);

  Encoder encoder;
  encoder.device = at::Device(hardware.device);
  encoder.licence = read_licence(files, config);
  const WeightSums sums(weights);
  // A model that was trained on ImageNet's scale must go on getting it, whatever the files say.
  const bool had_imagenet_scale = sums.stored_crc(kImageNetScale) == recipe.encoder_signature;
  if (!had_imagenet_scale) encoder.pixel_scale = read_pixel_scale(files, config);
  encoder.hash = sums.hash(encoder.pixel_scale);
  encoder.stored_crc = sums.stored_crc(encoder.pixel_scale);

  try {
    encoder.network = architecture.build({.config = config,
                                          .weights = std::move(weights),
                                          .pooling = recipe.pooling,
                                          .hardware = hardware});
  } catch (const InputError& error) {
    refuse_encoder(name, error.what());
  } catch (const Json::exception& error) {
    refuse_encoder(name, error.what());
  } catch (const c10::Error&) {
    refuse_encoder(name, "its weights have other shapes");
  }
  return encoder;
}

}  // namespace tissueformer::histology
