#include "report/map_figure.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "report/canvas.h"
#include "runtime/random.h"

namespace tissueformer {
namespace {

constexpr double kMargin = 10;
constexpr double kTextSize = 7;
constexpr double kTitleSize = 8;
constexpr double kLine = 10.5;
constexpr double kSwatch = 7;
constexpr double kLongestLabel = 240;
// With a legend, about the width of a journal's page.
constexpr double kPanelsSize = 400;
constexpr double kSmallestPanel = 90;

std::string shortened(std::string text, double size, double width) {
  if (text_width(text, size) <= width) return text;
  text.resize(std::min<size_t>(text.size(), 200));
  while (!text.empty() && text_width(text + "…", size) > width) {
    // The later bytes of a UTF-8 character are 10xxxxxx.
    while (text.size() > 1 && (static_cast<unsigned char>(text.back()) & 0xC0U) == 0x80)
      text.pop_back();
    text.pop_back();
  }
  return text + "…";
}

class Legend {
 public:
  Legend(std::span<const PlacedSection> sections, const MapLayer& layer, double height)
      : layer_(layer), title_(shortened(layer.name, kTitleSize, kLongestLabel)) {
    std::vector<bool> shown(layer.labels.levels.size() + 1);
    for (const PlacedSection& placed : layer.is_numeric() ? sections.first(0) : sections) {
      for (const int64_t row : placed.section->rows)
        shown[layer.labels.codes[placed.first_row + row] + 1] = true;
    }
    for (size_t level = 0; level + 1 < shown.size(); ++level) {
      if (!shown[level + 1]) continue;
      entries_.emplace_back(shortened(layer.labels.levels[level], kTextSize, kLongestLabel),
                            from_hex(layer.colours[level]).value_or(kMissingColour));
    }
    if (shown[0]) entries_.emplace_back("no label", kMissingColour);
    column_width_ = layer.is_numeric() ? 55 : 0;
    for (const auto& [label, colour] : entries_) {
      column_width_ = std::max(column_width_, kSwatch + 12 + text_width(label, kTextSize));
    }
    const double count = std::max<double>(static_cast<double>(entries_.size()), 1);
    columns_ =
        std::ceil(count / std::max({std::floor(height / kLine) - 1, 21.0, 3 * std::sqrt(count)}));
    rows_ = layer.is_numeric() ? 9 : std::ceil(count / columns_);
  }

  double width() const {
    return std::max(columns_ * column_width_, text_width(title_, kTitleSize));
  }
  double height() const { return (rows_ + 1.3) * kLine; }

  void draw(Canvas& canvas, double x, double y) const {
    canvas.text(x, y + kTitleSize, kTitleSize, title_);
    y += 1.4 * kLine;
    double index = 0;
    for (const auto& [label, colour] : entries_) {
      const double left = x + std::floor(index / rows_) * column_width_;
      const double top = y + std::fmod(index++, rows_) * kLine;
      canvas.rectangle({left, top, kSwatch, kSwatch}, colour);
      canvas.text(left + kSwatch + 4, top + kSwatch - 1, kTextSize, label);
    }
    if (!layer_.is_numeric()) return;
    constexpr int kSteps = 64;
    const double length = (rows_ - 1) * kLine;
    for (int step = kSteps; step > 0; --step) {
      canvas.rectangle({x, y, kSwatch, length * step / kSteps},
                       ramp_colour(1 - (step - 0.5) / kSteps));
    }
    canvas.text(x + kSwatch + 4, y + 5, kTextSize, std::format("{:.3g}", layer_.high));
    canvas.text(x + kSwatch + 4, y + length, kTextSize, std::format("{:.3g}", layer_.low));
  }

 private:
  const MapLayer& layer_;
  std::string title_;
  std::vector<std::pair<std::string, Colour>> entries_;
  double column_width_ = 0;
  double columns_ = 1;
  double rows_ = 1;
};

void draw_panel(Canvas& canvas, const Box& box, const PlacedSection& placed, const Extent& extent,
                const MapLayer& layer) {
  std::vector<Colour> colours;
  for (const std::string& hex : layer.colours)
    colours.push_back(from_hex(hex).value_or(kMissingColour));
  const double rim = 2 * extent.dot_radius;
  const double scale =
      std::min(box.width / (extent.width + rim), box.height / (extent.height + rim));
  std::vector<Dot> dots;
  for (size_t i = 0; i < placed.section->rows.size(); ++i) {
    const int64_t row = placed.first_row + placed.section->rows[i];
    const Point& point = placed.section->points[i];
    Colour colour = kMissingColour;
    if (layer.is_numeric() && std::isfinite(layer.numbers[row])) {
      colour = ramp_colour((layer.numbers[row] - layer.low) / (layer.high - layer.low));
    } else if (!layer.is_numeric() && layer.labels.codes[row] >= 0) {
      colour = colours[layer.labels.codes[row]];
    }
    dots.push_back({static_cast<float>(box.x + (point[0] - extent.left + rim / 2) * scale),
                    static_cast<float>(box.y + (point[1] - extent.top + rim / 2) * scale), colour});
  }
  // Files are often sorted by label, and the last label would then cover the others.
  Random({}).shuffle(dots);
  std::ranges::stable_partition(dots, [](const Dot& dot) { return dot.colour == kMissingColour; });
  canvas.dots(box, dots, extent.dot_radius * scale);
}

}  // namespace

std::string draw_map(std::span<const PlacedSection> sections, const MapLayer& layer,
                     const std::string& format) {
  std::vector<Extent> extents;
  double tallest = 0.2;
  for (const PlacedSection& placed : sections) {
    const Extent& extent = extents.emplace_back(*placed.section);
    tallest = std::clamp(extent.height / extent.width, tallest, 3.0);
  }
  const auto count = static_cast<double>(sections.size());
  const double columns = std::min(count, std::ceil(std::sqrt(count * tallest)));
  const double rows = std::ceil(count / columns);
  const double width = std::max(kPanelsSize / std::max(columns, rows * tallest), kSmallestPanel);
  const double title = 1.3 * kLine;
  const double step_x = width + kMargin;
  const double step_y = title + width * tallest + kMargin;

  const Legend legend(sections, layer, rows * step_y - kMargin);
  const auto canvas = make_canvas(format, 2 * kMargin + columns * step_x + legend.width(),
                                  kMargin + std::max(rows * step_y, legend.height() + kMargin));
  for (size_t i = 0; i < sections.size(); ++i) {
    const double x = kMargin + std::fmod(static_cast<double>(i), columns) * step_x;
    const double y = kMargin + std::floor(static_cast<double>(i) / columns) * step_y;
    canvas->text(x, y + kTitleSize, kTitleSize, shortened(sections[i].name, kTitleSize, width));
    draw_panel(*canvas, {x, y + title, width, width * tallest}, sections[i], extents[i], layer);
  }
  legend.draw(*canvas, kMargin + columns * step_x, kMargin);
  return canvas->finish();
}

}  // namespace tissueformer
