#include "harness/link_meter.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "base/units.h"
#include "harness/gpu.h"

namespace traceanalyze::workloads {
namespace {

constexpr size_t kBulkBytes = 32 * kMiB;
// Large enough to go to a copy engine: drivers put small uploads in the compute queue.
constexpr size_t kSmallBytes = 128 * kKiB;
constexpr size_t kSmallCopies = 128;
// A link's rate drifts with the host's load, so every quantity is sampled in turn for this long.
constexpr Nanos kMeasuringTime = kSecond;

// One direction of the link.
class Lane {
 public:
  explicit Lane(cudaMemcpyKind direction) : direction_(direction) {}

  void Queue(size_t copies, size_t bytes) {
    const bool up = direction_ == kToDevice;
    Word* to = up ? device_.get() : host_.get();
    const Word* from = up ? host_.get() : device_.get();
    for (size_t i = 0; i < copies; ++i) {
      Check(cudaMemcpyAsync(to, from, bytes, direction_, stream_.get()));
    }
  }

  // Returns nanoseconds for each copy. An untimed bulk copy goes first, so that the timed ones are
  // queued before the engine reaches them and the host's pace does not count.
  double Time(size_t copies, size_t bytes) {
    Queue(1, kBulkBytes);
    Check(cudaEventRecord(start_.get(), stream_.get()));
    Queue(copies, bytes);
    Check(cudaEventRecord(end_.get(), stream_.get()));
    Check(cudaDeviceSynchronize());
    float milliseconds = 0;
    Check(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()));
    return double{milliseconds} * kMillisecond / copies;
  }

 private:
  cudaMemcpyKind direction_;
  Buffer host_ = AllocateOnHost(kBulkBytes, HostMemory::kPinned);
  Buffer device_ = AllocateOnDevice(kBulkBytes);
  Stream stream_ = MakeStream();
  Event start_ = MakeEvent(cudaEventDefault);
  Event end_ = MakeEvent(cudaEventDefault);
};

struct Samples {
  std::vector<double> rate;
  std::vector<double> two_way_share;
  std::vector<double> copy_cost;
};

void TakeSample(Lane& lane, Lane& opposite, Samples& samples) {
  const double alone = lane.Time(2, kBulkBytes);
  const double small = lane.Time(kSmallCopies, kSmallBytes);
  opposite.Queue(8, kBulkBytes);  // Outlasts this lane's three, even if it is twice as fast.
  const double together = lane.Time(2, kBulkBytes);

  const double nanos_per_byte = (alone - small) / (kBulkBytes - kSmallBytes);
  samples.rate.push_back(kSecond / nanos_per_byte);
  samples.two_way_share.push_back(std::min(1.0, alone / together));
  samples.copy_cost.push_back(std::max(0.0, small - nanos_per_byte * kSmallBytes));
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// As nvidia-smi prints it.
std::string FormatUuid(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (size_t i = 0; i < sizeof uuid.bytes; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    char digits[3];
    std::snprintf(digits, sizeof digits, "%02x", static_cast<unsigned char>(uuid.bytes[i]));
    text += digits;
  }
  return text;
}

}  // namespace

void MeasureLinks(std::ostream& out) {
  const int gpus = CountGpus();
  for (int gpu = 0; gpu < gpus; ++gpu) {
    cudaDeviceProp properties;
    Check(cudaSetDevice(gpu));
    Check(cudaGetDeviceProperties(&properties, gpu));

    Lane upload(kToDevice);
    Lane download(kToHost);
    std::array<Samples, 2> samples;
    const Nanos end = HostClock() + kMeasuringTime;
    do {
      TakeSample(upload, download, samples[0]);
      TakeSample(download, upload, samples[1]);
    } while (HostClock() < end);

    out << FormatUuid(properties.uuid) << '\t' << properties.name;
    for (const auto quantity : {&Samples::rate, &Samples::two_way_share, &Samples::copy_cost}) {
      for (const Samples& direction : samples) out << '\t' << Median(direction.*quantity);
    }
    out << '\n';
  }
}

}  // namespace traceanalyze::workloads
