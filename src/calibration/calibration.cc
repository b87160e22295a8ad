#include "calibration/calibration.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/error.h"
#include "base/output.h"
#include "base/units.h"

namespace traceanalyze {
namespace {

using Json = nlohmann::json;

constexpr char kFormat[] = "traceanalyze calibration";
constexpr int kFormatVersion = 1;
constexpr size_t kMaxFileBytes = 4 * kMiB;  // About ten thousand GPUs.
constexpr int kMaxNesting = 8;
constexpr std::array kDirections = {"upload", "download"};

std::string UuidDigits(std::string_view uuid) {
  if (uuid.starts_with("GPU-") || uuid.starts_with("MIG-")) uuid.remove_prefix(4);
  std::string digits = absl::AsciiStrToLower(std::string(uuid));
  std::erase(digits, '-');
  return digits;
}

bool IsPossible(double bytes_per_second, double two_way_share, double copy_cost) {
  return bytes_per_second >= 1e6 && bytes_per_second <= 1e14 && two_way_share > 0 &&
         two_way_share <= 1 && copy_cost >= 0 && copy_cost <= kSecond;
}

Json ToJson(const Calibration& calibration) {
  Json gpus = Json::array();
  for (const GpuCalibration& gpu : calibration) {
    Json& entry = gpus.emplace_back(Json{{"uuid", gpu.uuid}, {"name", gpu.name}});
    for (size_t d = 0; d < kDirections.size(); ++d) {
      entry[kDirections[d]] = {{"bytes_per_second", std::llround(gpu.rates.bytes_per_second[d])},
                               {"two_way_share", gpu.rates.two_way_share[d]},
                               {"copy_cost_ns", gpu.rates.copy_cost[d]}};
    }
  }
  return gpus;
}

// Of the values and not of the text, so that an editor or a transfer may change the layout.
std::string ChecksumOf(const Calibration& calibration) {
  const std::string text = ToJson(calibration).dump();
  return absl::StrFormat("%016x", XXH64(text.data(), text.size(), 0));
}

Error Refusal(const std::filesystem::path& file, const std::string& reason,
              const std::string& next_step) {
  return {ExitCode::kUnusableInput, "the calibration " + file.string() + " " + reason, next_step};
}

Error Damage(const std::filesystem::path& file, const std::string& evidence) {
  return Refusal(file, "is damaged: " + evidence, "Delete it and run traceanalyze calibrate.");
}

Error Foreign(const std::filesystem::path& file) {
  return {ExitCode::kUnusableInput, file.string() + " is not a calibration",
          "Name a file that traceanalyze calibrate wrote."};
}

Json LoadJson(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::string text(kMaxFileBytes + 1, '\0');
  if (in) in.read(text.data(), text.size());
  if (!in.is_open() || in.bad()) {
    throw Refusal(file, std::string("cannot be read: ") + std::strerror(errno),
                  "Check its path, or make one with traceanalyze calibrate.");
  }
  text.resize(in.gcount());
  if (text.size() > kMaxFileBytes) throw Foreign(file);
  if (text.empty()) throw Damage(file, "it is empty");

  const auto shallow = [&](int depth, Json::parse_event_t, Json&) {
    if (depth > kMaxNesting) throw Foreign(file);
    return true;
  };
  Json document = Json::parse(text, shallow, /*allow_exceptions=*/false);
  if (document.is_discarded() && text.find(kFormat) != std::string::npos) {
    throw Damage(file, "it is cut off, or no longer JSON");
  }
  if (!document.is_object() || document["format"] != kFormat) throw Foreign(file);
  return document;
}

GpuCalibration GpuFromJson(const std::filesystem::path& file, const Json& entry) {
  GpuCalibration gpu = {entry.at("uuid"), entry.at("name")};
  for (size_t d = 0; d < kDirections.size(); ++d) {
    const Json& direction = entry.at(kDirections[d]);
    const double rate = direction.at("bytes_per_second");
    const double share = direction.at("two_way_share");
    const double cost = direction.at("copy_cost_ns");
    if (!IsPossible(rate, share, cost)) throw Damage(file, "it holds an impossible rate");
    gpu.rates.bytes_per_second[d] = rate;
    gpu.rates.two_way_share[d] = share;
    gpu.rates.copy_cost[d] = std::llround(cost);
  }
  return gpu;
}

std::optional<GpuCalibration> ParseMeasurement(absl::string_view line) {
  const std::vector<std::string> fields = absl::StrSplit(line, '\t');
  std::array<double, 6> numbers = {};
  if (fields.size() != 2 + numbers.size()) return std::nullopt;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!absl::SimpleAtod(fields[2 + i], &numbers[i])) return std::nullopt;
  }
  GpuCalibration gpu = {fields[0], fields[1]};
  for (size_t d = 0; d < kDirections.size(); ++d) {
    if (!IsPossible(numbers[d], numbers[2 + d], numbers[4 + d])) return std::nullopt;
    gpu.rates.bytes_per_second[d] = numbers[d];
    gpu.rates.two_way_share[d] = numbers[2 + d];
    gpu.rates.copy_cost[d] = std::llround(numbers[4 + d]);
  }
  return gpu;
}

}  // namespace

