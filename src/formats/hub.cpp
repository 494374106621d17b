#include "formats/hub.h"

#include <curl/curl.h>

#include <cstdlib>
#include <fstream>
#include <memory>
#include <regex>

#include "runtime/console.h"
#include "runtime/environment.h"
#include "runtime/error.h"
#include "runtime/text.h"

namespace tissueformer {
namespace {

namespace fs = std::filesystem;

Path hub_home() {
  return setting("HF_HOME", user_cache_folder() + "/huggingface");
}

std::string text_in(const Path& file) {
  return fs::is_regular_file(file) ? trimmed(read_file(file)) : "";
}

bool is_commit(const std::string& text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

struct Transfer {
  std::string label;
  /// If it is not open, only the headers are fetched.
  std::ofstream out = {};
  std::optional<Progress> progress = {};
  int64_t received = 0;
  std::exception_ptr stopped = {};
  std::string commit = {};
  long status = 0;
  std::string failure = {};
};

size_t store(const char* data, size_t /*one*/, size_t size, Transfer* transfer) {
  return transfer->out.write(data, static_cast<std::streamsize>(size)) ? size : 0;
}

int show_progress(Transfer* transfer, curl_off_t total, curl_off_t now, curl_off_t /*to_send*/,
                  curl_off_t /*sent*/) {
  try {
    check_interrupt();
    if (!transfer->progress && total > 1'000'000)
      transfer->progress.emplace(transfer->label, total);
    if (transfer->progress)
      transfer->progress->advance(now - std::exchange(transfer->received, now));
    return 0;
  } catch (...) {
    transfer->stopped = std::current_exception();
    return 1;
  }
}

void fetch(const std::string& url, Transfer& transfer) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> request(curl_easy_init(),
                                                                    curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(request.get(), option, value);
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_NOBODY, transfer.out.is_open() ? 0L : 1L);
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_CONNECTTIMEOUT, 30L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, 300L);
  set(CURLOPT_WRITEFUNCTION, store);
  set(CURLOPT_WRITEDATA, &transfer);
  set(CURLOPT_XFERINFOFUNCTION, show_progress);
  set(CURLOPT_XFERINFODATA, &transfer);
  set(CURLOPT_NOPROGRESS, 0L);
  if (const std::string bundle = setting("SSL_CERT_FILE"); !bundle.empty())
    set(CURLOPT_CAINFO, bundle.c_str());
  // libcurl keeps this from any other host that the hub redirects to.
  if (const std::string token = setting("HF_TOKEN", text_in(hub_home() / "token"));
      !token.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, token.c_str());
  }
  const CURLcode result = curl_easy_perform(request.get());
  if (transfer.out.is_open()) transfer.out.close();
  if (transfer.stopped) std::rethrow_exception(transfer.stopped);
  if (result != CURLE_OK || !transfer.out)
    transfer.failure = curl_easy_strerror(result == CURLE_OK ? CURLE_WRITE_ERROR : result);
  curl_easy_getinfo(request.get(), CURLINFO_RESPONSE_CODE, &transfer.status);
  long redirects = 0;
  curl_easy_getinfo(request.get(), CURLINFO_REDIRECT_COUNT, &redirects);
  for (int hop = 0; hop <= redirects && transfer.commit.empty(); ++hop) {
    curl_header* header = nullptr;
    if (curl_easy_header(request.get(), "x-repo-commit", 0, CURLH_HEADER, hop, &header) ==
        CURLHE_OK) {
      transfer.commit = header->value;
    }
  }
}

}  // namespace

ModelFiles::ModelFiles(const std::string& name) : name_(name), folder_(name) {
  if (fs::is_directory(folder_)) return;
  const Names parts = split(name, '/');
  // A mistyped path must not be sent to the hub.
  if (name.size() > 300 || !std::regex_match(name, std::regex(R"(\w[\w.-]*(/\w[\w.-]*)+)")) ||
      fs::exists(parts.front())) {
    refuse(
        "{}: there is no such folder. Give a model's folder, or its name on the hub as "
        "owner/model.",
        name);
  }
  repository_ = parts[0] + "/" + parts[1];
  folder_ = join(std::span(parts).subspan(2), "/");
  cache_ = Path(setting("HF_HUB_CACHE", hub_home() / "hub")) /
           std::format("models--{}--{}", parts[0], parts[1]);
}

std::optional<Path> ModelFiles::find(const std::string& file) const {
  if (repository_.empty()) {
    Path path = folder_ / file;
    if (!fs::is_regular_file(path)) return std::nullopt;
    if (starts_with_bytes(path, "version https://git-lfs")) {
      refuse("{}: it is a Git LFS pointer, not the file itself. Run `git lfs pull` in its clone.",
             path.string());
    }
    return path;
  }
  const std::string inner = (folder_ / file).lexically_normal().string();
  if (inner.starts_with("..")) return std::nullopt;
  const std::string commit = text_in(cache_ / "refs/main");
  if (is_commit(commit)) {
    if (Path path = cache_ / "snapshots" / commit / inner; fs::exists(path)) return path;
    if (fs::exists(cache_ / ".no_exist" / commit / inner)) return std::nullopt;
  }
  if (const std::string offline = lower_case(setting("HF_HUB_OFFLINE", "0"));
      offline != "0" && offline != "false") {
    if (is_commit(commit)) return std::nullopt;
    refuse(
        "{}: it is not in the hub's cache, and HF_HUB_OFFLINE is set. Unset it, or give a folder.",
        name_);
  }
  return download(inner, is_commit(commit) ? commit : "");
}

std::optional<Path> ModelFiles::download(const std::string& file, std::string commit) const {
  const auto url = [&](const std::string& revision) {
    return std::format("{}/{}/resolve/{}/{}", setting("HF_ENDPOINT", "https://huggingface.co"),
                       repository_, revision, file);
  };
  // The file's place depends on the commit, which some mirrors name only when asked for no body.
  Transfer transfer{"downloading " + file};
  fetch(url(commit.empty() ? "main" : commit), transfer);
  if (commit.empty()) commit = transfer.commit;
  const PendingFile pending(cache_.parent_path() / "download");
  if (transfer.status == 200 && is_commit(commit)) {
    transfer.out.open(pending.path(), std::ios::binary);
    fetch(url(commit), transfer);
  }
  if (transfer.status == 401 || transfer.status == 403) {
    refuse(
        "{}: there is no such folder, and the hub refuses this name (HTTP {}). Check it. For a "
        "gated "
        "model, accept its terms on the hub and set HF_TOKEN.",
        name_, transfer.status);
  }
  if (transfer.failure.empty() && transfer.status == 404) {
    if (is_commit(commit)) write_file(cache_ / ".no_exist" / commit / file, "");
    return std::nullopt;
  }
  if (!transfer.failure.empty() || transfer.status != 200 || !is_commit(commit)) {
    refuse(
        "{}: {} cannot be fetched from the hub ({}). Try again, or download the model elsewhere "
        "and give its folder.",
        name_, file,
        transfer.failure.empty() ? std::format("HTTP {}", transfer.status) : transfer.failure);
  }
  Path path = cache_ / "snapshots" / commit / file;
  make_folder(path.parent_path());
  fs::rename(pending.path(), path);
  write_file(cache_ / "refs/main", commit);
  return path;
}

}  // namespace tissueformer
