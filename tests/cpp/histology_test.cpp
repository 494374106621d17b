#include <gtest/gtest.h>

#include <cmath>

#include "histology/encoders/feature_recipe.h"
#include "histology/encoders/registry.h"
#include "histology/evaluation/agreement_means.h"
#include "histology/evaluation/sample_means.h"
#include "histology/model/targets.h"
#include "runtime/checksum.h"
#include "tissueformer/error.h"

namespace tissueformer::histology {
namespace {

TEST(Checksums, GiveTheirAlgorithmsPublishedValues) {
  using namespace std::string_view_literals;
  EXPECT_EQ(StoredCrc32().add("1234"sv).add(""sv).add("56789"sv).text(), "cbf43926");
  EXPECT_EQ(ContentHash().add(""sv).text(), "2d06800538d394c2");
}

TEST(Checksums, ContentHashTellsApartTextsWithOneCrc) {
  const std::string first = "plumless";
  const std::string second = "buckeroo";
  ASSERT_EQ(StoredCrc32().add(first).value(), StoredCrc32().add(second).value());
  EXPECT_NE(ContentHash().add(first).value(), ContentHash().add(second).value());
}

TEST(FeatureRecipe, KeepsItsStoredSpellings) {
  Json stored = FeatureRecipe::of_file("uni_v1", 1024, 128).to_json();
  EXPECT_EQ(to_text(stored),
            R"({"encoder":"uni_v1","pooling":"","patch_um":128.0,"correct_stain":false,)"
            R"("checksum":"uni_v1 with 1024 features",)"
            R"("licence":"not known, as its features came from files"})");
  EXPECT_EQ(FeatureRecipe::from_json(stored).origin, FeatureOrigin::kFile);
  stored["pooling"] = "cls";
  EXPECT_EQ(FeatureRecipe::from_json(stored).origin, FeatureOrigin::kEncoder);
  EXPECT_EQ(FeatureRecipe::from_json(stored).pooling, PatchPooling::kCls);
  stored["pooling"] = "max";
  EXPECT_THROW(FeatureRecipe::from_json(stored), InputError);
}

TEST(EncoderRegistry, FindsOnlyArchitecturesThatCanBeRun) {
  for (const char* type : {"vit", "dinov2_with_registers", "vit_large_patch16_224", "resnet50"})
    EXPECT_NE(find_architecture(type), nullptr) << type;
  for (const char* type : {"swin", "vit_base_patch16_clip_224", "resnet18"})
    EXPECT_EQ(find_architecture(type), nullptr) << type;
}

TEST(PathwayTargets, ColumnsMatchByTableAndName) {
  const std::vector<pathways::SpotTable> held = {{"scores", {"A", "B"}}, {"genes", {"A"}}};
  const std::vector<pathways::SpotTable> wanted = {{"genes", {"A", "B"}}, {"scores", {"B"}}};
  EXPECT_EQ(matching_columns(wanted, held), (Rows{2, -1, 1}));
}

TEST(AgreementMeans, WeighFoldsEquallyAndSkipWhatIsUndefined) {
  const auto score = [](HistologyMethod method, const char* fold, const char* table, double pcc) {
    return HistologyTargetScore{
        .method = method, .fold = fold, .table = table, .agreement = {.pcc = pcc}};
  };
  constexpr HistologyMethod kModel = HistologyMethod::kTissueformer;
  const auto overall = means_by_method(means_by_fold({
      score(HistologyMethod::kRidge, "a", "scores", 0.1),
      score(kModel, "a", "scores", 0.2),
      score(kModel, "a", "scores", 0.4),
      score(kModel, "a", "scores", NAN),
      score(kModel, "a", "genes", -1),
      score(kModel, "b", "scores", 0.7),
  }));
  ASSERT_EQ(overall.size(), 2U);
  EXPECT_EQ(overall[0].method, kModel);
  EXPECT_NEAR(overall[0].agreement.pcc, (0.3 + 0.7) / 2, 1e-12);
  EXPECT_NEAR(overall[1].agreement.pcc, 0.1, 1e-12);
}

// Each fold predicts its training mean plus 0, 1 or 2. The training means average 20.
TEST(SampleMeans, DoNotCarryTheFoldsTrainingMeans) {
  constexpr HistologyMethod kModel = HistologyMethod::kTissueformer;
  const std::array<float, 3> training_means = {30, 21, 9};
  std::array<Slide, 3> slides;
  std::vector<SlideTrial> trials;
  for (int i = 0; i < 3; ++i) {
    slides[i] = {.name = fmt::format("P{}-slide", i), .centres = {Point{}}};
    SlideTrial trial{.slide = &slides[i], .tables = {{"scores", {"A"}}}};
    trial.means[kModel].setConstant(1, training_means[i] + static_cast<float>(i));
    trial.training_means[kModel].setConstant(1, training_means[i]);
    trials.push_back(std::move(trial));
  }
  const SampleMeans means = sample_means(trials, {"P", "P0", "P1", "P2"}, "samples.csv");
  EXPECT_EQ(means.rows, (Rows{1, 2, 3}));
  EXPECT_TRUE(means.by_method.at(kModel).isApprox(Eigen::Vector3d(20, 21, 22)));
}

}  // namespace
}  // namespace tissueformer::histology
