#include "formats/geojson.h"

#include <cmath>

#include "formats/reading.h"
#include "formats/text_stream.h"
#include "runtime/json.h"

namespace tissueformer {
namespace {

Json member_of(const Json& object, const char* key) {
  return object.is_object() ? object.value(key, Json()) : Json();
}

std::string label_of(const Json& properties) {
  const Json kind = member_of(properties, "classification");
  if (const Json names = member_of(kind, "names"); names.is_array())
    return join(names.get<Names>(), ": ");
  for (const Json& name : {member_of(kind, "name"), kind, member_of(properties, "name")}) {
    if (name.is_string()) return name;
  }
  return {};
}

Region region_of(std::string label, const Json& rings) {
  Region region{std::move(label), {}};
  for (const Json& ring : rings) {
    auto& points = region.rings.emplace_back();
    for (const Json& position : ring) {
      points.push_back({position.at(0), position.at(1), 0});
      if (!(squared_distance(points.back(), {}) < 1e30)) refuse("it has a corner beyond any image");
    }
  }
  return region;
}

}  // namespace

std::vector<Region> read_geojson(const Path& path) {
  return reading(path.string(), [&] {
    std::string text;
    TextStream stream(path);
    for (auto block = stream.next_block(); !block.empty(); block = stream.next_block())
      text += block;
    std::vector<Region> regions;
    try {
      const Json root = Json::parse(text);
      const Json features = root.is_array()             ? root
                            : root.contains("features") ? root.at("features")
                                                        : Json::array({root});
      for (const Json& feature : features) {
        const Json properties = member_of(feature, "properties");
        const std::string label = label_of(properties);
        const Json kind = member_of(properties, "objectType");
        const Json geometry = member_of(feature, "geometry");
        if (label.empty() || (!kind.is_null() && kind != "annotation")) continue;
        if (member_of(geometry, "type") == "Polygon")
          regions.push_back(region_of(label, geometry.at("coordinates")));
        if (member_of(geometry, "type") != "MultiPolygon") continue;
        for (const Json& rings : geometry.at("coordinates"))
          regions.push_back(region_of(label, rings));
      }
    } catch (const Json::exception& error) {
      refuse("it is not valid GeoJSON ({})", error.what());
    }
    if (regions.empty()) {
      refuse(
          "{}: it has no polygon with a class or a name. Classify the annotations, and export them "
          "again.",
          path.string());
    }
    return regions;
  });
}

}  // namespace tissueformer
