#include "ops/codecs/jpeg_encoder.h"

#include "ops/codecs/jpeg_output.h"
#include "ops/common/error.h"

namespace tfpicpac {
namespace {

// libjpeg comes back here by longjmp on an error, so nothing here may have a destructor.
bool WriteJpeg(const Pixels& image, int quality, JpegOutput& output) {
  if (setjmp(output.escape)) return false;
  jpeg_compress_struct* jpeg = output.Create();
  jpeg->image_width = image.width;
  jpeg->image_height = image.height;
  jpeg->input_components = image.channels;
  jpeg->in_color_space = image.channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
  jpeg_set_defaults(jpeg);
  jpeg_set_quality(jpeg, quality, /*force_baseline=*/TRUE);
  jpeg_start_compress(jpeg, TRUE);
  for (int y = 0; y < image.height; ++y) {
    JSAMPROW row = image.Row(y);
    jpeg_write_scanlines(jpeg, &row, 1);
  }
  jpeg_finish_compress(jpeg);
  return true;
}

}  // namespace

std::string EncodeJpeg(const Pixels& image, int quality) {
  if (std::max(image.width, image.height) > JPEG_MAX_DIMENSION) {
    Fail(ErrorKind::kBadData, "a JPEG's sides are at most ", JPEG_MAX_DIMENSION, " pixels, but the image is ",
         image.width, "x", image.height, "; crop or resize it first");
  }
  JpegOutput output(/*expected_size=*/1024 + image.row_bytes() * image.height / 8);
  if (!WriteJpeg(image, quality, output)) throw std::bad_alloc();  // nothing else is left to go wrong
  return output.Take();
}

}  // namespace tfpicpac
