// A compressor of libjpeg's that writes to a string, prints nothing, and leaves by longjmp on an error.
#pragma once

#include <csetjmp>
#include <cstdio>
#include <new>
#include <string>

// This needs <cstdio>.
#include <jpeglib.h>

namespace tfpicpac {

class JpegOutput {
 public:
  explicit JpegOutput(size_t expected_size) : expected_size_(expected_size) {
    jpeg_std_error(&errors_);
    errors_.error_exit = [](j_common_ptr jpeg) { std::longjmp(Self(jpeg).escape, 1); };
    errors_.emit_message = [](j_common_ptr, int) {};
    destination_.init_destination = [](j_compress_ptr jpeg) { Self(jpeg).Grow(); };
    destination_.empty_output_buffer = [](j_compress_ptr jpeg) -> boolean {
      Self(jpeg).Grow();
      return TRUE;
    };
    destination_.term_destination = [](j_compress_ptr) {};
    HandleErrorsOf(jpeg_);
  }
  JpegOutput(const JpegOutput&) = delete;
  ~JpegOutput() { jpeg_destroy_compress(&jpeg_); }

  // For a decompressor that works beside it.
  template <typename Codec>
  void HandleErrorsOf(Codec& codec) {
    codec.err = &errors_;
    codec.client_data = this;
  }

  // Call it once, after setjmp(escape).
  jpeg_compress_struct* Create() {
    jpeg_create_compress(&jpeg_);
    jpeg_.dest = &destination_;
    return &jpeg_;
  }

  // Returns the file, after jpeg_finish_compress.
  std::string Take() {
    file_.resize(file_.size() - destination_.free_in_buffer);
    return std::move(file_);
  }

  std::jmp_buf escape;

 private:
  void Grow() {
    const size_t used = file_.size();
    bool grown = true;
    try {
      file_.resize(2 * used + expected_size_);
    } catch (const std::bad_alloc&) {  // it must not unwind through libjpeg
      grown = false;
    }
    if (!grown) std::longjmp(escape, 1);
    destination_.next_output_byte = reinterpret_cast<JOCTET*>(file_.data()) + used;
    destination_.free_in_buffer = file_.size() - used;
  }

  template <typename Pointer>
  static JpegOutput& Self(Pointer jpeg) {
    return *static_cast<JpegOutput*>(jpeg->client_data);
  }

  const size_t expected_size_;
  std::string file_;
  jpeg_compress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_destination_mgr destination_{};
};

}  // namespace tfpicpac
