// Reads JSON a token at a time, without building a tree. Malformed text throws Error(kBadData) with its
// offset.
#pragma once

#include <string>

#include "ops/common/bytes.h"

namespace tfpicpac {

class JsonReader {
 public:
  enum class Kind { kNull, kBool, kNumber, kString, kArray, kObject };
  static constexpr int kMaxDepth = 64;

  explicit JsonReader(Bytes text) : text_(text) {}

  // The kind of the next value.
  Kind Peek();

  bool Bool();
  double Number();
  // Valid until the next string or key is read.
  Bytes String();
  void Skip();
  // Checks that only white space is left.
  void Finish();

  // Calls `item()`, which must read one value, for each item of an array.
  template <typename Item>
  void Array(Item item) {
    for (bool more = Open('[', ']'); more; more = Next(']')) item();
  }

  // Calls `member(key)`, which must read one value, for each member of an object.
  template <typename Member>
  void Object(Member member) {
    for (bool more = Open('{', '}'); more; more = Next('}')) {
      const Bytes key = String();
      Expect(':');
      member(key);
    }
  }

 private:
  char Current();
  void Expect(char wanted);
  bool Word(Bytes word);
  bool Open(char open, char close);
  bool Next(char close);
  void Unescape();
  unsigned Hex();
  [[noreturn]] void Refuse(Bytes expected) const;

  Bytes text_;
  size_t at_ = 0;
  int depth_ = 0;
  std::string unescaped_;
};

}  // namespace tfpicpac
