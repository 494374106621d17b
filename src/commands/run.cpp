#include <algorithm>
#include <map>

#include "commands/commands.h"
#include "formats/hdf5.h"
#include "formats/open.h"
#include "nn/hardware.h"
#include "runtime/error.h"
#include "runtime/version.h"

namespace tissueformer {
namespace {

namespace fs = std::filesystem;

// Of the record in uns, and with it the layout of the results that it describes.
constexpr int kResultFormatVersion = 1;

template <class Options, Response (*kCommand)(const Options&, const Run&)>
Response dispatch(const Request& request) {
  Options options;
  const OptionList list = options_of(options);
  assign_options(list, request.options);
  const ConsoleScope console(request.console, options.run.quiet);
  const ComputeScope compute(options.run.threads);
  const Hdf5Session hdf5;

  Run run{.sources = {}, .in_place = request.in_place, .record = {}};
  Names names;
  for (const auto& input : request.inputs) {
    const auto* path = std::get_if<Path>(&input);
    run.sources.push_back(path ? open_source(*path)
                               : std::get<std::shared_ptr<const Source>>(input));
    names.push_back(run.sources.back()->name());
  }
  if (names.empty() && request.command != "simulate") refuse("{} needs an input.", request.command);
  run.record = {{"version", kVersion},
                {"format_version", kResultFormatVersion},
                {"command", request.command},
                {"inputs", names},
                {"options", option_values(list)}};
  return kCommand(options, run);
}

}  // namespace

void Run::check_output(const Path& output) const {
  std::error_code absent;
  for (Path place = fs::weakly_canonical(fs::absolute(output)); place.has_relative_path();
       place = place.parent_path()) {
    for (const auto& source : sources) {
      if (fs::equivalent(place, source->name(), absent)) {
        refuse("{}: the output would overwrite the input {}. Choose another name.", output.string(),
               source->name());
      }
    }
  }
}

std::string Run::output_format(const Path& output, const Names& allowed) const {
  check_output(output);
  const std::string extension = lower_case(output.extension().string());
  if (extension.empty() || std::ranges::count(allowed, extension.substr(1)) == 0) {
    refuse("{}: the name must end in one of: .{}.", output.string(), join(allowed, ", ."));
  }
  return extension.substr(1);
}

Dataset Run::read(const InputOptions& options) const {
  GeneRules rules;
  for (const std::string& list : options.exclude_genes) {
    std::ranges::move(split(list, ','), std::back_inserter(rules.excluded));
  }
  return {sources, options, std::move(rules)};
}

void tissueformer_run(const Request& request, Response& response) {
  static const std::map<std::string, Response (*)(const Request&)> commands = {
      {"inspect", dispatch<InspectOptions, inspect>},
      {"simulate", dispatch<SimulateOptions, simulate>},
      {"train", dispatch<TrainOptions, train>},
      {"predict", dispatch<PredictOptions, predict>},
      {"evaluate", dispatch<EvaluateOptions, evaluate>},
      {"map", dispatch<MapOptions, map>},
  };
  try {
    response = commands.at(request.command)(request);
  } catch (const fs::filesystem_error& error) {
    refuse("{}: {}. Check the path and its permissions.", error.path1().string(),
           error.code().message());
  }
}

}  // namespace tissueformer
