#pragma once

#include <array>
#include <vector>

#include "stats/agreement.h"
#include "tissueformer/histology_evaluate.h"

namespace tissueformer::histology {

struct AgreementField {
  /// Of its column in tables.
  const char* name;
  double MapAgreement::* value;
};

/// Every field of `MapAgreement`, in the order of the tables.
inline constexpr auto kAgreementFields = std::to_array<AgreementField>({
    {"pcc", &MapAgreement::pcc},
    {"pcc_depth_adjusted", &MapAgreement::pcc_depth_adjusted},
    {"noise_ceiling", &MapAgreement::noise_ceiling},
    {"nrmse", &MapAgreement::nrmse},
    {"js", &MapAgreement::js},
    {"mi", &MapAgreement::mi},
    {"ssim", &MapAgreement::ssim},
    {"auc", &MapAgreement::auc},
    {"moran_predicted", &MapAgreement::moran_predicted},
    {"moran_measured", &MapAgreement::moran_measured},
    {"pcc_outside", &MapAgreement::pcc_outside},
});

/// With NaN for the metrics that the benchmark lacks.
MapAgreement to_agreement(const stats::BenchmarkMetrics& metrics);

/// Each metric's mean over the rows in which it is finite; NaN if there are none.
MapAgreement mean_agreement(const std::vector<MapAgreement>& rows);

// In the following, the model's rows come first, and otherwise groups keep their order. The main
// table is the first of the targets' tables, so that further heads do not dilute its figures.

std::vector<HistologyFoldScore> means_by_fold(const std::vector<HistologyTargetScore>& scores);

/// Of the main table.
std::vector<HistologyMethodScore> means_by_method(const std::vector<HistologyFoldScore>& scores);

/// One target's mean over the held-out slides.
struct TargetMean {
  HistologyMethod method;
  std::string name;
  MapAgreement agreement;
};

/// Targets are named as `target_names` names them.
std::vector<TargetMean> means_by_target(const std::vector<HistologyTargetScore>& scores);

/// The model's, judged as on that many held-out spots.
std::vector<TargetRecord> records_of(const std::vector<TargetMean>& means, int64_t spots);

}  // namespace tissueformer::histology
