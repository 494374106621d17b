#include "formats/hest.h"

#include <algorithm>
#include <map>
#include <set>

#include "data/annotated_source.h"
#include "formats/tables.h"
#include "runtime/console.h"
#include "runtime/error.h"

namespace tissueformer {
namespace {

namespace fs = std::filesystem;

std::set<Path> files_in(const Path& folder, const std::string& ending) {
  std::set<Path> files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (lower_case(entry.path().extension().string()) == ending) files.insert(entry.path());
  }
  return files;
}

Path counts_folder(const Path& folder) {
  return folder / (fs::is_directory(folder / "st") ? "st" : "adata");
}

using Fields = std::map<std::string, std::string>;

// Each sample's row in the tables at the folder's top. A later release's table has a later name.
std::map<std::string, Fields> read_metadata(const Path& folder) {
  std::map<std::string, Fields> samples;
  for (const Path& file : files_in(folder, ".csv")) {
    const Table table = read_table(file);
    const Column* ids = find_column(table, {"id"});
    const Names names = ids != nullptr ? row_texts(*ids) : Names();
    for (const auto& [key, column] : table) {
      const Names values = row_texts(column);
      for (size_t row = 0; row < names.size(); ++row) {
        if (!spells_missing(values[row]))
          samples[trimmed(names[row])][lower_case(key)] = trimmed(values[row]);
      }
    }
  }
  return samples;
}

// HEST-bench lists each fold's held-out samples in splits/test_<fold>.csv.
void add_folds(const Path& folder, std::map<std::string, Fields>& samples) {
  for (const Path& file : files_in(folder / "splits", ".csv")) {
    if (!file.stem().string().starts_with("test_")) continue;
    const Table table = read_table(file);
    const Column* ids = find_column(table, {"sample_id"});
    for (const std::string& id : ids != nullptr ? row_texts(*ids) : Names())
      samples[id]["fold"] = file.stem().string();
  }
}

}  // namespace

bool is_hest_folder(const Path& folder) {
  return !files_in(counts_folder(folder), ".h5ad").empty() &&
         (fs::is_directory(folder / "patches") || fs::is_directory(folder / "wsis"));
}

Sources read_hest_folder(const Path& folder,
                         const std::function<std::shared_ptr<const Source>(const Path&)>& open) {
  auto metadata = read_metadata(folder);
  add_folds(folder, metadata);
  Sources sources;
  Names anonymous;
  for (const Path& file : files_in(counts_folder(folder), ".h5ad")) {
    const std::string id = file.stem().string();
    Fields& fields = metadata[id];
    if (!fields.contains("patient") && !fields.contains("fold")) anonymous.push_back(id);
    // Each study numbers its own patients from one.
    const std::string study =
        fields.contains("dataset_title") ? fields["dataset_title"] + ": " : "";
    fields["patient"] = fields.contains("patient") ? study + fields["patient"] : id;
    fields["section"] = id;
    const auto source = open(file);
    AnnotatedSource::Additions additions;
    for (const char* key : {"section", "patient", "organ", "fold"}) {
      if (fields.contains(key))
        additions.obs.push_back(
            {key, {Names{fields[key]}, std::vector<int32_t>(source->row_count())}});
    }
    const auto if_there = [](const Path& path) { return fs::exists(path) ? path : Path(); };
    additions.slide = {.image = if_there(folder / "wsis" / (id + ".tif")),
                       .patches = if_there(folder / "patches" / (id + ".h5"))};
    for (const char* key : {"pixel_size_um_embedded", "pixel_size_um_estimated"}) {
      if (const double size = std::strtod(fields[key].c_str(), nullptr); size > 0)
        additions.slide.um_per_px = size;
    }
    sources.push_back(std::make_shared<AnnotatedSource>(source, std::move(additions)));
  }
  if (!anonymous.empty()) {
    warn(
        "{}: no metadata table there names the patients of {}, so each counts as its own. If some "
        "share one, "
        "held-out scores will be too high.",
        folder.string(), listing(anonymous));
  }
  return sources;
}

}  // namespace tissueformer
