// Rewriting a JPEG's entropy coding.
#include <csetjmp>
#include <cstdio>
#include <new>

#include "ops/codecs/codec.h"

// This needs <cstdio>.
#include <jpeglib.h>

namespace tfpicpac {
namespace {

constexpr int kApplicationMarkers = 16;
constexpr unsigned kWholeSegment = 0xFFFF;

// Rewrites one image, once.
class Transcoder {
 public:
  explicit Transcoder(Bytes bytes) : bytes_(bytes) {
    in_.err = out_.err = jpeg_std_error(&errors_);
    in_.client_data = out_.client_data = this;
    errors_.error_exit = [](j_common_ptr jpeg) { std::longjmp(Self(jpeg).escape_, 1); };
    errors_.emit_message = [](j_common_ptr, int) {};
    destination_.init_destination = [](j_compress_ptr jpeg) { Self(jpeg).Grow(); };
    destination_.empty_output_buffer = [](j_compress_ptr jpeg) -> boolean { return Self(jpeg).Grow(), TRUE; };
    destination_.term_destination = [](j_compress_ptr) {};
  }
  Transcoder(const Transcoder&) = delete;
  ~Transcoder() {
    jpeg_destroy_compress(&out_);
    jpeg_destroy_decompress(&in_);
  }

  // libjpeg comes back here by longjmp on an error, so what it calls must hold nothing with a destructor.
  std::string Run() {
    if (setjmp(escape_)) return {};
    if (!ReadHeader()) return {};
    Write(jpeg_read_coefficients(&in_));
    result_.resize(result_.size() - destination_.free_in_buffer);
    return std::move(result_);
  }

 private:
  // Returns whether there is anything to do.
  bool ReadHeader() {
    jpeg_create_decompress(&in_);
    jpeg_mem_src(&in_, Data(bytes_), bytes_.size());
    jpeg_save_markers(&in_, JPEG_COM, kWholeSegment);
    for (int i = 0; i < kApplicationMarkers; ++i) jpeg_save_markers(&in_, JPEG_APP0 + i, kWholeSegment);
    jpeg_read_header(&in_, TRUE);
    return jpeg_has_multiple_scans(&in_) || in_.arith_code;
  }

  void Write(jvirt_barray_ptr* coefficients) {
    jpeg_create_compress(&out_);
    out_.dest = &destination_;
    jpeg_copy_critical_parameters(&in_, &out_);
    out_.optimize_coding = TRUE;
    out_.write_JFIF_header = out_.write_Adobe_marker = FALSE;  // the file's own are copied
    jpeg_write_coefficients(&out_, coefficients);
    for (jpeg_saved_marker_ptr marker = in_.marker_list; marker; marker = marker->next) {
      jpeg_write_marker(&out_, marker->marker, marker->data, marker->data_length);
    }
    jpeg_finish_compress(&out_);
  }

  void Grow() {
    const size_t used = result_.size();
    bool grown = true;
    try {
      result_.resize(2 * used + bytes_.size());
    } catch (const std::bad_alloc&) {  // it must not unwind through libjpeg
      grown = false;
    }
    if (!grown) std::longjmp(escape_, 1);
    destination_.next_output_byte = reinterpret_cast<JOCTET*>(result_.data()) + used;
    destination_.free_in_buffer = result_.size() - used;
  }

  template <typename Pointer>
  static Transcoder& Self(Pointer jpeg) {
    return *static_cast<Transcoder*>(jpeg->client_data);
  }

  const Bytes bytes_;
  std::string result_;
  jpeg_decompress_struct in_{};
  jpeg_compress_struct out_{};
  jpeg_error_mgr errors_{};
  jpeg_destination_mgr destination_{};
  std::jmp_buf escape_;
};

}  // namespace

std::string ToBaselineJpeg(Bytes bytes) { return Transcoder(bytes).Run(); }

}  // namespace tfpicpac
