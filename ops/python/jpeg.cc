// tfpicpac._core.jpeg: the seek index, rewriting as baseline, and what tests need in order to hold our
// decoder against libjpeg.
#include "ops/codecs/jpeg/jpeg.h"

#include <array>
#include <csetjmp>
#include <cstdio>
#include <utility>

#include "ops/codecs/codec.h"
#include "ops/codecs/jpeg/scan.h"
#include "ops/codecs/jpeg/seek_index.h"
#include "ops/common/error.h"
#include "ops/python/bindings.h"

// This needs <cstdio>.
#include <jpeglib.h>

namespace tfpicpac {
namespace {

using namespace pybind11::literals;
using Coefficients = std::vector<py::array_t<int16_t>>;  // [block row, block column, 64] for each component

constexpr jpeg::Kept kAll = {jpeg::Order::kByColumns, 8, 8};

template <std::string kWork(Bytes)>
py::bytes BytesFrom(const py::bytes& data) {
  const Bytes file = data;
  return Unlocked([&] { return kWork(file); });
}

bool IsIndexable(Bytes file) { return jpeg::ParseHeader(file).has_value(); }

bool AcceptsIndex(Bytes file, Bytes seek_index) {
  const auto header = jpeg::ParseHeader(file);
  return header && jpeg::SeekIndex::Open(*header, seek_index);
}

bool Handles(Bytes file, std::array<int, 4> region, bool exact, Bytes seek_index) {
  Arena arena;
  const DecodeRequest request{{region[0], region[1], region[2], region[3]}, 1, exact, false, seek_index};
  return jpeg::DecodeRegion(file, request, arena).has_value();
}

struct CoefficientSink final : jpeg::BlockSink {
  explicit CoefficientSink(const jpeg::Header& header) : header(header) {
    for (int c = 0; c < header.num_components; ++c) {
      const jpeg::Component& component = header.components[c];
      arrays.emplace_back(
          std::vector{header.mcus_y * component.blocks_y, header.mcus_x * component.blocks_x, 64});
    }
  }

  void Take(int x, int y, int count, int16_t* blocks) override {
    for (; count > 0; --count, ++x) {
      for (int c = 0; c < header.num_components; ++c) {
        const int across = header.components[c].blocks_x, down = header.components[c].blocks_y;
        for (int b = 0; b < across * down; ++b, blocks += jpeg::kBlockSize) {
          int16_t* out = arrays[c].mutable_data(y * down + b / across, x * across + b % across);
          for (int i = 0; i < 64; ++i)
            out[i] = std::exchange(blocks[jpeg::Slot(kAll.order, i / 8, i % 8)], 0);
        }
      }
    }
  }

  const jpeg::Header& header;
  Coefficients arrays;
};

std::optional<Coefficients> OurCoefficients(Bytes file, Bytes seek_index) {
  const auto header = jpeg::ParseHeader(file);
  if (!header) return std::nullopt;
  Arena arena;
  CoefficientSink sink(*header);
  if (!DecodeScan(*header, seek_index, {0, 0, header->mcus_x, header->mcus_y}, {kAll, kAll, kAll}, sink,
                  arena))
    return std::nullopt;
  return sink.arrays;
}

Coefficients LibjpegCoefficients(Bytes file) {
  Coefficients arrays;
  jpeg_decompress_struct jpeg{};
  jpeg_error_mgr errors;
  std::jmp_buf escape;
  jpeg.err = jpeg_std_error(&errors);
  jpeg.client_data = &escape;
  errors.error_exit = [](j_common_ptr common) {
    std::longjmp(*static_cast<std::jmp_buf*>(common->client_data), 1);
  };
  if (setjmp(escape)) {
    jpeg_destroy_decompress(&jpeg);
    Fail(ErrorKind::kBadData, "libjpeg cannot read these bytes");
  }
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, Data(file), file.size());
  jpeg_read_header(&jpeg, TRUE);
  jvirt_barray_ptr* components = jpeg_read_coefficients(&jpeg);
  for (int c = 0; c < jpeg.num_components; ++c) {
    const int rows = jpeg.comp_info[c].height_in_blocks, columns = jpeg.comp_info[c].width_in_blocks;
    arrays.emplace_back(std::vector{rows, columns, 64});
    for (int y = 0; y < rows; ++y) {
      JBLOCKARRAY row =
          jpeg.mem->access_virt_barray(reinterpret_cast<j_common_ptr>(&jpeg), components[c], y, 1, FALSE);
      std::memcpy(arrays[c].mutable_data(y), row[0], columns * sizeof(JBLOCK));
    }
  }
  jpeg_destroy_decompress(&jpeg);
  return arrays;
}

void BindJpeg(py::module_& module) {
  module.def("build_seek_index", BytesFrom<jpeg::BuildSeekIndex>,
             "Empty unless `data` is a JPEG that gains by one.", "data"_a);
  module.def("to_baseline", BytesFrom<ToBaselineJpeg>, "For a JPEG that decodes. Empty if it stays as it is.",
             "data"_a);
  module.def("is_indexable", IsIndexable, "Whether it is of a kind that can have a seek index.", "data"_a);
  module.def("accepts_seek_index", AcceptsIndex, "Whether the index is intact and made for this JPEG.",
             "data"_a, "seek_index"_a);
  module.def("handles", Handles, "Whether the region (x0, y0, x1, y1) is decoded without libjpeg.", "data"_a,
             "region"_a, "exact"_a = false, "seek_index"_a = py::bytes());
  module.def("coefficients", OurCoefficients, "Those of whole MCUs, or None if the file is left to libjpeg.",
             "data"_a, "seek_index"_a = py::bytes());
  module.def("libjpeg_coefficients", LibjpegCoefficients, "data"_a);
}

const Submodule kJpeg("jpeg", BindJpeg);

}  // namespace
}  // namespace tfpicpac
