#include "segments/places.h"

namespace traceanalyze {
namespace {

template <typename Key, typename Place>
Index NumberOfPlace(const Place& place, const Key& key, std::map<Key, Index>& numbers,
                    std::vector<Place>& places) {
  const auto [entry, is_new] = numbers.emplace(key, places.size());
  if (is_new) places.push_back(place);
  return entry->second;
}

}  // namespace

void Places::Numbers::Renumber(Occupancy& occupancy) const {
  for (DeviceOccupancy& device : occupancy.devices) {
    device.device = devices[device.device];
    for (StreamOccupancy& stream : device.streams) stream.stream = streams[stream.stream];
  }
}

Places::Numbers Places::Add(const Trace& segment, Trace& whole) {
  Numbers numbers;
  for (const Device& device : segment.devices) {
    // As in TopologyBuilder::DescribeDevice, on one host.
    const Index source = segment.processes[device.first_process].clock.source;
    const auto key = device.uuid.empty() ? std::tuple(device.uuid, source, device.id)
                                         : std::tuple(device.uuid, Index{0}, int64_t{0});
    numbers.devices.push_back(NumberOfPlace(device, key, devices_, whole.devices));
  }
  for (Stream stream : segment.streams) {
    Context context = segment.contexts[stream.context];
    stream.device = context.device = numbers.devices[context.device];
    stream.context = NumberOfPlace(context, {context.process, context.device, context.id},
                                   contexts_, whole.contexts);
    numbers.streams.push_back(
        NumberOfPlace(stream, {stream.context, stream.id}, streams_, whole.streams));
  }
  return numbers;
}

}  // namespace traceanalyze
