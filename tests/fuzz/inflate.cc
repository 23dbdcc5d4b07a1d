// Our inflater against zlib's: on any bytes as a stream, and on what zlib makes of them.
#include "ops/codecs/deflate/inflate.h"

#include <zlib.h>

#include <string>
#include <vector>

#include "ops/common/simd.h"
#include "tests/fuzz/require.h"

namespace tfpicpac::fuzz {
namespace {

constexpr int kBareStream = -15;  // zlib's number for a window of 32 KiB and no header
constexpr size_t kMostBytes = 1 << 18;

z_stream Between(Bytes from, std::string& to) {
  z_stream z{};
  z.next_in = const_cast<uint8_t*>(Data(from));
  z.avail_in = from.size();
  z.next_out = reinterpret_cast<uint8_t*>(to.data());
  z.avail_out = to.size();
  return z;
}

std::string Deflated(Bytes plain, uint8_t choice) {
  std::string stream(2 * plain.size() + 64, 0);
  z_stream z = Between(plain, stream);
  const int level = choice % 10, memory = 1 + choice % 9, strategy = choice / 10 % 5;
  deflateInit2(&z, level, Z_DEFLATED, kBareStream, memory, strategy);
  Require(::deflate(&z, Z_FINISH) == Z_STREAM_END, "zlib has room");
  deflateEnd(&z);
  return stream.substr(0, z.total_out);
}

void AgreesWithZlib(Bytes given) {
  static std::string expected(kMostBytes, 0);
  z_stream z = Between(given, expected);
  inflateInit2(&z, kBareStream);
  const bool is_sound = inflate(&z, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&z);
  const size_t size = z.total_out;

  // Both buffers have just the promised slack, so that ASan sees any access past it.
  std::vector<char> padded(given.size() + deflate::kSlack, given.size());
  const Bytes stream(padded.data(), given.copy(padded.data(), given.size()));
  const auto run = [&](auto inflater, size_t count) {
    std::vector<uint8_t> out(count + deflate::kSlack);
    const auto result = inflater(stream, out.data(), count);
    Require(!result || (count <= size && !std::memcmp(out.data(), expected.data(), count)),
            "the bytes are zlib's");
    return result;
  };
  const std::optional<size_t> length = run(deflate::InflateAll, size);
  Require(is_sound ? length == z.total_in : !length, "a stream is sound where zlib finds it so");
  Require(run(deflate::InflateStart, size / 3) || !is_sound, "a sound stream has a start");
  if (size > 0) Require(!run(deflate::InflateAll, size - 1), "a longer stream is refused");
  if (size < kMostBytes) Require(!run(deflate::InflateStart, size + 1), "no byte is made up");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (size == 0) return 0;
  const uint8_t choice = data[0];
  const Bytes rest(data + 1, size - 1);
  LimitSimdTarget(static_cast<SimdTarget>(size % 4));
  AgreesWithZlib(choice == 255 ? std::string(rest) : Deflated(rest, choice));
  return 0;
}

}  // namespace tfpicpac::fuzz
