#include "histology/images/tissue_mask.h"

#include <algorithm>
#include <cmath>

namespace tissueformer::histology {
namespace {

constexpr double kLeastTissue = 0.25;
constexpr double kMostInk = 0.1;

// Haematoxylin is blue too, but with as much red as green.
bool is_ink(int red, int green, int blue) {
  const bool is_black = std::max({red, green, blue}) < 45;
  const bool is_green = green > red + 20 && green > blue - 20;
  const bool is_blue = blue > red + 80 && green > red + 15;
  const bool is_red = red > green + 120 && red > blue + 100;
  return is_black || is_green || is_blue || is_red;
}

// The overview's pixels that a square covers along one axis.
struct PixelRange {
  PixelRange(double centre, double side, double shrink)
      : first(std::llround((centre - side / 2) / shrink)),
        end(std::max<int64_t>(std::llround((centre + side / 2) / shrink), first + 1)) {}

  int64_t first;
  int64_t end;
};

}  // namespace

TissueMask::TissueMask(const Picture& overview, double shrink)
    : width_(overview.width), height_(overview.height), shrink_(shrink), traits_(width_ * height_) {
  for (int64_t y = 0; y < height_; ++y) {
    for (int64_t x = 0; x < width_; ++x) {
      const uint8_t* own = overview.at(x, y);
      const int step = std::abs(own[1] - overview.at(std::min(x + 1, width_ - 1), y)[1]) +
                       std::abs(own[1] - overview.at(x, std::min(y + 1, height_ - 1))[1]);
      // Both stains absorb green most.
      const bool stained = own[0] + own[2] > 2 * own[1] + 8;
      traits_[y * width_ + x] = (step >= 6 ? kTextured : 0) + (stained ? kStained : 0) +
                                (is_ink(own[0], own[1], own[2]) ? kInked : 0);
    }
  }
}

double TissueMask::share(const Point& centre, double side, unsigned traits) const {
  const PixelRange across(centre[0], side, shrink_);
  const PixelRange down(centre[1], side, shrink_);
  int64_t count = 0;
  for (int64_t y = std::max<int64_t>(down.first, 0); y < std::min(down.end, height_); ++y) {
    for (int64_t x = std::max<int64_t>(across.first, 0); x < std::min(across.end, width_); ++x)
      count += (traits_[y * width_ + x] & traits) == traits ? 1 : 0;
  }
  return static_cast<double>(count) /
         static_cast<double>((across.end - across.first) * (down.end - down.first));
}

bool TissueMask::has_texture(const Point& centre, double side) const {
  return share(centre, side, kTextured) >= kLeastTissue / 2;
}

std::vector<Point> TissueMask::grid(double side, double step) const {
  const auto steps = [&](int64_t pixels) {
    return std::llround(static_cast<double>(pixels) * shrink_ / step);
  };
  std::vector<Point> centres;
  for (int64_t row = 0; row < steps(height_); ++row) {
    for (int64_t column = 0; column < steps(width_); ++column) {
      const Point centre = {(static_cast<double>(column) + 0.5) * step,
                            (static_cast<double>(row) + 0.5) * step, 0};
      if (share(centre, side, kTextured + kStained) >= kLeastTissue &&
          share(centre, side, kInked) <= kMostInk)
        centres.push_back(centre);
    }
  }
  return centres;
}

bool is_dark_field(const Picture& overview) {
  int64_t scanned = 0;
  int64_t white = 0;
  int64_t dark = 0;
  for (size_t i = 0; i < overview.bytes.size(); i += 3) {
    const auto [least, most] = std::ranges::minmax(std::span(overview.bytes).subspan(i, 3));
    // Scanners and registration pad with black.
    scanned += most > 3 ? 1 : 0;
    white += least >= 112 ? 1 : 0;
    dark += most < 96 ? 1 : 0;
  }
  // At most 5% of the scanned area is white, and over a quarter of the whole is dark.
  return 20 * white <= scanned && 4 * dark > overview.width * overview.height;
}

bool is_grey(const Picture& overview) {
  for (size_t i = 0; i < overview.bytes.size(); i += 3) {
    const auto [least, most] = std::ranges::minmax(std::span(overview.bytes).subspan(i, 3));
    if (most - least > 2) return false;
  }
  return true;
}

Picture draw_patches(Picture overview, double shrink, std::span<const Point> centres, double side,
                     const std::vector<bool>& used) {
  for (size_t i = 0; i < centres.size(); ++i) {
    const auto colour =
        used[i] ? std::array<uint8_t, 3>{0, 200, 0} : std::array<uint8_t, 3>{255, 0, 0};
    const PixelRange across(centres[i][0], side, shrink);
    const PixelRange down(centres[i][1], side, shrink);
    for (int64_t y = std::max<int64_t>(down.first, 0); y < std::min(down.end, overview.height);
         ++y) {
      for (int64_t x = std::max<int64_t>(across.first, 0); x < std::min(across.end, overview.width);
           ++x) {
        if (x == across.first || y == down.first || x + 1 == across.end || y + 1 == down.end)
          std::ranges::copy(colour, &overview.bytes[3 * (y * overview.width + x)]);
      }
    }
  }
  return overview;
}

}  // namespace tissueformer::histology
