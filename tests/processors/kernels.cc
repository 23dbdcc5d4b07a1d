// Hashes the vector loops on what ordinary images never give them, and those that the engine does not run.
#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "hashes.h"
#include "ops/codecs/jpeg/color.h"
#include "ops/codecs/jpeg/idct.h"
#include "ops/codecs/png.h"
#include "ops/common/crc32c.h"
#include "ops/common/error.h"
#include "ops/loaders/exact/linear.h"
#include "ops/nms/nms.h"
#include "ops/pixels/convert.h"
#include "ops/pixels/rgb.h"

namespace tfpicpac {
namespace {

Arena arena;

// Random bits, which the standard makes the same everywhere.
template <typename T>
T* Noise(size_t count) {
  static std::mt19937 random;
  uint8_t* bytes = arena.Allocate<uint8_t>(count * sizeof(T));
  std::generate_n(bytes, count * sizeof(T), std::ref(random));
  return reinterpret_cast<T*>(bytes);
}

Pixels NoisyPixels(int width, int height, int channels = 1) {
  return {Noise<uint8_t>(width * height * channels), width * channels, width, height, channels};
}

void Print(const std::string& name, const void* bytes, size_t size) {
  Hash hash;
  hash.Add(bytes, size);
  hash.Print(name);
}

void Print(const std::string& name, const Pixels& pixels) {
  Print(name, pixels.data, pixels.stride * pixels.height);
}

// Coefficients of every size, so that sums wrap and saturate, or else small ones.
void HashIdct(int width, int height, bool exact, int across, bool absurd) {
  constexpr int kMcus = 101;
  jpeg::Header header;
  header.mcu_blocks = across * across + 2;
  jpeg::Component component;
  component.blocks_x = component.blocks_y = across;
  std::string quantizer(Noise<char>(jpeg::kBlockSize), jpeg::kBlockSize);
  for (char& step : quantizer) step = absurd ? step : step & 7;
  component.quantizer = quantizer;
  const jpeg::Idct idct(header, component, width, height, exact);

  const size_t count = kMcus * header.mcu_blocks * jpeg::kBlockSize;
  int16_t* blocks = arena.Allocate<int16_t>(count);
  std::fill_n(blocks, count, 0);
  const int16_t* values = Noise<int16_t>(count);
  for (size_t i = 0; i < count; ++i) {
    const int slot = idct.kept().SlotAt(i % jpeg::kBlockSize);
    if (slot >= 0) blocks[i - i % jpeg::kBlockSize + slot] = absurd ? values[i] : values[i] >> 10;
  }
  const Pixels out = NoisyPixels(kMcus * across * width + 8, across * height);
  idct(blocks, kMcus, out.data, out.stride);
  Hash hash;
  hash.Add(out.data, out.stride * out.height);
  hash.Add(blocks, count * sizeof *blocks);
  hash.Print(Concat("IDCT to ", width, "x", height, exact ? ", exact, " : ", ", across, " across",
                    absurd ? ", absurd" : ""));
}

void HashIdcts() {
  for (const int width : {1, 2, 4, 8}) {
    for (const int height : {1, 2, 4, 8}) {
      if (width > 2 * height || height > 2 * width) continue;
      for (const int across : {1, 2}) {
        for (const bool absurd : {false, true}) {
          HashIdct(width, height, false, across, absurd);
          if (width * height == jpeg::kBlockSize) HashIdct(width, height, true, across, absurd);
        }
      }
    }
  }
}

void HashYcbcr() {
  const Layer y{NoisyPixels(501, 300)}, cb{NoisyPixels(501, 300)}, cr{NoisyPixels(501, 300)};
  Print("YCbCr to RGB", jpeg::ToRgb(y, cb, cr, arena).pixels);
}

void HashPngFilters() {
  for (const int pixel_size : {1, 2, 3, 4, 6, 8}) {
    for (const int height : {1, 17, 77}) {
      Pixels rows = NoisyPixels(53 * pixel_size, 2 * height);  // with room for the filters' numbers
      rows.height = height;
      for (int y = 0; y < height; ++y) rows.Row(y)[y] %= 5;
      UnfilterPng(rows, rows.stride + 1, pixel_size, arena);
      Print(Concat("PNG filters, ", pixel_size, " bytes a pixel, ", height, " rows"), rows);
    }
  }
}

void HashConversions() {
  // Any bits at all; then ties, and the ends of each type.
  const float* noise = Noise<float>(20000);
  std::vector<float> values(noise, noise + 20000);
  for (int i = -8; i < 1100; ++i) {
    values.insert(values.end(),
                  {i / 4.f, 65000 + i / 2.f, i * 0x1p-25f, 1 + i * 0x1p-11f, 0x1p-14f - i * 0x1p-26f});
  }
  values.insert(values.end(), {INFINITY, -INFINITY, NAN, -0.f, 3e9f, -3e9f, 2.5f});
  for (const DType type : {DType::kUint8, DType::kUint16, DType::kFloat16, DType::kBfloat16}) {
    std::vector<uint8_t> out(values.size() * ByteSize(type));
    Convert(values.data(), values.size(), type, out.data());
    Print(Concat("conversion to type ", static_cast<int>(type)), out.data(), out.size());
  }
}

void HashInterleaving() {
  const Standard standards[] = {{120, 0.017f}, {110, 0.018f}, {100, 0.019f}};
  for (const size_t count : {224, 227}) {
    const ByteRows rows{{Noise<uint8_t>(count), Noise<uint8_t>(count), Noise<uint8_t>(count)}, true};
    float* out = arena.Allocate<float>(3 * count);
    InterleaveThree(rows, standards, count, out, /*bypass=*/true);
    FinishBypassing();
    Print(Concat("interleaving ", count, " pixels"), out, 3 * count * sizeof *out);
  }
}

void HashLinearResize() {
  const exact::Patch input{NoisyPixels(301, 200, 3)};
  const exact::LinearResize resize(exact::Linear::kOpenCv, {301, 200}, {413, 97}, {0, 0, 413, 97});
  Print("OpenCV's linear resize", resize.Run(input, arena).pixels);
}

void HashNms() {
  constexpr int kCount = 3000;
  std::vector<float> boxes, scores;
  for (int i = 0; i < kCount; ++i) {
    const uint8_t* draws = Noise<uint8_t>(5);
    const float x = draws[0] * 1.3f, y = draws[1] * 1.3f;
    boxes.insert(boxes.end(), {x, y, x + 9 + draws[2] / 5.f, y + 9 + draws[3] / 5.f});
    scores.push_back(draws[4]);
  }
  const std::vector<Rank> kept = Suppress({boxes.data(), scores.data(), kCount, 1, nullptr, 3}, {});
  Print("NMS", kept.data(), kept.size() * sizeof(Rank));
}

void HashChecksums() {
  const char* bytes = Noise<char>(70000);
  for (const size_t size : {5, 100, 69999}) {
    const uint32_t crc = Crc32c({bytes + 1, size});
    Print(Concat("CRC32C of ", size, " bytes"), &crc, sizeof crc);
  }
}

}  // namespace

void HashKernels() {
  HashIdcts();
  HashYcbcr();
  HashPngFilters();
  HashConversions();
  HashInterleaving();
  HashLinearResize();
  HashNms();
  HashChecksums();
}

}  // namespace tfpicpac
