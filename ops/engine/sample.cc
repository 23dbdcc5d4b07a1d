#include "ops/engine/sample.h"

#include <algorithm>

#include "ops/engine/source_memory.h"
#include "ops/resample/planes.h"

namespace tfpicpac {
namespace {

void Trim(Layer& layer, Rect region) {
  const Rect kept{std::max(region.x0 / layer.step_x - 1 - layer.left, 0),
                  std::max(region.y0 / layer.step_y - 1 - layer.top, 0),
                  std::min((region.x1 - 1) / layer.step_x + 2 - layer.left, layer.pixels.width),
                  std::min((region.y1 - 1) / layer.step_y + 2 - layer.top, layer.pixels.height)};
  layer.pixels = Crop(layer.pixels, kept);
  layer.left += kept.x0;
  layer.top += kept.y0;
}

}  // namespace

Decoded Sample::Decode(const DecodeRequest& request, Arena& arena) const {
  Decoded decoded = array    ? Decoded{{Layer{*array}}}
                    : memory ? memory->Decode(*this, request, arena)
                             : DecodeRegion(image(), info, request, arena);
  for (Layer& layer : decoded.layers) Trim(layer, request.region);
  return decoded;
}

}  // namespace tfpicpac
