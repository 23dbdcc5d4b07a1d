// JPEG through libjpeg-turbo, with its accurate transform and smooth upsampling.
#include "ops/codecs/jpeg/jpeg.h"

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <new>

#include "ops/codecs/formats.h"
#include "ops/codecs/jpeg/header.h"

// These need <cstdio>, and each other in this order.
#include <jpeglib.h>
//
#include <jerror.h>

namespace tfpicpac {
namespace {

using jpeg::kMaxScans;

// Upsampling treats the sides of a crop as the image's, and turns coarse in a very narrow one.
constexpr int kCropMargin = 4, kMinCropWidth = 16;

// Four channels are stored inverted, as Adobe began and everyone else followed.
Pixels InksToRgb(const Pixels& inks, Arena& arena) {
  const Pixels rgb = Pixels::Allocate(arena, inks.width, inks.height, 3, Depth::kU8);
  for (int y = 0; y < inks.height; ++y) {
    const uint8_t* from = inks.Row(y);
    uint8_t* to = rgb.Row(y);
    for (int x = inks.width; x > 0; --x, from += 4, to += 3) {
      for (int c = 0; c < 3; ++c) to[c] = (from[c] * from[3] + 127) / 255;
    }
  }
  return rgb;
}

// Decodes one image, once.
class Decompressor {
 public:
  Decompressor(Bytes bytes, const ImageInfo& info) : bytes_(bytes), info_(info) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = Abandon;
    errors_.emit_message = Warn;
    progress_.progress_monitor = Supervise;
    source_.next_input_byte = Data(bytes);
    source_.bytes_in_buffer = bytes.size();
    source_.init_source = source_.term_source = [](j_decompress_ptr) {};
    source_.fill_input_buffer = SupplyEndMarker;
    source_.skip_input_data = SkipInput;
    source_.resync_to_restart = jpeg_resync_to_restart;
  }
  Decompressor(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(&jpeg_); }

  // With `may_skip`, data that the region does not need is not looked at in any scan.
  Layer Read(Rect region, int shrink, bool grey, Arena& arena, bool may_skip = false) {
    ReadHeader();
    jpeg_.dct_method = JDCT_ISLOW;
    jpeg_.do_block_smoothing = FALSE;  // its guesses depend on the crop
    if (grey && jpeg_.jpeg_color_space == JCS_YCbCr) jpeg_.out_color_space = JCS_GRAYSCALE;
    const int step = StepFor(shrink);
    jpeg_.scale_denom = step;
    const Rect samples = SamplesFor(region, step, info_);
    if (may_skip && !jpeg_.arith_code) rows_needed_ = (samples.y1 + kCropMargin) * step;
    Guarded([&] { jpeg_start_decompress(&jpeg_); });  // reads all the scans, if there are several
    rows_needed_ = 0;
    if (ran_out_ && !HasEveryScan()) FailDamaged("JPEG data ends after scan ", jpeg_.input_scan_number);

    const int full_width = jpeg_.output_width;
    const int right = std::min(std::max(samples.x1 + kCropMargin, kMinCropWidth), full_width);
    JDIMENSION left = std::max(std::min(samples.x0 - kCropMargin, right - kMinCropWidth), 0);
    JDIMENSION width = right - left;
    Guarded([&] { jpeg_crop_scanline(&jpeg_, &left, &width); });  // moves `left` to the start of a block

    Pixels pixels = Pixels::Allocate(arena, width, samples.height(), jpeg_.output_components, Depth::kU8);
    JSAMPROW* rows = arena.Allocate<JSAMPROW>(pixels.height);
    for (int y = 0; y < pixels.height; ++y) rows[y] = pixels.Row(y);
    Guarded([&] {
      if (samples.y0) jpeg_skip_scanlines(&jpeg_, samples.y0);
      for (int y = 0; y < pixels.height;) y += jpeg_read_scanlines(&jpeg_, rows + y, pixels.height - y);
    });
    // Arithmetic decoding goes on without a warning when its data ends.
    if (ran_out_ && jpeg_.arith_code) FailDamaged("JPEG data ends early");

    pixels.data += (samples.x0 - left) * pixels.channels;
    pixels.width = samples.width();
    return {pixels.channels == 4 ? InksToRgb(pixels, arena) : pixels, samples.x0, samples.y0, step, step};
  }

