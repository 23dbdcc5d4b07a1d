// PicPac's raw arrays: four int32 (type, rows, columns, bytes a pixel), then rows of interleaved pixels. The
// type is the Depth plus 8 for each channel after the first. Three channels are BGR and four are BGRA.
#include "ops/codecs/array.h"
#include "ops/codecs/formats.h"

namespace tfpicpac {
namespace {

struct Header {
  int32_t type, rows, columns, pixel_size;

  int channels() const { return type / 8 + 1; }
  Depth depth() const { return static_cast<Depth>(type % 8); }
};

constexpr int kMaxChannels = 4096;  // makes it unlikely that other data passes for a header

}  // namespace

bool HasRawHeader(Bytes bytes) {
  if (bytes.size() < sizeof(Header)) return false;
  const auto header = Load<Header>(bytes.data());
  return header.type >= 0 && header.type % 8 != 7 && header.channels() <= kMaxChannels && header.rows >= 0 &&
         header.columns >= 0 &&
         header.pixel_size == header.channels() * static_cast<int>(ByteSize(header.depth()));
}

StoredArray ParseRaw(Bytes bytes) {
  const auto header = Load<Header>(bytes.data());
  StoredArray array;
  array.data = Data(bytes) + sizeof header;
  array.width = CheckedSide(header.columns);
  array.height = CheckedSide(header.rows);
  array.channels = header.channels();
  array.type = {Name(header.depth())[0], static_cast<int>(ByteSize(header.depth()))};
  array.bgr = array.channels == 3 || array.channels == 4;
  const size_t size = bytes.size() - sizeof header;
  if (size % header.pixel_size ||
      size / header.pixel_size != static_cast<size_t>(array.width) * array.height) {
    FailDamaged("a raw array of ", array.width, "x", array.height, " pixels of ", header.pixel_size,
                " bytes has ", size, " bytes of data");
  }
  return array;
}

}  // namespace tfpicpac
