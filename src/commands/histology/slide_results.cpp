#include "commands/histology/slide_results.h"

#include <algorithm>

#include "data/sources/memory_source.h"
#include "formats/tables/cell_tables.h"
#include "histology/slides/overlays.h"
#include "pathways/spots/spot_table.h"
#include "runtime/ranks.h"
#include "runtime/run_outputs.h"

namespace tissueformer::commands {
namespace {

Path overlay_folder(const Path& output) {
  return Path(output).replace_extension(".overlays");
}

// One coordinate of the centres of all the slides' patches.
Column patch_positions(std::span<const histology::Slide> slides, int axis) {
  Column::Reals positions;
  for (const histology::Slide& slide : slides) {
    for (const Point& centre : slide.centres) positions.push_back(centre[axis]);
  }
  return {std::move(positions)};
}

std::shared_ptr<const Source> patches_as_rows(const histology::Slide& slide) {
  MemorySource::Content content{.name = slide.name};
  for (int64_t number = 1; number <= slide.size(); ++number)
    content.row_names.push_back(fmt::format("{}_{}", slide.name, number));
  content.var = {{"_index", {Names()}}};
  content.set_matrix("X", to_matrix({std::vector<int64_t>(slide.size() + 1)}, 0));
  content.obs = {{"slide", {Names{slide.name}, std::vector<int32_t>(slide.size())}}};
  content.obsm["spatial"] = {{"0", patch_positions({&slide, 1}, 0)},
                             {"1", patch_positions({&slide, 1}, 1)}};
  return std::make_shared<const MemorySource>(std::move(content));
}

}  // namespace

void declare_side_folder(const Path& folder, bool (*is_ours)(const Path&)) {
  if (!ranks::is_first()) return;
  require_writable(folder, /*is_folder=*/true);
  RunOutputs::declare(folder, [folder, is_ours] {
    std::vector<Path> files;
    std::ranges::copy_if(std::filesystem::directory_iterator(folder), std::back_inserter(files),
                         is_ours);
    return files;
  });
}

void write_side_folder(const Path& destination, const std::function<void(const Path&)>& write) {
  PendingFolder folder(destination);
  write(folder.path());
  // Even an empty folder is committed over an earlier one, whose files then go.
  if (!std::filesystem::is_empty(folder.path()) || std::filesystem::exists(destination))
    folder.commit();
}

void SlideResults::declare(const std::string& output, const Run& run) {
  run.check_results(output);
  if (!output.empty()) declare_side_folder(overlay_folder(output), histology::is_overlay);
}

SlideResults::SlideResults(histology::SlideCohort& cohort, std::span<const histology::Slide> slides,
                           const std::string& output, const Run& run)
    : slides_(slides), output_name_(output) {
  for (const histology::Slide& slide : slides)
    first_patches_.push_back(first_patches_.back() + slide.size());
  if (cohort.has_spots()) {
    open_for_spots(cohort, run);
  } else {
    open_for_patches(run);
  }
}

void SlideResults::open_for_patches(const Run& run) {
  Sources patches;
  for (const histology::Slide& slide : slides_) patches.push_back(patches_as_rows(slide));
  output_ = run.open_results(output_name_, patches);
  first_rows_ = first_patches_;
  patch_of_row_ = row_range(first_rows_.back());
  // Only an .h5ad file keeps its sources' positions.
  if (lower_case(output_name_).ends_with(".h5ad")) return;
  output_->add_column("x", patch_positions(slides_, 0));
  output_->add_column("y", patch_positions(slides_, 1));
}

void SlideResults::open_for_spots(histology::SlideCohort& cohort, const Run& run) {
  output_ = run.open_results(output_name_);
  const pathways::SpotInput& input = cohort.spots();
  Rows patch_of_spot(input.spots.dataset().row_count(), -1);
  for (int64_t slide = 0; slide < cohort.size(); ++slide) {
    first_rows_.push_back(first_rows_.back() + run.sources[slide]->row_count());
    const Rows spots = cohort.spot_rows(slide, slides_[slide]);
    for (int64_t patch = 0; patch < std::ssize(spots); ++patch)
      patch_of_spot[spots[patch]] = first_patches_[slide] + patch;
  }
  patch_of_row_ = input.spread_to_rows(patch_of_spot, int64_t{-1});
}

void SlideResults::add_matrix(const std::string& key, const Names& columns,
                              const std::function<FloatMatrix(size_t)>& values) {
  constexpr int64_t kRowsPerWrite = 8192;
  for (size_t slide = 0; slide < slides_.size(); ++slide) {
    const FloatMatrix own = values(slide);
    if (slide == 0 && columns.empty()) output_->add_array(key, to_names(row_range(own.cols())));
    if (slide == 0 && !columns.empty()) output_->add_table(key, columns);
    const int64_t end = first_rows_[slide + 1];
    for (int64_t first = first_rows_[slide]; first < end; first += kRowsPerWrite) {
      Rows rows = row_range(std::min(kRowsPerWrite, end - first), first);
      std::erase_if(rows, [&](int64_t row) { return patch_of_row_[row] < 0; });
      Rows patches;
      for (const int64_t row : rows) patches.push_back(patch_of_row_[row] - first_patches_[slide]);
      const FloatMatrix block = pathways::take_rows(own, patches);
      output_->write_rows(key, rows, std::span(block.data(), block.size()));
    }
  }
}

void SlideResults::add_column(const std::string& key, const Column& of_patches) {
  output_->add_column(key, formats::take_rows({{key, of_patches}}, patch_of_row_).front().column);
}

void SlideResults::commit(const Json& record) {
  Column::Booleans has_patch;
  for (const int64_t patch : patch_of_row_) has_patch.push_back(patch >= 0 ? 1 : 0);
  output_->add_column("has_patch", {std::move(has_patch)});
  output_->commit({{"tissueformer", record}});
  if (output_name_.empty()) return;
  write_side_folder(overlay_folder(output_name_),
                    [&](const Path& folder) { histology::write_overlays(slides_, folder); });
}

}  // namespace tissueformer::commands
