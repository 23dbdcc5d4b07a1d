// Outputs of the batch op whose pixels are OpenCV's.

#include "ops/common/error.h"
#include "ops/engine/output.h"
#include "ops/loaders/exact/delivery.h"
#include "ops/loaders/exact/render.h"
#include "ops/tiles/grid.h"

namespace tfpicpac::exact {
namespace {

Pixels RenderJob(Job& job) {
  Arena& arena = job.arena();
  std::vector<Warp> warps;
  for (const Action& action : job.plan(0).actions()) {
    if (!std::holds_alternative<Warp>(action)) {
      Fail(ErrorKind::kBadArgument, "exact outputs take only transforms that resize or crop");
    }
    warps.push_back(std::get<Warp>(action));
  }
  const Sample& sample = job.sample();
  const Size stored{sample.info.width, sample.info.height};
  return Render(ReadEightBit(sample, arena), stored, warps, Linear::kOpenCv, arena).pixels;
}

Shape ShapeOf(const Delivery& delivery, Size size) {
  return delivery.channels_first() ? Shape{3, size.height, size.width} : Shape{size.height, size.width, 3};
}

Output Images(const Spec& output, const Spec&) {
  return [delivery = Delivery(output)](Job& job, Stack& stack, int64_t index) {
    const Pixels image = RenderJob(job);
    const Size size{image.width, image.height};
    delivery.Write(image, size, stack.Slot(index, ShapeOf(delivery, size)), job.arena());
  };
}

// Options: window and stride, and whether to pad a window that the image is too small for.
class Grid {
 public:
  explicit Grid(const Spec& spec)
      : window_(ParseSize(spec["window"])), stride_(ParseSize(spec["stride"])), pad_(spec["pad"].Flag()) {}

  std::vector<TileWindow> Over(Size size) const {
    return TileGrid({std::max(size.height, pad_ * window_.height), window_.height, stride_.height},
                    {std::max(size.width, pad_ * window_.width), window_.width, stride_.width});
  }

 private:
  Size window_, stride_;
  bool pad_;
};

// All the windows of an image, on a first axis.
Output Windows(const Spec& output, const Spec&) {
  return [delivery = Delivery(output), grid = Grid(output)](Job& job, Stack& stack, int64_t index) {
    const Pixels image = RenderJob(job);
    const Patch whole{image};
    const std::vector<TileWindow> windows = grid.Over({image.width, image.height});
    const Size size{windows.at(0).x1, windows[0].y1};
    Shape shape = ShapeOf(delivery, size);
    shape.insert(shape.begin(), windows.size());
    auto* to = static_cast<uint8_t*>(stack.Slot(index, shape));
    for (const auto [y0, x0, y1, x1] : windows) {
      delivery.Write(whole.View(Intersect({x0, y0, x1, y1}, whole.rect())).pixels, size, to, job.arena());
      to += ByteSize(delivery.type()) * 3 * size.width * size.height;
    }
  };
}

// (y0, x0, y1, x1) of each of those.
Output WindowBoxes(const Spec& output, const Spec&) {
  RequireType(output, DType::kInt32);
  return [grid = Grid(output)](Job& job, Stack& stack, int64_t index) {
    const std::vector<TileWindow> windows = grid.Over(job.plan(0).size());
    stack.Put(index, {int64_t(windows.size()), 4}, windows.data());
  };
}

// (height, width) before the steps, and after them.
Output Sizes(const Spec& output, const Spec&) {
  RequireType(output, DType::kInt32);
  return [](Job& job, Stack& stack, int64_t index) {
    const Size before = std::get<Warp>(job.plan(0).actions()[0]).size, after = job.plan(0).size();
    const int32_t sides[] = {before.height, before.width, after.height, after.width};
    stack.Put(index, {2, 2}, sides);
  };
}

const OutputKind kOutputs[] = {
    {"exact_images", Images},
    {"exact_windows", Windows},
    {"window_boxes", WindowBoxes},
    {"sizes", Sizes},
};

}  // namespace
}  // namespace tfpicpac::exact
