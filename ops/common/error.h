// The one exception that the core throws. The front ends turn it into a TensorFlow status or a Python
// exception.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace tfpicpac {

enum class ErrorKind {
  kBadData,  // These bytes can never be used: damaged, unsupported or past a limit. The only skippable kind.
  kBadArgument,  // The caller's options are wrong, or do not suit the data.
  kNotFound,     // A file does not exist.
  kIo,           // Reading or writing failed, and might not next time.
};

// The core throws it and the front ends, which are other libraries, catch it.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message);
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

void Append(std::string& text, std::string_view part);
void Append(std::string& text, char part);
void Append(std::string& text, int64_t part);
void Append(std::string& text, uint64_t part);
void Append(std::string& text, double part);  // to six digits

template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
void Append(std::string& text, Integer part) {
  Append(text, int64_t{part});
}

// Joins strings, characters and numbers.
template <typename... Parts>
std::string Concat(const Parts&... parts) {
  std::string text;
  (Append(text, parts), ...);
  return text;
}

// Messages say what is wrong and what to do next. Whoever knows the file and record puts them in front.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, Concat(parts...));
}

}  // namespace tfpicpac
