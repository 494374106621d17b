#include "formats/folder.h"

#include <algorithm>

#include "runtime/error.h"
#include "runtime/text.h"

namespace tissueformer {

std::optional<Path> find_member(const Path& folder, MemberNames names) {
  if (!std::filesystem::is_directory(folder)) return std::nullopt;
  for (const std::string_view wanted : names) {
    Names exact;
    Names prefixed;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string own = entry.path().filename().string();
      std::string name = lower_case(own);
      if (name.ends_with(".gz")) name.resize(name.size() - 3);
      if (name.ends_with(wanted) && !name.starts_with('.'))
        (name == wanted ? exact : prefixed).push_back(own);
    }
    Names& found = exact.empty() ? prefixed : exact;
    std::ranges::sort(found);
    // A file may lie beside the archive that it was unpacked from.
    if (found.size() == 1 || (found.size() == 2 && found[1] == found[0] + ".gz"))
      return folder / found[0];
    if (!found.empty()) {
      refuse("{}: it holds several samples ({}). Give each a folder of its own.", folder.string(),
             listing(found, 3));
    }
  }
  return std::nullopt;
}

Path member(const Path& folder, MemberNames names) {
  const auto found = find_member(folder, names);
  if (!found)
    refuse("{}: it lacks {}. Give the whole folder as it was written.", folder.string(),
           *names.begin());
  return *found;
}

}  // namespace tissueformer
