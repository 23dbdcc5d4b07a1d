// Choosing the tiles that decode fastest among those that keep an image near the size of a PNG.
#include <zstd.h>

#include <memory>
#include <numeric>
#include <optional>
#include <vector>

#include "ops/codecs/fast/bit_packing.h"
#include "ops/codecs/fast/fast.h"
#include "ops/codecs/fast/header.h"
#include "ops/codecs/fast/png_size.h"
#include "ops/codecs/fast/residuals.h"

namespace tfpicpac::fast {
namespace {

// The promise is 1.3 times a PNG. The margin is for writers that do better than the estimate.
constexpr double kBudgetOverPng = 1.18;

// Each is tried only if those before it miss the budget. Larger tiles waste more of a crop's time.
struct Attempt {
  int tile_side, zstd_level;
};
constexpr Attempt kAttempts[] = {{64, 3}, {128, 6}, {256, 9}, {512, 16}};

class TileEncoder {
 public:
  explicit TileEncoder(int zstd_level) : level_(zstd_level), context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
    if (!context_) throw std::bad_alloc();
  }

  std::string Pack(const Pixels& tile) {
    values_.resize(tile.row_bytes() * tile.height);
    TakeResiduals(tile, values_.data());
    std::string packed(1, static_cast<char>(Method::kPackedResiduals));
    AppendPacked(values_.data(), values_.size(), packed);
    packed.shrink_to_fit();
    return packed;
  }

  // Returns the smaller of the two methods that use zstd.
  std::string Compress(const Pixels& tile) {
    const size_t row_bytes = tile.row_bytes();
    values_.resize(row_bytes * tile.height);
    TakeResiduals(tile, values_.data());
    std::string residuals = CompressValues(Method::kZstdResiduals);
    for (int y = 0; y < tile.height; ++y) std::memcpy(&values_[y * row_bytes], tile.Row(y), row_bytes);
    std::string plain = CompressValues(Method::kZstdValues);
    return residuals.size() < plain.size() ? residuals : plain;
  }

 private:
  std::string CompressValues(Method method) {
    frame_.resize(ZSTD_compressBound(values_.size()));
    const size_t size = ZSTD_compressCCtx(context_.get(), frame_.data(), frame_.size(), values_.data(),
                                          values_.size(), level_);
    if (ZSTD_isError(size)) throw std::bad_alloc();  // the output has room, so nothing else can fail
    return static_cast<char>(method) + std::string(frame_.data(), size);
  }

  int level_;
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context_;
  std::vector<uint8_t> values_;
  std::vector<char> frame_;
};

struct Tiling {
  Header header;
  std::vector<std::string> tiles;
  uint64_t size = 0;  // of the whole file
};

// Packs every tile. While that is over the budget, those that shrink most are compressed instead.
Tiling EncodeTiles(const Pixels& image, const Header& header, int zstd_level, uint64_t budget) {
  const size_t columns = header.columns(), count = columns * header.rows();
  const auto pixels_of = [&](size_t i) { return Within(image, header.Tile(i / columns, i % columns)); };
  TileEncoder encoder(zstd_level);
  Tiling tiling{header, std::vector<std::string>(count), header.tiles_start()};
  std::vector<std::string>& tiles = tiling.tiles;
  for (size_t i = 0; i < count; ++i) {
    tiles[i] = encoder.Pack(pixels_of(i));
    tiling.size += tiles[i].size();
  }
  if (tiling.size <= budget) return tiling;

  std::vector<std::string> compressed(count);
  std::vector<double> ratios(count);
  for (size_t i = 0; i < count; ++i) {
    compressed[i] = encoder.Compress(pixels_of(i));
    ratios[i] = static_cast<double>(compressed[i].size()) / tiles[i].size();
  }
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return ratios[a] < ratios[b]; });
  for (const size_t i : order) {
    if (tiling.size <= budget || ratios[i] >= 1) break;
    tiling.size -= tiles[i].size() - compressed[i].size();
    tiles[i] = std::move(compressed[i]);
  }
  return tiling;
}

std::string Assemble(const Tiling& tiling, const Palette* palette) {
  std::string file;
  file.reserve(tiling.size);
  const auto append = [&file](const void* bytes, size_t count) {
    file.append(static_cast<const char*>(bytes), count);
  };
  const Header& header = tiling.header;
  append(&header, sizeof header);
  for (size_t i = 0; i < header.palette_entries; ++i) append(palette->entries[i], header.palette_channels);
  uint32_t end = 0;
  for (const std::string& tile : tiling.tiles) {
    end += tile.size();
    append(&end, sizeof end);
  }
  for (const std::string& tile : tiling.tiles) file += tile;
  return file;
}

}  // namespace

std::string Encode(Bytes bytes, const ImageInfo& info) {
  Arena arena;
  const Stored image = ReadStored(bytes, info, arena);
  Header header = Header::Of(image, info);
  const uint64_t palette_bytes = header.palette_entries * header.palette_channels;
  const uint64_t budget =
      kBudgetOverPng * (EstimatePngSize(image.pixels, header.palette_entries) + palette_bytes);
  std::optional<Tiling> best;
  for (const auto [tile_side, zstd_level] : kAttempts) {
    header.tile_width = header.tile_height = tile_side;
    if (header.largest_tile_bytes() > kMaxTileBytes) break;
    Tiling tiling = EncodeTiles(image.pixels, header, zstd_level, budget);
    if (!best || tiling.size < best->size) best = std::move(tiling);
    if (best->size <= budget) break;
  }
  return best && best->size <= UINT32_MAX ? Assemble(*best, image.palette) : "";
}

}  // namespace tfpicpac::fast
