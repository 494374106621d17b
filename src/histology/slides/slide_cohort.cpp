#include "histology/slides/slide_cohort.h"

#include <algorithm>
#include <numbers>

#include "formats/instruments/instruments.h"
#include "runtime/console.h"
#include "runtime/error.h"
#include "runtime/files.h"
#include "stats/quantiles.h"

namespace tissueformer::histology {
namespace {

Path misalignment_picture(const std::string& output) {
  const Path beside =
      output.empty() ? std::filesystem::current_path() / "tissueformer" : folder_path(output);
  return beside.string() + ".spots.jpg";
}

// Space Ranger states the size of Visium HD's pixels. Visium's spots form a lattice of 100 microns,
// in which a row is a triangle's height, and a column half its side.
std::optional<double> microns_per_position(const Source& source, const Section* section) {
  if (const auto stated = formats::scale_factor(source, "microns_per_pixel")) return stated;
  const auto steps = [&](const char* key) {
    return match_key(source.obs_keys(), key).empty() ? std::nullopt
                                                     : to_numbers(named_column(source, key, ""));
  };
  if (source.format() != SourceFormat::kVisium || section == nullptr) return std::nullopt;
  const auto rows = steps("array_row");
  const auto columns = steps("array_col");
  if (!rows || !columns) return std::nullopt;
  std::vector<double> ratios;
  for (size_t spot = 1; spot < section->rows.size(); ++spot) {
    const auto apart = [&](const Column::Reals& all) {
      return all[section->rows[spot]] - all[section->rows.front()];
    };
    ratios.push_back(50 * std::hypot(std::numbers::sqrt3 * apart(*rows), apart(*columns)) /
                     std::sqrt(squared_distance(section->points[spot], section->points.front())));
  }
  return ratios.empty() ? std::nullopt : std::optional(stats::median(ratios));
}

// A sheet's own names for its rows, where they are distinct, and else those of the files.
Names slide_names(const Sources& sources) {
  Names names;
  for (const auto& source : sources) {
    const std::string name = source->slide().name;
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names.size() == sources.size() ? names : short_names(sources);
}

void require_one_each(const char* flag, const Names& files, int64_t inputs) {
  if (files.empty() || std::ssize(files) == inputs) return;
  refuse("{} names {} for {}. Give it once for each.", flag, counted(std::ssize(files), "file"),
         counted(inputs, "input"));
}

const Section& only_section(const Dataset& dataset, int64_t input) {
  return dataset.inputs()[input].layout.sections.front();
}

}  // namespace

SlideCohort::SlideCohort(Sources sources, CohortSettings settings)
    : sources_(std::move(sources)),
      settings_(std::move(settings)),
      reader_(FeatureRecipe::from_options(settings_.slides, settings_.model_recipe),
              settings_.hardware, settings_.slides.cache, misalignment_picture(settings_.output)),
      names_(slide_names(sources_)) {
  if (settings_.model_recipe != nullptr) reader_.require(*settings_.model_recipe, "the model");
  require_one_each("--image", settings_.slides.image, size());
  require_one_each("--features", settings_.slides.features, size());
  require_one_each("--alignment", settings_.slides.alignment, size());
  const auto without_spots = std::ranges::count_if(sources_, [](const auto& source) {
    return source->row_count() == 0 && !source->slide().empty();
  });
  if (without_spots == size()) return;
  if (without_spots > 0)
    refuse("Some inputs have spots, and others are H&E alone. Give each kind a run of its own.");
  spots_.emplace(pathways::read_spots(sources_, settings_.reading, settings_.spots,
                                      Positions::kRequired, {.cell_bin_um = recipe().patch_um}));
  for (const Dataset::Input& input : unpooled().inputs()) {
    if (input.layout.sections.size() != 1) {
      refuse(
          "{}: it has {}, and an input must be one section with its own H&E. List them in a sheet, "
          "or choose one with --subset.",
          input.source->name(), counted(std::ssize(input.layout.sections), "section"));
    }
  }
}

pathways::SpotInput& SlideCohort::spots() {
  if (!spots_) {
    refuse("{}: it is H&E without counts. List each image with its counts in a sheet.",
           sources_.front()->name());
  }
  return *spots_;
}

const Dataset& SlideCohort::unpooled() {
  const pathways::SpotInput& input = spots();
  return input.unpooled ? *input.unpooled : input.spots.dataset();
}

SpotPlaces SlideCohort::places(int64_t input) {
  const Section& section = only_section(spots().spots.dataset(), input);
  const Section& original = only_section(unpooled(), input);
  const bool is_pooled = section.rows.size() < original.rows.size();
  if (is_pooled) return {section.points};
  return {section.points,
          std::get<Names>(take({sources_[input]->row_names()}, original.rows).values)};
}

SlideFiles SlideCohort::files(int64_t input) {
  const Source& source = *sources_[input];
  const SlideOptions& options = settings_.slides;
  SlideFiles found = source.slide();
  if (!options.image.empty()) {
    found = {.image = options.image[input],
             .alignment = found.alignment,
             .um_per_px = found.scale == 1 ? found.um_per_px : std::nullopt};
  }
  if (!options.alignment.empty()) found.alignment = options.alignment[input];
  if (!options.features.empty()) found.features = options.features[input];
  // Features from elsewhere are placed in full-size pixels, not in those of Space Ranger's small
  // copy.
  if (!found.features.empty() && found.image == source.origin().slide().image) found.scale = 1;
  if (const auto given = settings_.reading.files.um_per_px) found.um_per_px = given;
  if (!found.um_per_px) {
    const Section* section = spots_ ? &only_section(unpooled(), input) : nullptr;
    if (const auto microns = microns_per_position(source, section))
      found.um_per_px = *microns / found.scale;
  }
  if (source.in_microns() && found.alignment.empty() && !found.empty()) {
    refuse(
        "{}: its positions are in microns, and nothing places them on the H&E. Give Xenium "
        "Explorer's matrix with --alignment.",
        source.name());
  }
  return found;
}

Slide SlideCohort::read(int64_t input) {
  return reader_.read(names_[input], files(input), has_spots() ? places(input) : SpotPlaces(),
                      settings_.stride_um);
}

std::vector<Slide> SlideCohort::read_for_training() {
  std::vector<Slide> slides;
  Progress progress("slides", size());
  for (int64_t input = 0; input < size(); ++input) {
    Slide slide = read(input);
    for (const Slide& other : slides) {
      if (other.fingerprint.hash == slide.fingerprint.hash && other.centres == slide.centres) {
        refuse("{}: it has the same image and spots as {}. Give each section once.", slide.name,
               other.name);
      }
    }
    slides.push_back(std::move(slide));
    progress.advance();
  }
  return slides;
}

std::vector<TrainingSlide> SlideCohort::training_slides(std::span<const Slide> slides,
                                                        const std::vector<bool>& flags) {
  const std::optional<Factor> known = donors();
  std::vector<TrainingSlide> chosen;
  for (int32_t input = 0; input < size(); ++input) {
    if (!flags[input]) continue;
    chosen.push_back({.slide = &slides[input],
                      .rows = spot_rows(input, slides[input]),
                      .donor = known ? known->codes[input] : input,
                      .input = input});
  }
  return chosen;
}

Names SlideCohort::spot_ids(int64_t input, const Slide& slide) {
  const Names ids = places(input).ids;
  return ids.empty() ? ids : std::get<Names>(take({ids}, slide.spots).values);
}

Rows SlideCohort::spot_rows(int64_t input, const Slide& slide) {
  const Dataset::Input& own = spots().spots.dataset().inputs()[input];
  Rows rows;
  for (const int64_t spot : slide.spots)
    rows.push_back(own.first_row + own.layout.sections.front().rows[spot]);
  return rows;
}

Factor SlideCohort::by_input(const Factor& of_rows, const std::string& column) {
  Factor values{.levels = of_rows.levels};
  for (const Dataset::Input& input : unpooled().inputs()) {
    const Rows& rows = input.layout.sections.front().rows;
    const int32_t code = of_rows.codes[input.first_row + rows.front()];
    const auto differs = [&](int64_t row) { return of_rows.codes[input.first_row + row] != code; };
    if (std::ranges::any_of(rows, differs)) {
      refuse("{}: its spots differ in {}, and slides are held out whole. Choose another column.",
             input.source->name(), column);
    }
    values.codes.push_back(code);
  }
  return values;
}

std::optional<Factor> SlideCohort::donors() {
  const auto known = spots_ ? unpooled().donors() : std::nullopt;
  return known ? std::optional(by_input(*known, "their donor")) : std::nullopt;
}

}  // namespace tissueformer::histology
