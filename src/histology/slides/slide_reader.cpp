#include "histology/slides/slide_reader.h"

#include <algorithm>

#include "formats/images/patch_files.h"
#include "formats/images/slide_image.h"
#include "formats/tables/cell_tables.h"
#include "histology/slides/patch_layout.h"
#include "pathways/spots/spot_table.h"
#include "runtime/console.h"
#include "runtime/error.h"
#include "runtime/files.h"
#include "runtime/threads.h"
#include "stats/quantiles.h"

namespace tissueformer::histology {
namespace {

template <class Value>
void append_bytes(std::span<const Value> values, std::vector<std::byte>& bytes) {
  std::ranges::copy(std::as_bytes(values), std::back_inserter(bytes));
}

// The squares of an image around these centres.
PatchSource square_patches(const Slide& slide, const formats::SlideImage& image,
                           const std::vector<Point>& centres, double side) {
  PatchSource source{.name = slide.name, .count = std::ssize(centres), .file = slide.fingerprint};
  append_bytes<Point>(centres, source.selection);
  append_bytes<double>({&side, 1}, source.selection);
  source.read = [&image, centres, side](std::span<const int32_t> patches, int64_t pixels) {
    std::vector<Picture> pictures(patches.size());
    parallel_each(std::ssize(patches), [&](int64_t i) {
      const Point& centre = centres[patches[i]];
      pictures[i] = image.square(centre[0], centre[1], side, pixels);
    });
    return pictures;
  };
  return source;
}

// These rows of a file of patches that are already cut.
PatchSource precut_patches(const Slide& slide, const formats::PatchFile& file, const Rows& rows) {
  PatchSource source{.name = slide.name, .count = std::ssize(rows), .file = slide.fingerprint};
  append_bytes<int64_t>(rows, source.selection);
  source.read = [&file, rows](std::span<const int32_t> patches, int64_t /*pixels*/) {
    std::vector<Picture> pictures;
    for (const int32_t patch : patches) pictures.push_back(file.read(rows[patch]));
    return pictures;
  };
  return source;
}

// A patch is blurred if it has under 0.3 of the sharpness of the slide's upper quartile.
void leave_out_blurred(const Eigen::VectorXf& sharpness, PatchLayout& layout) {
  const double least = 0.3 * stats::quantile({sharpness.begin(), sharpness.end()}, 0.75);
  for (int64_t patch = 0; patch < sharpness.size(); ++patch) {
    if (sharpness[patch] < least) layout.leave_out(patch);
  }
}

// The spots that have a patch in a file, and those patches' rows in it.
struct SpotMatches {
  Rows spots;
  Rows rows;
};

// From each spot's row in a file, or -1. Says how many have none, and refuses if all do.
SpotMatches matched_spots(const Rows& row_of_spot, const std::string& file, std::string_view how) {
  SpotMatches matches;
  for (int64_t spot = 0; spot < std::ssize(row_of_spot); ++spot) {
    if (row_of_spot[spot] < 0) continue;
    matches.spots.push_back(spot);
    matches.rows.push_back(row_of_spot[spot]);
  }
  if (matches.spots.empty()) {
    refuse("{}: none of its patches matches a spot by {}. Give the file of this section.", file,
           how);
  }
  const int64_t lacking = std::ssize(row_of_spot) - std::ssize(matches.spots);
  if (lacking > 0) {
    warn("{}: {} of {} have no patch in it, and take no part.", file, with_commas(lacking),
         counted(std::ssize(row_of_spot), "spot"));
  }
  return matches;
}

SpotMatches match_by_barcode(const Names& ids, const Names& barcodes, const std::string& file) {
  return matched_spots(formats::match_ids(ids, barcodes, file), file, "barcode");
}

// A spot gets the nearest patch, if it lies within that.
SpotMatches match_by_position(std::span<const Point> pixels, const formats::FeatureFile& features,
                              const std::string& file) {
  if (features.patch_pixels == 0) {
    refuse(
        "{}: it has neither barcodes nor the attribute patch_size_level0. Write it with TRIDENT or "
        "HEST.",
        file);
  }
  const NeighbourIndex index(features.centres);
  Rows rows;
  for (const Point& spot : pixels) {
    const int32_t patch = index.closest(spot);
    const Point& centre = features.centres[patch];
    const double apart = std::max(std::abs(spot[0] - centre[0]), std::abs(spot[1] - centre[1]));
    rows.push_back(apart <= features.patch_pixels / 2 ? patch : -1);
  }
  if (2 * std::ranges::count(rows, -1) > std::ssize(rows)) {
    refuse(
        "{}: most spots lie in none of its patches. Their positions must be in the slide's "
        "full-size pixels.",
        file);
  }
  return matched_spots(rows, file, "position");
}

}  // namespace

SlideReader::SlideReader(FeatureRecipe recipe, nn::Hardware hardware, std::string cache,
                         Path misalignment_picture)
    : recipe_(std::move(recipe)),
      hardware_(std::move(hardware)),
      cache_(std::move(cache)),
      misalignment_picture_(std::move(misalignment_picture)) {}

void SlideReader::require(const FeatureRecipe& recipe, std::string owner) {
  required_ = {.recipe = recipe, .owner = std::move(owner)};
}

void SlideReader::adopt(const FeatureRecipe& recipe, const std::string& name) {
  if (!required_) required_ = {.recipe = recipe, .owner = name};
  auto& [wanted, owner] = *required_;
  const std::string difference = differences(recipe.identity(), wanted.identity());
  if (!difference.empty()) {
    refuse(
        "{}: its features, by {}, are not those of {}, by {}: {}. Use the same encoder and options "
        "for both.",
        name, recipe.encoder, owner, wanted.encoder, difference);
  }
  // Only some files of features state their patches' size.
  if (wanted.patch_um == 0) wanted.patch_um = recipe.patch_um;
  if (recipe.patch_um != 0 && recipe.patch_um != wanted.patch_um) {
    refuse(
        "{}: its features are of patches {:g} microns wide, and those of {} of {:g}. Compute them "
        "with the same patch size and magnification.",
        name, recipe.patch_um, owner, wanted.patch_um);
  }
  recipe_ = recipe;
  recipe_.patch_um = wanted.patch_um;
}

const Extractor& SlideReader::extractor() {
  if (required_ && required_->recipe.origin == FeatureOrigin::kFile) {
    refuse("{} has features from a file, so every slide needs them. Give --features.",
           required_->owner);
  }
  if (!extractor_) extractor_ = std::make_unique<Extractor>(recipe_, hardware_, cache_);
  return *extractor_;
}

Slide SlideReader::read(const std::string& name, const SlideFiles& files, const SpotPlaces& spots,
                        std::optional<double> stride_um) {
  if (files.empty()) {
    refuse("{}: it has no H&E. Give --image, or list the inputs in a sheet with a column image.",
           name);
  }
  if (stride_um && (files.image.empty() || !files.features.empty()))
    refuse("{}: its patches are already cut, so --stride-um cannot apply. Give its image.", name);
  if (!files.features.empty()) return from_features(name, files, spots);
  adopt(extractor().recipe(), name);
  const bool precut = !files.patches.empty() && (files.image.empty() || !spots.ids.empty());
  return precut ? from_patches(name, files.patches, spots)
                : from_image(name, files, spots, stride_um.value_or(recipe_.patch_um));
}

Slide SlideReader::from_image(const std::string& name, const SlideFiles& files,
                              const SpotPlaces& spots, double stride_um) {
  const formats::SlideImage image(files.image);
  PatchLayout layout(files, image, spots.points, recipe_.patch_um, stride_um);
  const Rows on_tissue = layout.used();
  const int64_t all = std::ssize(layout.centres());
  const int64_t misses = all - std::ssize(on_tissue);
  if (layout.is_misaligned()) {
    write_file(misalignment_picture_, layout.overlay());
    refuse(
        "{}: {} of its {} miss the tissue in {}; see {}. Positions must be that image's pixels, "
        "with x across. Check their scale, or leave out empty spots with --subset.",
        name, with_commas(misses), counted(all, "spot"), files.image.string(),
        misalignment_picture_.string());
  }
  if (misses > 0) {
    info("{}: {} of {} lie on no tissue, and take no part", name, with_commas(misses),
         counted(all, "spot"));
  }

  Slide slide{.name = name, .fingerprint = fingerprint_of(files.image)};
  PatchFeatures patches = extractor().extract(
      square_patches(slide, image, select_points(layout.centres(), on_tissue), layout.side()));
  if (spots.points.empty()) {
    leave_out_blurred(patches.sharpness, layout);
    const Rows sharp = layout.used();
    info("{}: {} patches of tissue, and {} more that are blurred", name,
         with_commas(std::ssize(sharp)), with_commas(all - std::ssize(sharp)));
    slide.spots = row_range(std::ssize(sharp));
    slide.centres = select_points(layout.centres(), sharp);
    slide.features = pathways::take_rows(patches.encoded, sharp);
    slide.colours = pathways::take_rows(patches.colours, sharp);
    slide.corrected_colours = pathways::take_rows(patches.corrected_colours, sharp);
    slide.grid_step = layout.step();
  } else {
    slide.spots = on_tissue;
    slide.centres = select_points(spots.points, on_tissue);
    slide.features = std::move(patches.encoded);
    slide.colours = std::move(patches.colours);
    slide.corrected_colours = std::move(patches.corrected_colours);
  }
  slide.patch_width = layout.side_in_positions();
  slide.tile_centres = select_points(layout.centres(), layout.used());
  slide.tile_width = layout.step();
  slide.overlay = layout.overlay();
  slide.backdrop = layout.backdrop();
  return slide;
}

Slide SlideReader::from_patches(const std::string& name, const Path& path,
                                const SpotPlaces& spots) {
  const formats::PatchFile file(path);
  if (std::abs(file.patch_um() - recipe_.patch_um) > 1) {
    refuse(
        "{}: its patches are {} microns wide, not {}. Give that with --patch-um, or the whole "
        "image with --image.",
        path.string(), file.patch_um(), recipe_.patch_um);
  }
  const SpotMatches matches = match_by_barcode(spots.ids, file.barcodes(), path.string());
  Slide slide{.name = name,
              .spots = matches.spots,
              .centres = select_points(spots.points, matches.spots),
              .fingerprint = fingerprint_of(path)};
  PatchFeatures patches = extractor().extract(precut_patches(slide, file, matches.rows));
  slide.features = std::move(patches.encoded);
  slide.colours = std::move(patches.colours);
  slide.corrected_colours = std::move(patches.corrected_colours);
  return slide;
}

Slide SlideReader::from_features(const std::string& name, const SlideFiles& files,
                                 const SpotPlaces& spots) {
  const std::string path = files.features.string();
  const formats::FeatureFile file(files.features);
  adopt(FeatureRecipe::of_file(file.encoder, file.width, file.patch_um), name);
  FloatMatrix values =
      FloatMatrix::Map(file.values.data(), std::ssize(file.values) / file.width, file.width);
  Slide slide{.name = name};
  if (spots.points.empty()) {
    if (file.centres.empty())
      refuse("{}: it has no 'coords'. Give it with the spots that it belongs to.", path);
    slide.spots = row_range(values.rows());
    slide.centres = file.centres;
    slide.tile_centres = file.centres;
    slide.features = std::move(values);
  } else {
    const bool has_barcodes = !file.barcodes.empty() && !spots.ids.empty();
    const SpotMatches matches =
        has_barcodes ? match_by_barcode(spots.ids, file.barcodes, path)
                     : match_by_position(to_image_pixels(spots.points, files), file, path);
    slide.spots = matches.spots;
    slide.centres = select_points(spots.points, matches.spots);
    slide.features = pathways::take_rows(values, matches.rows);
    if (!file.centres.empty()) slide.tile_centres = select_points(file.centres, matches.rows);
  }
  slide.colours.resize(slide.size(), 0);
  slide.corrected_colours = slide.colours;
  slide.tile_width = file.patch_pixels;
  slide.fingerprint = fingerprint_of(files.features);
  return slide;
}

}  // namespace tissueformer::histology
