#include "ops/common/json_reader.h"

#include <charconv>
#include <cmath>

#include "ops/common/error.h"

namespace tfpicpac {

void JsonReader::Refuse(Bytes expected) const {
  Fail(ErrorKind::kBadData, "malformed JSON at byte ", at_, ": expected ", expected);
}

char JsonReader::Current() {
  for (; at_ < text_.size(); ++at_) {
    const char c = text_[at_];
    if (c != ' ' && c != '\n' && c != '\r' && c != '\t') return c;
  }
  return 0;
}

void JsonReader::Expect(char wanted) {
  if (Current() != wanted) Refuse(Concat('\'', wanted, '\''));
  ++at_;
}

bool JsonReader::Word(Bytes word) {
  Current();
  if (text_.substr(at_, word.size()) != word) return false;
  at_ += word.size();
  return true;
}

JsonReader::Kind JsonReader::Peek() {
  switch (Current()) {
    case 'n':
      return Kind::kNull;
    case 't':
    case 'f':
      return Kind::kBool;
    case '"':
      return Kind::kString;
    case '[':
      return Kind::kArray;
    case '{':
      return Kind::kObject;
    default:
      return Kind::kNumber;
  }
}

bool JsonReader::Bool() {
  if (Word("true")) return true;
  if (!Word("false")) Refuse("true or false");
  return false;
}

double JsonReader::Number() {
  Current();
  double value = 0;
  const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
  if (error != std::errc() || !std::isfinite(value)) Refuse("a finite number");
  at_ = end - text_.data();
  return value;
}

Bytes JsonReader::String() {
  Expect('"');
  const size_t start = at_;
  while (at_ < text_.size() && text_[at_] != '"' && text_[at_] != '\\') ++at_;
  if (at_ < text_.size() && text_[at_] == '"') return text_.substr(start, at_++ - start);
  unescaped_ = text_.substr(start, at_ - start);
  while (at_ < text_.size()) {
    const char c = text_[at_++];
    if (c == '"') return unescaped_;
    if (c == '\\') {
      Unescape();
    } else {
      unescaped_ += c;
    }
  }
  Refuse("the end of a string");
}

unsigned JsonReader::Hex() {
  const Bytes digits = text_.substr(at_, 4);
  unsigned code = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
  if (end - digits.data() != 4) Refuse("four hexadecimal digits");
  at_ += 4;
  return code;
}

void JsonReader::Unescape() {
  const char c = at_ < text_.size() ? text_[at_++] : 0;
  if (c != 'u') {
    const size_t which = Bytes("\"\\/bfnrt").find(c);
    if (which == Bytes::npos) Refuse("an escape");
    unescaped_ += "\"\\/\b\f\n\r\t"[which];
    return;
  }
  unsigned code = Hex();
  if (code >> 10 == 0x36 && text_.substr(at_, 2) == "\\u") {
    at_ += 2;
    code = 0x10000 + ((code & 0x3FF) << 10 | (Hex() & 0x3FF));
  }
  // Python writes a byte of a file name that is not UTF-8 as a lone surrogate, U+DC80 to U+DCFF.
  if (code < 0x80 || code >> 7 == 0x1B9) {
    unescaped_ += static_cast<char>(code);
    return;
  }
  const int tail = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  unescaped_ += static_cast<char>(0xFF80 >> tail | code >> 6 * tail);
  for (int i = tail - 1; i >= 0; --i) unescaped_ += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

bool JsonReader::Open(char open, char close) {
  Expect(open);
  if (Current() == close) return ++at_, false;
  if (++depth_ > kMaxDepth) Refuse(Concat("at most ", kMaxDepth, " levels of nesting"));
  return true;
}

bool JsonReader::Next(char close) {
  if (Current() == ',') return ++at_, true;
  Expect(close);
  --depth_;
  return false;
}

void JsonReader::Skip() {
  switch (Peek()) {
    case Kind::kNull:
      if (!Word("null")) Refuse("null");
      break;
    case Kind::kBool:
      Bool();
      break;
    case Kind::kNumber:
      Number();
      break;
    case Kind::kString:
      String();
      break;
    case Kind::kArray:
      Array([&] { Skip(); });
      break;
    case Kind::kObject:
      Object([&](Bytes) { Skip(); });
  }
}

void JsonReader::Finish() {
  Current();
  if (at_ != text_.size()) Refuse("the end of the text");
}

}  // namespace tfpicpac
