// Copies from behind an inlined function, a lambda, a template and Thrust.

#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <vector>

namespace app {

constexpr size_t kCount = 4 << 20;

__global__ void Scale(float* data) { data[threadIdx.x] *= 2; }

template <typename T>
__global__ void Shift(T* data, T by) {
  data[threadIdx.x] += by;
}

inline __attribute__((always_inline)) void Upload(float* to, const float* from) {
  cudaMemcpy(to, from, kCount * sizeof(float), cudaMemcpyHostToDevice);  // Site: upload.
}

}  // namespace app

int main() {
  std::vector<float> host(app::kCount, 1);
  thrust::device_vector<float> device(app::kCount);
  float* data = device.data().get();
  const auto shift = [data] {
    app::Shift<<<1, 32>>>(data, 1.0F);  // Site: Shift.
  };
  for (int step = 0; step < 10; ++step) {
    app::Upload(data, host.data());
    app::Scale<<<1, 32>>>(data);  // Site: Scale.
    shift();
    thrust::copy(device.begin(), device.end(), host.begin());  // Site: download.
  }
  return cudaDeviceSynchronize();
}