 private:
  // libjpeg leaves `calls` by longjmp on an error, so it must hold nothing that has a destructor.
  template <typename Calls>
  [[gnu::noinline]] void Guarded(const Calls& calls) {
    if (setjmp(escape_)) Explain();
    calls();
  }

  void ReadHeader() {
    Guarded([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.src = &source_;
      jpeg_.progress = &progress_;
      jpeg_read_header(&jpeg_, TRUE);
    });
    if (static_cast<int>(jpeg_.image_width) != info_.width ||
        static_cast<int>(jpeg_.image_height) != info_.height ||
        std::min(jpeg_.num_components, 3) != info_.channels) {
      FailDamaged("the JPEG header contradicts itself");
    }
    // A Huffman code takes at least a bit for each block.
    size_t blocks = 0;
    for (int c = 0; c < jpeg_.num_components; ++c) {
      blocks += size_t{jpeg_.comp_info[c].width_in_blocks} * jpeg_.comp_info[c].height_in_blocks;
    }
    if (!jpeg_.arith_code && blocks / 8 > bytes_.size())
      FailTooShort("JPEG", bytes_, info_.width, info_.height);
  }

  // libjpeg reduces a block alike both ways, so chroma that is subsampled more one way (4:2:2) comes out that
  // much coarser than luma. Shrinking less keeps it as fine as was asked for.
  int StepFor(int shrink) const {
    int step = shrink;
    for (int c = 0; c < jpeg_.num_components && jpeg_.out_color_space != JCS_GRAYSCALE; ++c) {
      const int across = jpeg_.max_h_samp_factor / jpeg_.comp_info[c].h_samp_factor;
      const int down = jpeg_.max_v_samp_factor / jpeg_.comp_info[c].v_samp_factor;
      while (step > 1 && step * std::max(across, down) > shrink * std::min(across, down)) step /= 2;
    }
    return step;
  }

  // Whether the rest of the scan in hand adds nothing to the pixels that are wanted.
  bool IsRestOfScanNeedless() const {
    if (static_cast<int>(jpeg_.input_iMCU_row) * jpeg_.max_v_samp_factor * DCTSIZE >= rows_needed_)
      return true;
    if (jpeg_.comps_in_scan > 1) return false;
    const jpeg_component_info& component = *jpeg_.cur_comp_info[0];
    const bool is_one_sample_a_block = jpeg_.scale_denom == DCTSIZE &&
                                       component.h_samp_factor == jpeg_.max_h_samp_factor &&
                                       component.v_samp_factor == jpeg_.max_v_samp_factor;
    return !component.component_needed || (jpeg_.progressive_mode && jpeg_.Ss > 0 && is_one_sample_a_block);
  }

  // Moves the input to the marker that ends the scan. libjpeg takes the scan for a short one, and hurries on.
  void SkipRestOfScan() {
    const auto is_restart = [](int marker) { return marker >= JPEG_RST0 && marker < JPEG_RST0 + 8; };
    skipped_scan_ = jpeg_.input_scan_number;
    if (jpeg_.unread_marker && !is_restart(jpeg_.unread_marker)) return;
    jpeg_.unread_marker = 0;
    const Bytes rest(reinterpret_cast<const char*>(source_.next_input_byte), source_.bytes_in_buffer);
    size_t at = rest.find('\xFF');
    while (at < rest.size() - 1 &&
           (rest[at + 1] == 0 || rest[at + 1] == '\xFF' || is_restart(Data(rest)[at + 1]))) {
      at = rest.find('\xFF', at + 1);
    }
    SkipInput(&jpeg_, std::min(at, rest.size()));
  }

  // Tells a file that lacks only its end marker from one that was cut between two scans.
  bool HasEveryScan() const {
    for (int c = 0; c < jpeg_.num_components; ++c) {
      if (!jpeg_.comp_info[c].quant_table) return false;
      if (jpeg_.progressive_mode &&
          std::count(jpeg_.coef_bits[c], jpeg_.coef_bits[c] + DCTSIZE2, 0) < DCTSIZE2) {
        return false;
      }
    }
    return true;
  }

