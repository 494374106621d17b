#include "pathways/universe.h"

#include <algorithm>
#include <numeric>

#include "runtime/checksum.h"
#include "runtime/console.h"
#include "runtime/error.h"

namespace tissueformer {
namespace {

// Files often list only the genes that they detect. One that lacks genes with more than this share
// of the expression cannot have measured them.
constexpr double kMostUndetectedShare = 0.1;

}  // namespace

std::string Universe::hash() const {
  return Checksum()
      .add(join(genes, "\n"))
      .add(std::vector<float>(means.begin(), means.end()))
      .text();
}

Json Universe::to_json() const {
  return {{"hash", hash()}, {"genes", genes}, {"means", means}};
}

Universe Universe::from_json(const Json& stored, const std::string& origin) {
  try {
    Universe universe{stored.at("genes"), stored.at("means")};
    if (universe.hash() == stored.at("hash").get<std::string>() &&
        universe.genes.size() == universe.means.size() && std::ranges::is_sorted(universe.genes))
      return universe;
  } catch (const Json::exception& error) {
    refuse("{}: its gene universe is damaged ({}). Score it again.", origin, error.what());
  }
  refuse("{}: its gene universe was changed after scoring. Score it again.", origin);
}

Universe fit_universe(Spots& spots) {
  const Names& panel = spots.panel().names;
  const int64_t genes = std::ssize(panel);
  // For each gene the sum of its values and of their sizes, and last the number of spots.
  const Eigen::VectorXd sums =
      spots.sum(panel, 2 * genes + 1, [&](SpotChunk& chunk, Eigen::VectorXd& into) {
        chunk.normalise();
        for (size_t i = 0; i < chunk.values.indices.size(); ++i) {
          const double value = chunk.values.values[i];
          into.segment<2>(2L * chunk.values.indices[i]) += Eigen::Vector2d(value, std::abs(value));
        }
        into[2 * genes] += static_cast<double>(chunk.size());
      });
  if (sums[2 * genes] == 0) spots.report_qc();
  Eigen::ArrayXd sizes = sums(Eigen::seqN(1, genes, 2));
  const Eigen::ArrayXd shares = sizes / sizes.sum();
  for (const Dataset::Input& input : spots.dataset().inputs()) {
    Rows lacking = row_range(genes);
    std::erase_if(lacking, [&](int64_t gene) { return input.genes->present[gene]; });
    if (shares(lacking).sum() <= kMostUndetectedShare) continue;
    warn(
        "{}: it does not measure {} of the other inputs, so no input's scores use them. Score "
        "different panels in separate runs.",
        input.source->name(), counted(std::ssize(lacking), "gene"));
    sizes(lacking).setZero();
  }
  Universe universe;
  for (int64_t gene = 0; gene < genes; ++gene) {
    if (sizes[gene] == 0) continue;
    universe.genes.push_back(panel[gene]);
    universe.means.push_back(static_cast<float>(sums[2 * gene] / sums[2 * genes]));
  }
  spots.use_genes(universe.genes);
  return universe;
}

void use_universe(const Universe& universe, const std::string& origin, Spots& spots) {
  const Names& panel = spots.panel().names;
  for (const Dataset::Input& input : spots.dataset().inputs()) {
    double all = 0;
    double lacking = 0;
    for (size_t gene = 0; gene < universe.genes.size(); ++gene) {
      const auto found = std::ranges::lower_bound(panel, universe.genes[gene]);
      const bool has = found != panel.end() && *found == universe.genes[gene] &&
                       input.genes->present[found - panel.begin()];
      all += std::abs(universe.means[gene]);
      lacking += has ? 0 : std::abs(universe.means[gene]);
    }
    if (lacking > kMostUndetectedShare * all) {
      refuse(
          "{}: it lacks genes that hold {:.0f}% of the expression in {}, so their scores could not "
          "be "
          "compared. Check the species and the panel, or score both in one run.",
          input.source->name(), 100 * lacking / all, origin);
    }
  }
  spots.use_genes(universe.genes);
}

}  // namespace tissueformer
