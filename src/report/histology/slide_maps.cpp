#include "report/histology/slide_maps.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "histology/model/target_records.h"

namespace tissueformer::report {
namespace {

constexpr int64_t kMostSlideValues = 30'000'000;

// One slide's values for each of its layers.
struct SlideLayers {
  SlideLayers(const histology::SlideMap& slide, std::span<const TargetRecord> records) {
    const histology::SlidePrediction& prediction = slide.prediction;
    for (const TargetRecord& record : records) {
      const int64_t i = std::ranges::find(slide.targets, record.target) - slide.targets.begin();
      if (i == std::ssize(slide.targets)) continue;
      const std::string name = histology::marked_name(record);
      add(name, prediction.values.col(i));
      if (slide.truth.rows() > 0) add(record.target + " (measured)", slide.truth.col(i));
      if (i < prediction.attention.cols()) add(name + " (attention)", prediction.attention.col(i));
    }
    add("Novelty", prediction.ood_scores);
  }

  void add(const std::string& name, Eigen::VectorXf of_patches) {
    names.push_back(name);
    values[name] = std::move(of_patches);
  }

  Names names;
  std::map<std::string, Eigen::VectorXf> values;
};

// A layer's values for all slides. Folds may differ in their targets, so a slide may have none.
std::vector<float> joined_layer(const std::string& name, std::span<const Section> sections,
                                std::span<const SlideLayers> slides) {
  std::vector<float> numbers;
  for (size_t i = 0; i < slides.size(); ++i) {
    const auto found = slides[i].values.find(name);
    if (found == slides[i].values.end()) {
      numbers.insert(numbers.end(), sections[i].rows.size(), NAN);
    } else {
      numbers.insert(numbers.end(), found->second.begin(), found->second.end());
    }
  }
  return numbers;
}

}  // namespace

void add_slide_maps(HtmlReport& report, const std::string& note,
                    std::span<const histology::SlideMap> slides, int64_t slide_count,
                    const std::vector<TargetRecord>& records) {
  const std::vector<TargetRecord> ranked = histology::ranked(records);
  const Names names = SlideLayers(slides.front(), ranked).names;
  std::vector<Section> sections;
  std::vector<Backdrop> backdrops;
  std::vector<SlideLayers> of_slides;
  int64_t patches = 0;
  for (const histology::SlideMap& slide : slides) {
    const int64_t count = std::ssize(slide.centres);
    if (patches > 0 && (patches + count) * std::ssize(names) > kMostSlideValues) break;
    sections.push_back({slide.name, row_range(count, patches), slide.centres});
    backdrops.push_back(slide.backdrop);
    of_slides.emplace_back(slide, ranked);
    patches += count;
  }
  std::vector<PlacedSection> placed;
  for (const Section& section : sections) placed.push_back({section.name, 0, &section});
  std::vector<MapLayer> layers;
  for (const std::string& name : names) {
    if (std::ssize(layers) * patches > kMostSlideValues) break;
    layers.push_back(number_layer(name, joined_layer(name, sections, of_slides)));
  }
  const bool is_whole = std::ssize(sections) == slide_count && layers.size() == names.size();
  const std::string limit = fmt::format(" The page holds the first {} slides and {} layers.",
                                        sections.size(), layers.size());
  report.add_map(is_whole ? note : note + limit, placed, layers, {}, backdrops);
}

}  // namespace tissueformer::report