bool SameUuid(std::string_view a, std::string_view b) { return UuidDigits(a) == UuidDigits(b); }

Calibration ParseMeasurements(std::string_view lines) {
  const auto unusable = [](const std::string& cause) {
    return Error(ExitCode::kUnusableInput, cause, "Try again when the GPU is idle.");
  };
  Calibration calibration;
  for (const auto line : absl::StrSplit(std::string(lines), '\n', absl::SkipEmpty())) {
    const std::optional<GpuCalibration> gpu = ParseMeasurement(line);
    if (!gpu) throw unusable("a measurement makes no sense: " + std::string(line));
    calibration.push_back(*gpu);
  }
  if (calibration.empty()) throw unusable("no GPU was measured");
  return calibration;
}

Calibration MergeCalibrations(Calibration newer, const Calibration& older) {
  const size_t measured = newer.size();
  for (const GpuCalibration& old : older) {
    const auto replaces = [&](const GpuCalibration& gpu) { return SameUuid(gpu.uuid, old.uuid); };
    if (std::none_of(newer.begin(), newer.begin() + measured, replaces)) newer.push_back(old);
  }
  return newer;
}

Calibration ReadCalibration(const std::filesystem::path& file) {
  const Json document = LoadJson(file);
  try {
    const double version = document.at("version");
    if (version > kFormatVersion) {
      throw Refusal(file,
                    absl::StrFormat("has version %g, and this traceanalyze reads version %d",
                                    version, kFormatVersion),
                    "Upgrade traceanalyze, or delete the file and run traceanalyze calibrate.");
    }
    if (version != kFormatVersion) throw Damage(file, "its version never existed");
    Calibration calibration;
    for (const Json& entry : document.at("gpus")) calibration.push_back(GpuFromJson(file, entry));
    if (calibration.empty() || document.at("checksum") != ChecksumOf(calibration)) {
      throw Damage(file, "its checksum does not match");
    }
    return calibration;
  } catch (const Json::exception&) {
    throw Damage(file, "a field is missing or of the wrong type");
  }
}

void WriteCalibration(const std::filesystem::path& file, const Calibration& calibration) {
  const Json document = {{"format", kFormat},
                         {"version", kFormatVersion},
                         {"gpus", ToJson(calibration)},
                         {"checksum", ChecksumOf(calibration)}};
  WriteFileAtomically(file, [&](std::ostream& out) { out << document.dump(2) << '\n'; });
}

std::optional<std::filesystem::path> DefaultCalibrationFile() {
  constexpr char kFile[] = "traceanalyze/calibration.json";
  // The XDG specification has relative paths ignored.
  if (const char* data = std::getenv("XDG_DATA_HOME"); data != nullptr && *data == '/') {
    return std::filesystem::path(data) / kFile;
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && *home == '/') {
    return std::filesystem::path(home) / ".local/share" / kFile;
  }
  return std::nullopt;
}

}  // namespace traceanalyze
