#include "histology/slides/patch_layout.h"

#include <Eigen/Geometry>

#include <algorithm>

#include "formats/images/patch_files.h"
#include "histology/images/tissue_mask.h"
#include "runtime/console.h"
#include "runtime/error.h"
#include "runtime/text.h"

namespace tissueformer::histology {
namespace {

constexpr double kLongestOverview = 8192;
constexpr int64_t kBackdropSide = 1200;
constexpr int64_t kLongestOverlay = 3000;
constexpr int64_t kMostPatches = 1'000'000;
constexpr double kLeastShareOnTissue = 0.7;

// From positions to the image's pixels.
Eigen::Affine2d pixel_transform(const SlideFiles& files) {
  return files.alignment.empty() ? Eigen::Affine2d(Eigen::Scaling(files.scale))
                                 : Eigen::Affine2d(formats::read_xenium_alignment(files.alignment));
}

std::vector<Point> transformed(std::span<const Point> points, const Eigen::Affine2d& by) {
  std::vector<Point> all;
  for (const Point& point : points) {
    const Eigen::Vector2d place = by * Eigen::Vector2d(point[0], point[1]);
    all.push_back({std::clamp(place.x(), -1e9, 1e9), std::clamp(place.y(), -1e9, 1e9), 0});
  }
  return all;
}

double patch_side(const SlideFiles& files, const formats::SlideImage& image,
                  const Eigen::Affine2d& to_pixels, double patch_um) {
  auto um_per_px = files.um_per_px;
  if (!um_per_px && !files.alignment.empty())
    um_per_px = 1 / std::sqrt(std::abs(to_pixels.linear().determinant()));
  if (!um_per_px) um_per_px = image.um_per_px();
  const std::string name = files.image.string();
  if (!um_per_px) {
    refuse(
        "{}: the size of its pixels is not known. Give it in microns with --um-per-px, or in a "
        "sheet's column um_per_px.",
        name);
  }
  const double side = patch_um / *um_per_px;
  if (const bool fits = side >= 6 && side <= 4096; !fits) {
    refuse(
        "{}: at {:.3g} microns a pixel, a patch of {} microns would have {:.0f} pixels, not 6 to "
        "4,096. Check the pixel size, or give another image.",
        name, *um_per_px, patch_um, side);
  }
  info("{}: {} x {} pixels of {:.3g} microns", name, image.width(), image.height(), *um_per_px);
  if (*um_per_px > 2) {
    warn("{}: its pixels are too coarse to show nuclei well. Give a finer scan, if there is one.",
         name);
  }
  return side;
}

[[noreturn]] void refuse_patch_count(const std::string& file) {
  refuse("{}: it has over {} patches. Check its pixel size, and any --stride-um.", file,
         with_commas(kMostPatches));
}

void require_bright_colour(const Picture& overview, const std::string& file) {
  if (is_dark_field(overview)) {
    refuse("{}: it is dark, as fluorescence is, and has no bright glass. Give a scan of H&E.",
           file);
  }
  if (is_grey(overview)) {
    refuse(
        "{}: it is blank or grey, so no tissue stained with H&E is in it. Give the H&E in colour.",
        file);
  }
}

// Tissue often fills the middle of its image, so many spots stay on it even with their axes mixed
// up. `misses` is the number that are off the tissue as they lie.
bool fits_better_mirrored(const TissueMask& mask, std::span<const Point> centres, double side,
                          const formats::SlideImage& image, int64_t misses) {
  const auto width = static_cast<double>(image.width());
  const auto height = static_cast<double>(image.height());
  std::array<int64_t, 3> mirrored_misses = {};
  for (const auto& [x, y, z] : centres) {
    const std::array mirrored = {Point{y, x}, Point{width - x, y}, Point{x, height - y}};
    for (size_t i = 0; i < mirrored.size(); ++i)
      mirrored_misses[i] += mask.has_texture(mirrored[i], side) ? 0 : 1;
  }
  const int64_t margin = std::max<int64_t>(5, std::ssize(centres) / 20);
  return misses > 2 * std::ranges::min(mirrored_misses) + margin;
}

}  // namespace

std::vector<Point> to_image_pixels(std::span<const Point> positions, const SlideFiles& files) {
  return transformed(positions, pixel_transform(files));
}

PatchLayout::PatchLayout(const SlideFiles& files, const formats::SlideImage& image,
                         std::span<const Point> spots, double patch_um, double stride_um) {
  const std::string file = files.image.string();
  const Eigen::Affine2d spots_to_pixels = pixel_transform(files);
  side_ = patch_side(files, image, spots_to_pixels, patch_um);
  step_ = side_ * stride_um / patch_um;
  // Most of a slide is glass, so a grid may have more squares than patches.
  if (spots.empty() &&
      static_cast<double>(image.width() * image.height()) > 16 * kMostPatches * step_ * step_)
    refuse_patch_count(file);
  const auto longest = static_cast<double>(std::max(image.width(), image.height()));
  const double shrink =
      std::max({1.0, TissueMask::kOverviewUm * side_ / patch_um, longest / kLongestOverview});
  const Picture overview = image.overview(shrink);
  require_bright_colour(overview, file);

  const TissueMask mask(overview, shrink);
  const bool on_grid = spots.empty();
  centres_ = on_grid ? mask.grid(side_, step_) : transformed(spots, spots_to_pixels);
  if (centres_.empty()) {
    refuse("{}: no tissue stained with H&E was found in it. Check the image and its pixel size.",
           file);
  }
  if (std::ssize(centres_) > kMostPatches) refuse_patch_count(file);
  for (const Point& centre : centres_)
    is_used_.push_back(on_grid || mask.has_texture(centre, side_));
  const auto misses = std::ranges::count(is_used_, false);
  const double most_misses = (1 - kLeastShareOnTissue) * static_cast<double>(centres_.size());
  is_misaligned_ = static_cast<double>(misses) > most_misses ||
                   fits_better_mirrored(mask, centres_, side_, image, misses);

  // A small image is shown in more detail than the mask needs.
  const double backdrop_shrink = longest / kBackdropSide;
  shown_shrink_ = std::clamp(backdrop_shrink, 1.0, shrink);
  shown_ = shown_shrink_ < shrink ? image.overview(shown_shrink_) : overview;
  overlay_side_ = std::clamp<int64_t>(std::max(overview.width, overview.height), kBackdropSide,
                                      kLongestOverlay);
  const Eigen::Affine2d to_pixels = on_grid ? Eigen::Affine2d::Identity() : spots_to_pixels;
  pixels_per_position_ = std::sqrt(std::abs(to_pixels.linear().determinant()));
  Eigen::Matrix<double, 2, 3>::Map(backdrop_placement_.data()) =
      (to_pixels.inverse() * Eigen::Scaling(backdrop_shrink)).affine();
}

Rows PatchLayout::used() const {
  Rows patches = row_range(std::ssize(is_used_));
  std::erase_if(patches, [&](int64_t patch) { return !is_used_[patch]; });
  return patches;
}

std::string PatchLayout::overlay() const {
  return formats::to_jpeg(draw_patches(shown_, shown_shrink_, centres_, step_, is_used_),
                          overlay_side_);
}

Backdrop PatchLayout::backdrop() const {
  return {.jpeg = formats::to_jpeg(shown_, kBackdropSide), .placement = backdrop_placement_};
}

}  // namespace tissueformer::histology
