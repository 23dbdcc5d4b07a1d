// An image or label image between PicPac's steps, each of which rounds to the image's own type.
//
// Work is put off where that changes no value: crops, mirrors and one bilinear resize become a single pass of
// the engine's resampler, and colour steps queue behind it. Only the part that this pass reads is decoded or
// warped.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ops/codecs/codec.h"
#include "ops/loaders/picpac/values.h"
#include "ops/pixels/canvas.h"
#include "ops/resample/taps.h"

namespace tfpicpac::picpac {

// Throws if a step's result is empty or past the limit on pixels.
Size CheckedSize(double width, double height);

// Copies share their planes, which are never changed once made.
class Image {
 public:
  // Gives layers that cover a region, from a file or from a warp.
  using Decoder = std::function<std::vector<Layer>(Rect)>;

  // The planes hold only values of `depth`; see values.h.
  Image(Planes planes, Depth depth, Arena& arena);

  // Not yet decoded. Channel c is the decoder's `sources[c]`.
  Image(Size size, Decoder decoder, std::vector<int> sources, Depth depth, Arena& arena);

  // Channel c is the interleaved pixels' `sources[c]`, brought to `depth`.
  static Image FromPixels(const Pixels& pixels, const std::vector<int>& sources, Depth depth, Arena& arena);
  static Image FromPixels(const Pixels& pixels, Arena& arena);

  static Image Filled(Size size, int channels, Depth depth, double value, Arena& arena);

  Size size() const { return size_; }
  int channels() const { return view_ ? view_->sources.size() : planes_.size(); }
  Depth depth() const { return depth_; }

  // Shows the window of `size` whose top left is at (x, y).
  void Frame(int x, int y, Size size, Border border, double fill = 0);
  void Mirror(bool horizontally);
  void Transpose();
  // `step` is the distance between outputs, in input pixels.
  void ResizeBilinear(Size size, Point step);
  void ResizeNearest(Size size);
  // `matrix` is affine, with pixel centres at whole numbers. The size stays.
  void Warp(const Matrix& matrix, bool nearest, Border border);
  void Blur(float sigma, int radius, Border border);

  // Queues a change of each row, and then rounding.
  void Recolour(RowOp change);
  // Likewise, with an entry for each channel.
  void Standardise(const std::vector<Standard>& standards);
  // Channel c becomes the present `sources[c]`.
  void Rearrange(const std::vector<int>& sources);

  // Decodes and resamples, after which nothing can fail.
  void Resolve();
  // Finishes all work.
  const Planes& Settle();
  // New planes that may be drawn on, and can hold every value of the type.
  const Planes& Unshare();

  // All the values, with no gaps. `swap` exchanges the first and third channels.
  void Write(void* to, bool channels_first, bool swap);

 private:
  // The resampling that is still to be done, of the decoder's layers or else of the planes.
  struct View {
    Axis x, y;
    bool blends = false;
    Decoder decoder;
    std::vector<int> sources;
  };

  Canvas MakeCanvas();
  void Select(const std::vector<int>& columns, const std::vector<int>& rows, double fill);
  // A region of the warp's result. This image is used up.
  Image Warped(Matrix to_input, Rect region, bool nearest, Border border);
  void RoundBlends();
  void QueueRounding();
  void WriteCanvas(const Canvas& canvas, void* to, bool channels_first) const;
  void Store(Depth stored);

  Size size_;
  Depth depth_;
  Planes planes_;
  std::optional<View> view_;
  std::vector<std::function<void(Canvas&)>> queue_;  // follows the view
  Arena* arena_;
};

}  // namespace tfpicpac::picpac
