#include "collector/deep/kernel_pointers.h"

#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>
#include <string_view>

namespace traceanalyze::collector {
namespace {

// The arguments of a launch that gives them as one block.
std::string_view PackedArguments(void** extra) {
  const char* block = nullptr;
  const size_t* bytes = nullptr;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) block = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = static_cast<const size_t*>(extra[1]);
  }
  return block && bytes ? std::string_view(block, *bytes) : std::string_view();
}

}  // namespace

std::vector<ParameterQuery> FindParameterQueries() {
  std::vector<ParameterQuery> queries;
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  for (const char* name : {"cuFuncGetParamInfo", "cuKernelGetParamInfo"}) {
    if (void* query = driver ? dlsym(driver, name) : nullptr) {
      queries.push_back(reinterpret_cast<ParameterQuery>(query));
    }
  }
  return queries;
}

// The lowest region is left out, or every small number would pass for an address.
void KernelPointers::NoteMemory(uint64_t address, uint64_t bytes) {
  const uint64_t last = std::min((address + bytes) >> 32, kRegions - 1);
  for (uint64_t region = std::max<uint64_t>(address >> 32, 1); region <= last; ++region) {
    region_in_use_[region].store(true, std::memory_order_relaxed);
  }
}

bool KernelPointers::LooksLikeAddress(uint64_t word) const {
  return word >> 32 < kRegions && region_in_use_[word >> 32].load(std::memory_order_relaxed);
}

bool KernelPointers::Scan(const KernelLaunch& launch,
                          const std::function<void(format::KernelPointerRecord)>& visit) {
  const auto scan = [&](std::string_view value, size_t argument, size_t argument_bytes) {
    for (size_t at = 0; at + sizeof(uint64_t) <= value.size(); at += sizeof(uint64_t)) {
      const uint64_t word = ArgumentWord(&value[at], 0);
      if (LooksLikeAddress(word)) visit({word, at, argument, argument_bytes});
    }
  };
  const std::string_view packed = PackedArguments(launch.extra);
  if (launch.arguments == nullptr && packed.empty()) return true;

  const std::shared_ptr<const Layout> layout = LayoutOf(launch.kernel);
  if (!layout->has_value()) {
    scan(packed, 0, 0);
    return !packed.empty();
  }
  for (size_t index = 0; index < (*layout)->size(); ++index) {
    const auto [offset, bytes] = (**layout)[index];
    if (launch.arguments != nullptr) {
      scan({static_cast<const char*>(launch.arguments[index]), bytes}, index, bytes);
    } else if (offset < packed.size()) {
      scan(packed.substr(offset, bytes), index, bytes);
    }
  }
  return true;
}

void KernelPointers::ForgetKernels() {
  const std::lock_guard lock(mutex_);
  layouts_.clear();
}

std::shared_ptr<const KernelPointers::Layout> KernelPointers::LayoutOf(void* kernel) {
  constexpr size_t kMaxKernels = 32 << 10;
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = layouts_.find(kernel); known != layouts_.end()) return known->second;
  }
  auto layout = std::make_shared<const Layout>(Query(kernel));  // The driver takes its own locks.
  const std::lock_guard lock(mutex_);
  if (layouts_.size() == kMaxKernels) layouts_.clear();
  return layouts_[kernel] = std::move(layout);
}

// A launch does not say which kind of handle it has. The wrong query refuses the handle, and the
// right one refuses only the index past the last.
KernelPointers::Layout KernelPointers::Query(void* kernel) const {
  Layout layout;
  for (const ParameterQuery query : queries_) {
    std::vector<Parameter> parameters;
    Parameter next;
    int result = CUDA_SUCCESS;
    while ((result = query(kernel, parameters.size(), &next.offset, &next.bytes)) == CUDA_SUCCESS) {
      parameters.push_back(next);
    }
    if (result != CUDA_ERROR_INVALID_VALUE) continue;
    if (!parameters.empty()) return parameters;
    layout.emplace();
  }
  return layout;
}

}  // namespace traceanalyze::collector
