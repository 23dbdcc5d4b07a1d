#include "ops/pixels/pointwise.h"

#include "ops/common/error.h"

namespace tfpicpac {

float ForChannel(const std::vector<float>& values, int c) {
  return values.empty() ? 0 : values[values.size() == 1 ? 0 : c];
}

void CheckPerChannel(const std::vector<float>& values, int channels, const char* what) {
  if (values.size() <= 1 || values.size() == size_t(channels)) return;
  Fail(ErrorKind::kBadArgument, what, " has ", values.size(), " values but the image has ", channels,
       " channels; give one value, or one for each channel");
}

}  // namespace tfpicpac
