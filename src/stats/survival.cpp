#include "stats/survival.h"

#include <Eigen/Cholesky>

#include <algorithm>
#include <set>

#include "data/matrix.h"
#include "runtime/random.h"
#include "stats/quantiles.h"
#include "stats/significance.h"

namespace tissueformer {
namespace {

struct CoxFit {
  Eigen::VectorXd slopes;
  /// The score test of all slopes being zero.
  double evidence = 0;
};

// Newton's method on Breslow's likelihood. A slight penalty keeps it finite when a measure orders
// the events perfectly.
CoxFit fit_cox(const Eigen::MatrixXd& x, const Survival& survival, int steps) {
  constexpr double kPenalty = 1e-3;
  Rows order = row_range(x.rows());
  std::ranges::sort(order, std::greater(), [&](int64_t i) { return survival.times[i]; });
  CoxFit fit{Eigen::VectorXd::Zero(x.cols())};
  for (int step = 0; step < steps; ++step) {
    Eigen::VectorXd gradient = -kPenalty * fit.slopes;
    Eigen::MatrixXd curvature = kPenalty * Eigen::MatrixXd::Identity(x.cols(), x.cols());
    double total = 0;
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(x.cols());
    Eigen::MatrixXd squares = Eigen::MatrixXd::Zero(x.cols(), x.cols());
    auto at_risk = order.begin();
    for (const int64_t patient : order) {
      for (; at_risk != order.end() && survival.times[*at_risk] >= survival.times[patient];
           ++at_risk) {
        const Eigen::VectorXd own = x.row(*at_risk);
        const double weight = std::exp(std::clamp(own.dot(fit.slopes), -200.0, 200.0));
        total += weight;
        sums += weight * own;
        squares += weight * own * own.transpose();
      }
      gradient += survival.events[patient] * (x.row(patient).transpose() - sums / total);
      curvature += survival.events[patient] *
                   (squares / total - (sums / total) * (sums / total).transpose());
    }
    const Eigen::VectorXd change = curvature.llt().solve(gradient);
    if (step == 0) fit.evidence = gradient.dot(change);
    fit.slopes += change / std::max(1.0, change.norm());
  }
  return fit;
}

}  // namespace

Eigen::ArrayXd cox_risks(const Eigen::MatrixXd& measures, const Survival& survival, int folds) {
  constexpr int64_t kMeasures = 5;
  Eigen::MatrixXd x = measures.rowwise() - measures.colwise().mean();
  for (auto column : x.colwise())
    column /= std::max(std::sqrt(column.array().square().mean()), 1e-12);
  Rows patients = row_range(x.rows());
  Random({}).shuffle(patients);
  Eigen::ArrayXd risks(x.rows());
  for (int fold = 0; fold < std::max(folds, 1); ++fold) {
    Rows training;
    Rows tested;
    for (int64_t i = 0; i < x.rows(); ++i)
      (folds == 0 || i % folds == fold ? tested : training).push_back(patients[i]);
    if (folds == 0) training = tested;
    const Survival known{survival.times(training), survival.events(training)};
    std::vector<double> evidence;
    for (int64_t column = 0; column < x.cols(); ++column)
      evidence.push_back(fit_cox(x(training, column), known, 1).evidence);
    Rows chosen = row_range(x.cols());
    std::ranges::stable_sort(chosen, std::greater(),
                             [&](int64_t column) { return evidence[column]; });
    chosen.resize(std::min(kMeasures, x.cols()));
    risks(tested) = x(tested, chosen) * fit_cox(x(training, chosen), known, 25).slopes;
  }
  return risks;
}

double concordance(const Eigen::ArrayXd& risks, const Survival& survival) {
  double pairs = 0;
  double right = 0;
  for (int64_t i = 0; i < risks.size(); ++i) {
    if (survival.events[i] == 0) continue;
    const Eigen::ArrayX<bool> later = survival.times > survival.times[i] ||
                                      (survival.times == survival.times[i] && survival.events == 0);
    pairs += static_cast<double>(later.count());
    right += static_cast<double>((later && risks < risks[i]).count() +
                                 (later && risks <= risks[i]).count()) /
             2;
  }
  return right / pairs;
}

double log_rank_p(const Eigen::ArrayXd& risks, const Survival& survival) {
  const Eigen::ArrayXd high = (risks > median({risks.begin(), risks.end()})).cast<double>();
  double excess = 0;
  double variance = 0;
  for (const double time : std::set<double>(survival.times.begin(), survival.times.end())) {
    const Eigen::ArrayXd at_risk = (survival.times >= time).cast<double>();
    const Eigen::ArrayXd events = (survival.times == time).cast<double>() * survival.events;
    const double share = (at_risk * high).sum() / at_risk.sum();
    excess += (events * high).sum() - events.sum() * share;
    variance += events.sum() * share * (1 - share) * (at_risk.sum() - events.sum()) /
                std::max(at_risk.sum() - 1, 1.0);
  }
  return normal_p(excess / std::sqrt(variance));
}

}  // namespace tissueformer
