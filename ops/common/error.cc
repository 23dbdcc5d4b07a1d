#include "ops/common/error.h"

#include <sstream>

namespace tfpicpac {

Error::Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

void Append(std::string& text, std::string_view part) { text += part; }
void Append(std::string& text, char part) { text += part; }
void Append(std::string& text, int64_t part) { text += std::to_string(part); }
void Append(std::string& text, uint64_t part) { text += std::to_string(part); }

void Append(std::string& text, double part) {
  std::ostringstream digits;
  digits << part;
  text += digits.str();
}

}  // namespace tfpicpac
