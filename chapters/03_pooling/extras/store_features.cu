// Multiplies depth by context and stores the product: the step that the fused form avoids.
#include "chapters/03_pooling/kernels/features.cuh"

namespace kwb::pooling {
namespace {

constexpr int kStoreBlockSize = 256;

__device__ void store(float* feature, float value) { *feature = value; }
__device__ void store(__half* feature, float value) { *feature = __float2half(value); }

// To the nearest, and from a tie to the even one. A card's NaN would carry into the sign.
__device__ void store(Bfloat16* feature, float value) {
  const unsigned bits = __float_as_uint(value);
  feature->bits = (isnan(value) ? bits : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

template <class T>
__global__ void multiply(FusedFeatures<T> fused, std::size_t count, T* features) {
  const std::size_t index = wide_thread_index();
  if (index >= count) return;
  const auto point = static_cast<int>(index / fused.context.channels);
  const auto channel = static_cast<int>(index % fused.context.channels);
  store(features + index, fused.weight(point) * widen(fused.row(point)[channel]));
}

template <class T>
void launch(const Input& input, T* features, Stream stream) {
  const std::size_t count = point_count(input.shape) * input.shape.channels;
  multiply<<<blocks_for(count, kStoreBlockSize), kStoreBlockSize, 0, stream>>>(
      fused_features<T>(input), count, features);
  KWB_CHECK_LAUNCH();
}

}  // namespace

void launch_store_features(const Input& input, void* features, Stream stream) {
  with_precision(input, [&]<class T>(T) { launch(input, static_cast<T*>(features), stream); });
}

}  // namespace kwb::pooling
