// Rewriting a JPEG's entropy coding.
#include "ops/codecs/codec.h"
#include "ops/codecs/jpeg_output.h"

namespace tfpicpac {
namespace {

constexpr int kApplicationMarkers = 16;
constexpr unsigned kWholeSegment = 0xFFFF;

// Rewrites one image, once.
class Transcoder {
 public:
  explicit Transcoder(Bytes bytes) : bytes_(bytes), output_(bytes.size()) { output_.HandleErrorsOf(in_); }
  Transcoder(const Transcoder&) = delete;
  ~Transcoder() { jpeg_destroy_decompress(&in_); }

  // libjpeg comes back here by longjmp on an error, so what it calls must hold nothing with a destructor.
  std::string Run() {
    if (setjmp(output_.escape)) return {};
    if (!ReadHeader()) return {};
    Write(jpeg_read_coefficients(&in_));
    return output_.Take();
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
    jpeg_compress_struct* out = output_.Create();
    jpeg_copy_critical_parameters(&in_, out);
    out->optimize_coding = TRUE;
    out->write_JFIF_header = out->write_Adobe_marker = FALSE;  // the file's own are copied
    jpeg_write_coefficients(out, coefficients);
    for (jpeg_saved_marker_ptr marker = in_.marker_list; marker; marker = marker->next) {
      jpeg_write_marker(out, marker->marker, marker->data, marker->data_length);
    }
    jpeg_finish_compress(out);
  }

  const Bytes bytes_;
  JpegOutput output_;
  jpeg_decompress_struct in_{};
};

}  // namespace

std::string ToBaselineJpeg(Bytes bytes) { return Transcoder(bytes).Run(); }

}  // namespace tfpicpac
