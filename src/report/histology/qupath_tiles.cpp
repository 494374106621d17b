#include "report/histology/qupath_tiles.h"

#include <fmt/format.h>

#include <fstream>

#include "histology/model/target_records.h"
#include "runtime/error.h"
#include "runtime/json.h"

namespace tissueformer::report {
namespace {

constexpr std::string_view kTilesStart =
    R"({"type":"FeatureCollection","generator":"tissueformer","features":[)";

std::string tile_polygon(const Point& centre, double width) {
  const double half = width / 2;
  return fmt::format(
      R"({{"type":"Polygon","coordinates":[[[{0:.2f},{1:.2f}],[{2:.2f},{1:.2f}],[{2:.2f},{3:.2f}],[{0:.2f},{3:.2f}],[{0:.2f},{1:.2f}]]]}})",
      centre[0] - half, centre[1] - half, centre[0] + half, centre[1] + half);
}

}  // namespace

void write_qupath_tiles(const Path& file, const histology::Slide& slide, const FloatMatrix& values,
                        std::span<const double> novelty, std::span<const TargetRecord> records,
                        const Rows& columns) {
  if (slide.tile_centres.empty() || slide.tile_width == 0) {
    refuse(
        "{}: its patches came without their places on the image, so QuPath cannot show them. Give "
        "the image.",
        slide.name);
  }
  Names keys;
  for (const int64_t column : columns)
    keys.push_back(to_text(histology::marked_name(records[column])));
  write_file(file, [&](std::ostream& out) {
    out << kTilesStart;
    for (int64_t patch = 0; patch < slide.size(); ++patch) {
      out << (patch == 0 ? "\n" : ",\n") << R"({"type":"Feature","geometry":)"
          << tile_polygon(slide.tile_centres[patch], slide.tile_width)
          << R"(,"properties":{"objectType":"tile","measurements":{)";
      for (size_t i = 0; i < columns.size(); ++i)
        out << fmt::format("{}:{:.5g},", keys[i], values(patch, columns[i]));
      out << fmt::format(R"("Novelty":{:.3g})", novelty[patch]) << "}}}";
    }
    out << "\n]}\n";
  });
}

bool is_qupath_tiles(const Path& file) {
  std::string start(kTilesStart.size(), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kTilesStart;
}

}  // namespace tissueformer::report
