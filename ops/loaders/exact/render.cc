#include "ops/loaders/exact/render.h"

#include "ops/common/error.h"
#include "ops/loaders/exact/nearest.h"

namespace tfpicpac::exact {
namespace {

template <typename T>
Pixels HighBytesOf(const Pixels& from, int colours, Arena& arena) {
  const Pixels to = Pixels::Allocate(arena, from.width, from.height, colours, Depth::kU8);
  for (int y = 0; y < from.height; ++y) {
    const T* pixel = from.Row<T>(y);
    uint8_t* out = to.Row(y);
    for (int x = 0; x < from.width; ++x, pixel += from.channels) {
      for (int c = 0; c < colours; ++c) *out++ = pixel[c] >> 8 * (sizeof(T) - 1);
    }
  }
  return to;
}

}  // namespace

Pixels HighBytes(const Pixels& pixels, int channels, Arena& arena) {
  if (pixels.depth == Depth::kU16) return HighBytesOf<uint16_t>(pixels, channels, arena);
  return pixels.channels == channels ? pixels : HighBytesOf<uint8_t>(pixels, channels, arena);
}

Patch Render(const Reader& read, Size input, const std::vector<Warp>& warps, Linear recipe, Arena& arena) {
  const auto size_after = [&](size_t count) { return count ? warps[count - 1].size : input; };
  const std::function<Patch(size_t, Rect)> render = [&](size_t count, Rect part) {
    if (count == 0) return read(part).View(part);
    const Warp& warp = warps[count - 1];
    const Size from = size_after(count - 1);
    if (warp.matrix.KeepsAxes() && !warp.matrix.IsExact()) {
      const LinearResize resize(recipe, from, warp.size, part);
      return resize.Run(render(count - 1, resize.needed()), arena);
    }
    const Rect needed = Intersect(MapRect(warp.matrix.Inverse(), part), Whole(from));
    return WarpNearest(render(count - 1, needed.empty() ? Rect{0, 0, 1, 1} : needed), warp.matrix, part,
                       arena);
  };
  return render(warps.size(), Whole(size_after(warps.size())));
}

Reader ReadEightBit(const Sample& sample, Arena& arena) {
  const ImageInfo& info = sample.info;
  const int colours = info.channels == 2 || info.channels == 4 ? info.channels - 1 : info.channels;
  if (colours > 3 || (info.depth != Depth::kU8 && info.depth != Depth::kU16)) {
    Fail(ErrorKind::kBadData, "the image has ", info.channels, " channels of ", Name(info.depth),
         ", but this loader takes grey or colour of 8 or 16 bits; convert it, or use tp.dataset");
  }
  return [&sample, &arena, colours](Rect region) -> Patch {
    DecodeRequest request;
    request.region = region;
    const Layer layer = sample.Decode(request, arena).layers.at(0);
    return {HighBytes(layer.pixels, colours, arena), layer.left, layer.top};
  };
}

}  // namespace tfpicpac::exact
