// A GIF's first frame, through giflib. Nothing after that frame is read.
#include <gif_lib.h>

#include <algorithm>
#include <memory>

#include "ops/codecs/formats.h"

namespace tfpicpac {
namespace {

constexpr size_t kMaxLzwRatio = 2731;  // 4096 values from a code of 12 bits

// A file that has been read up to the pixels of its first frame.
struct Gif {
  explicit Gif(Bytes bytes) : rest(bytes) {
    int error = 0;
    file.reset(DGifOpen(&rest, Supply, &error));
    Check(file != nullptr);
    for (GifRecordType type;;) {
      Check(DGifGetRecordType(file.get(), &type) && type != TERMINATE_RECORD_TYPE);
      if (type == IMAGE_DESC_RECORD_TYPE) break;
      int code;
      GifByteType* block;  // its length, then its bytes
      Check(DGifGetExtension(file.get(), &code, &block));
      if (code == GRAPHICS_EXT_FUNC_CODE && block && block[0] >= 4)
        transparent = block[1] & 1 ? block[4] : -1;
      while (block) Check(DGifGetExtensionNext(file.get(), &block));
    }
    Check(DGifGetImageDesc(file.get()) && file->Image.Width > 0 && file->Image.Height > 0);
  }
  Gif(const Gif&) = delete;

  static void Check(bool ok) {
    if (!ok) FailDamaged("GIF data ends or is corrupt inside the header");
  }

  static int Supply(GifFileType* file, GifByteType* to, int wanted) {
    Bytes& rest = *static_cast<Bytes*>(file->UserData);
    const size_t count = rest.copy(reinterpret_cast<char*>(to), wanted);
    rest.remove_prefix(count);
    return count;
  }

  Bytes rest;
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> file{
      nullptr, [](GifFileType* open) { DGifCloseFile(open, nullptr); }};
  int transparent = -1;
};

}  // namespace

ImageInfo ProbeGif(Bytes bytes) {
  const Gif gif(bytes);
  const GifImageDesc& frame = gif.file->Image;
  return GreyOrRgb(std::max(gif.file->SWidth, frame.Left + frame.Width),
                   std::max(gif.file->SHeight, frame.Top + frame.Height), gif.transparent >= 0 ? 4 : 3);
}

Stored ReadGif(Bytes bytes, const ImageInfo& info, Arena& arena) {
  Gif gif(bytes);
  const GifImageDesc& frame = gif.file->Image;
  if (static_cast<size_t>(frame.Width) * frame.Height / kMaxLzwRatio > bytes.size()) {
    FailTooShort("GIF", bytes, frame.Width, frame.Height);
  }
  const Pixels indices = Pixels::Allocate(arena, info.width, info.height, 1, Depth::kU8);
  std::memset(indices.data, std::max(gif.transparent, 0), indices.stride * indices.height);
  const auto read_rows = [&](int first, int step) {
    for (int y = first; y < frame.Height; y += step) {
      if (DGifGetLine(gif.file.get(), indices.Row(frame.Top + y) + frame.Left, frame.Width)) continue;
      FailDamaged("GIF data ", gif.rest.empty() ? "ends" : "is corrupt", " at row ", y, " of ", frame.Height);
    }
  };
  read_rows(0, frame.Interlace ? 8 : 1);
  for (int step = 8; frame.Interlace && step > 1; step /= 2) read_rows(step / 2, step);

  const ColorMapObject* colours = frame.ColorMap ? frame.ColorMap : gif.file->SColorMap;
  Palette* palette = Palette::Black(arena);
  for (int i = 0; i < 256; ++i) {
    if (!colours) std::memset(palette->entries[i], i, 3);
    if (colours && i < colours->ColorCount) std::memcpy(palette->entries[i], &colours->Colors[i], 3);
  }
  if (info.alpha) palette->entries[gif.transparent][3] = 0;
  return {indices, palette};
}

}  // namespace tfpicpac