  [[noreturn]] void Explain() {
    if (jpeg_.input_scan_number > kMaxScans) FailUnsupported("a JPEG of more than ", kMaxScans, " scans");
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    std::string place = "in the header";
    if (jpeg_.output_height) {
      const int row = std::min<int>(jpeg_.input_iMCU_row * jpeg_.max_v_samp_factor * DCTSIZE, info_.height);
      place = Concat("at row ", row, " of ", info_.height);
      if (jpeg_.progressive_mode) place += Concat(" in scan ", jpeg_.input_scan_number);
    }
    if (ran_out_) FailDamaged("JPEG data ends ", place);
    char reason[JMSG_LENGTH_MAX];
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), reason);
    FailDamaged("JPEG data is corrupt ", place, " (", reason, ")");
  }

  template <typename Pointer>
  static Decompressor& Self(Pointer jpeg) {
    return *static_cast<Decompressor*>(jpeg->client_data);
  }

  [[noreturn]] static void Abandon(j_common_ptr jpeg) { std::longjmp(Self(jpeg).escape_, 1); }

  // After these warnings libjpeg would invent pixels. The others are about quirks that lose nothing.
  static void Warn(j_common_ptr jpeg, int /*level*/) {
    if (Self(jpeg).skipped_scan_ == Self(jpeg).jpeg_.input_scan_number) return;
    const int code = jpeg->err->msg_code;
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC) Abandon(jpeg);
#if JPEG_LIB_VERSION >= 70 || defined(D_ARITH_CODING_SUPPORTED)
    if (code == JWRN_ARITH_BAD_CODE) Abandon(jpeg);
#endif
  }

  // libjpeg calls this before each row of blocks in a scan.
  static void Supervise(j_common_ptr jpeg) {
    Decompressor& self = Self(jpeg);
    const jpeg_decompress_struct& state = self.jpeg_;
    if (state.input_scan_number > kMaxScans) Abandon(jpeg);
    if (self.rows_needed_ > 0 && self.skipped_scan_ != state.input_scan_number &&
        state.input_iMCU_row < state.total_iMCU_rows && self.IsRestOfScanNeedless()) {
      self.SkipRestOfScan();
    }
  }

  // Running out is no error yet: only if pixels are still missing does this marker cause a warning.
  static boolean SupplyEndMarker(j_decompress_ptr jpeg) {
    static constexpr JOCTET kEnd[] = {0xFF, JPEG_EOI};
    Self(jpeg).ran_out_ = true;
    jpeg->src->next_input_byte = kEnd;
    jpeg->src->bytes_in_buffer = sizeof kEnd;
    return TRUE;
  }

  static void SkipInput(j_decompress_ptr jpeg, long count) {
    const size_t skipped = std::min<size_t>(std::max(count, 0L), jpeg->src->bytes_in_buffer);
    jpeg->src->next_input_byte += skipped;
    jpeg->src->bytes_in_buffer -= skipped;
  }

  const Bytes bytes_;
  const ImageInfo& info_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_source_mgr source_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf escape_;
  bool ran_out_ = false;
  int rows_needed_ = 0;  // from the top of the image; 0 while nothing may be skipped
  int skipped_scan_ = -1;
};

// Whether an end marker follows the last scan. Neither marker can occur inside a scan's data.
bool HasEndMarker(Bytes bytes) {
  for (size_t at = bytes.size() - 1; at > 0 && (at = bytes.rfind('\xFF', at - 1)) != Bytes::npos;) {
    if (bytes[at + 1] == '\xD9' || bytes[at + 1] == '\xDA') return bytes[at + 1] == '\xD9';
  }
  return false;
}

}  // namespace

Stored ReadJpeg(Bytes bytes, const ImageInfo& info, Arena& arena) {
  return {Decompressor(bytes, info).Read({0, 0, info.width, info.height}, 1, false, arena).pixels};
}

Decoded DecodeJpegRegion(Bytes bytes, const ImageInfo& info, const DecodeRequest& request, Arena& arena) {
  if (auto decoded = jpeg::DecodeRegion(bytes, request, arena)) return std::move(*decoded);
  // A file that was cut off must fail whichever region is drawn, so look at its last row.
  if (!HasEndMarker(bytes))
    Decompressor(bytes, info).Read({0, info.height - 1, 1, info.height}, 8, true, arena);
  const int shrink = request.exact ? 1 : request.shrink;
  return {{Decompressor(bytes, info).Read(request.region, shrink, request.grey, arena, /*may_skip=*/true)}};
}

}  // namespace tfpicpac
