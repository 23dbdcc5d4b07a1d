#include "ops/codecs/jpeg/idct.h"

namespace tfpicpac::jpeg {

Idct::Idct(const Header& header, const Component& component, int width, int height, bool exact) {
  kept_ = {Order::kByColumns, static_cast<uint8_t>(width), static_cast<uint8_t>(height)};
  int scale = 1;
  if (width == 8 && height == 8 && !exact) {
    function_ = QuickIdct();
    scale = kQuickQuantizerScale;
  } else if (width <= 2 && height <= 2) {
    function_ = TinyIdct(width, height);
  } else if (width == 4 && height == 4) {
    function_ = FourByFourIdct();
    kept_.order = Order::kCorner;
  } else {
    function_ = PairedIdct(width, height);
    kept_.order = Order::kPaired;
  }

  layout_.first_block = component.first_block;
  layout_.blocks_x = component.blocks_x;
  layout_.blocks_y = component.blocks_y;
  layout_.mcu_blocks = header.mcu_blocks;
  const uint8_t* values = Data(component.quantizer);
  const bool wide = component.quantizer.size() > kBlockSize;
  const Kept kept = kept_;
  for (int i = 0; i < kBlockSize; ++i) {
    const int slot = kept.SlotAt(i);
    if (slot >= 0)
      layout_.quantizer[slot] = scale * (wide ? values[2 * i] << 8 | values[2 * i + 1] : values[i]);
  }
}

}  // namespace tfpicpac::jpeg
