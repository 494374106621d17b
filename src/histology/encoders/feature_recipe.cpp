#include "histology/encoders/feature_recipe.h"

#include "histology/encoders/known_encoders.h"
#include "runtime/enum_names.h"
#include "runtime/error.h"
#include "runtime/files.h"

namespace tissueformer::histology {
namespace {

// The stored form marks features from a file by an empty pooling.
std::string stored_pooling(const FeatureRecipe& recipe) {
  return recipe.origin == FeatureOrigin::kFile ? "" : name_of(recipe.pooling);
}

}  // namespace

FeatureRecipe FeatureRecipe::from_options(const SlideOptions& options,
                                          const FeatureRecipe* of_model) {
  FeatureRecipe recipe;
  const bool follows_model = of_model != nullptr && of_model->origin == FeatureOrigin::kEncoder;
  if (follows_model) recipe = *of_model;
  if (!options.encoder.empty()) recipe.encoder = options.encoder;
  if (std::filesystem::is_directory(recipe.encoder))
    recipe.encoder = folder_path(recipe.encoder).string();
  const KnownEncoder* known = find_known_encoder(recipe.encoder);
  if (known != nullptr && !follows_model) recipe.pooling = known->pooling;
  recipe.pooling = options.pooling.value_or(recipe.pooling);
  recipe.patch_um = options.patch_um.value_or(recipe.patch_um);
  recipe.stain = options.stain.value_or(recipe.stain);
  return recipe;
}

FeatureRecipe FeatureRecipe::of_file(const std::string& encoder, int64_t width, double patch_um) {
  const std::string name = encoder.empty() ? "an unnamed encoder" : encoder;
  return {.origin = FeatureOrigin::kFile,
          .encoder = name,
          .patch_um = patch_um,
          .stain = StainHandling::kKeep,
          .encoder_signature = fmt::format("{} with {} features", name, width),
          .licence = "not known, as its features came from files"};
}

FeatureRecipe FeatureRecipe::from_json(const Json& stored) {
  FeatureRecipe recipe;
  stored.at("encoder").get_to(recipe.encoder);
  const auto pooling = stored.at("pooling").get<std::string>();
  if (pooling.empty()) {
    recipe.origin = FeatureOrigin::kFile;
  } else if (const auto known = enum_named<PatchPooling>(pooling)) {
    recipe.pooling = *known;
  } else {
    refuse("its pooling '{}' is not known", pooling);
  }
  stored.at("patch_um").get_to(recipe.patch_um);
  recipe.stain =
      stored.at("correct_stain").get<bool>() ? StainHandling::kCorrect : StainHandling::kKeep;
  stored.at("checksum").get_to(recipe.encoder_signature);
  stored.at("licence").get_to(recipe.licence);
  return recipe;
}

Json FeatureRecipe::to_json() const {
  Json stored;
  stored["encoder"] = encoder;
  stored["pooling"] = stored_pooling(*this);
  stored["patch_um"] = patch_um;
  stored["correct_stain"] = stain == StainHandling::kCorrect;
  stored["checksum"] = encoder_signature;
  stored["licence"] = licence;
  return stored;
}

Json FeatureRecipe::identity() const {
  Json parts;
  parts["the encoder's weights"] = encoder_signature;
  parts["--pooling"] = stored_pooling(*this);
  parts["--patch-um"] = origin == FeatureOrigin::kFile ? 0.0 : patch_um;
  parts["--stain"] = name_of(stain);
  return parts;
}

}  // namespace tissueformer::histology
