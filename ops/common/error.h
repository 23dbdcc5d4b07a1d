// The one exception that the core throws. The front ends turn it into a TensorFlow status or a Python
// exception.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace tfpicpac {

enum class ErrorKind {
  kBadData,  // These bytes can never be used: damaged, unsupported or past a limit. The only skippable kind.
  kBadArgument,  // The caller's options are wrong, or do not suit the data.
  kNotFound,     // A file does not exist.
  kIo,           // Reading or writing failed, and might not next time.
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <typename... Parts>
std::string Concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

// Messages say what is wrong and what to do next. Whoever knows the file and record puts them in front.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, Concat(parts...));
}

}  // namespace tfpicpac
