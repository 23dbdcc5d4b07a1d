// From the channels and values that an image was stored with to those that were asked for.
#pragma once

#include "ops/codecs/codec.h"
#include "ops/pixels/canvas.h"

namespace tfpicpac {

class ChannelMap {
 public:
  // `wanted` is 0 for the channels as stored. With `rescale`, white becomes 255 whatever the depth. Throws if
  // the image's channels cannot be turned into those wanted.
  ChannelMap(const ImageInfo& info, int wanted, bool rescale);

  bool grey() const { return colours_ == 1 && !alpha_; }

  bool drops_alpha() const { return info_.alpha && !alpha_; }

  // How many of the decoded channels, from the first, are used.
  int Needed(const Decoded& decoded) const;

  Canvas Begin(Planes planes, bool ycbcr, Arena& arena) const;

 private:
  ImageInfo info_;
  bool rescale_, alpha_;
  int channels_, colours_;
};

}  // namespace tfpicpac
