#include "ops/kernels/kernel.h"

#include "tensorflow/c/ops.h"
#include "tensorflow/c/tf_tstring.h"

namespace tfpicpac {
namespace {

// Of the UTF-8 character that `text` starts with; 0 if that is malformed (Unicode's table 3-7).
size_t CharacterLength(Bytes text) {
  const uint8_t* bytes = Data(text);
  const uint8_t lead = bytes[0];
  if (lead < 0x80) return 1;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  // These bounds rule out overlong forms, surrogates and what lies past U+10FFFF.
  const uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  const bool whole = std::all_of(bytes + 1, bytes + length, [](uint8_t byte) { return byte >> 6 == 2; });
  return whole && bytes[1] >= least && bytes[1] <= most ? length : 0;
}

// Python cannot show a status that is not UTF-8, and a file's name need not be.
std::string ValidUtf8(Bytes text) {
  std::string valid;
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    valid += length ? text.substr(0, length) : "?";
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return valid;
}

// Runs `work`, and passes whatever it throws to `report`.
template <typename Context, typename Work>
void Guard(Context* context, void (*report)(Context*, TF_Status*), Work work) {
  const auto fail = [&](TF_Code code, Bytes message) {
    const Status status;
    TF_SetStatus(status.get(), code, ValidUtf8(message).c_str());
    report(context, status.get());
  };
  try {
    work();
  } catch (const Error& error) {
    // By ErrorKind. Not "unavailable" for I/O, which tf.distribute takes for a lost worker.
    constexpr TF_Code kCodes[] = {TF_DATA_LOSS, TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_FAILED_PRECONDITION};
    fail(kCodes[static_cast<int>(error.kind())], error.what());
  } catch (const std::bad_alloc&) {
    fail(TF_RESOURCE_EXHAUSTED, "tfpicpac is out of memory; use smaller batches, images or cache");
  } catch (const std::exception& error) {
    fail(TF_INTERNAL, error.what());
  }
}

TF_DataType TensorType(DType type) {
  constexpr TF_DataType kTypes[] = {TF_UINT8,  TF_UINT16, TF_HALF,  TF_BFLOAT16, TF_FLOAT,
                                    TF_DOUBLE, TF_INT32,  TF_INT64, TF_BOOL,     TF_STRING};
  return kTypes[static_cast<int>(type)];
}

}  // namespace

Shape Input::shape() const {
  Shape shape(TF_NumDims(tensor_.get()));
  for (size_t i = 0; i < shape.size(); ++i) shape[i] = TF_Dim(tensor_.get(), i);
  return shape;
}

Strings Input::strings() const {
  return {count(), [owner = tensor_, items = values<TF_TString>()](int64_t i) {
            return Bytes(TF_StringGetDataPointer(items + i), TF_StringGetSize(items + i));
          }};
}

Input Call::input(int index) const {
  const Status status;
  TF_Tensor* tensor = nullptr;
  TF_GetInput(context_, index, &tensor, status.get());
  status.Check();
  return Input(tensor);
}

void Call::SetOutput(int index, Array array) const {
  const TF_DataType type = TensorType(array.type);
  if (index >= TF_NumOutputs(context_) || type != TF_ExpectedOutputDataType(context_, index)) {
    Fail(ErrorKind::kBadArgument, "output ", index, " does not have the type that the spec gives it");
  }
  const Status status;
  const int rank = static_cast<int>(array.shape.size());
  std::unique_ptr<TF_Tensor, void (*)(TF_Tensor*)> tensor(nullptr, TF_DeleteTensor);
  if (array.type == DType::kString) {
    const size_t size = array.strings.size() * sizeof(TF_TString);
    tensor.reset(TF_AllocateOutput(context_, index, type, array.shape.data(), rank, size, status.get()));
    status.Check();
    auto* item = static_cast<TF_TString*>(TF_TensorData(tensor.get()));
    for (const std::string& text : array.strings) TF_StringCopy(item++, text.data(), text.size());
    return;
  }
  using Owner = std::shared_ptr<void>;
  const auto release = [](void*, size_t, void* owner) { delete static_cast<Owner*>(owner); };
  tensor.reset(TF_NewTensor(type, array.shape.data(), rank, array.data.get(), array.bytes(), release,
                            new Owner(array.data)));
  TF_SetOutput(context_, index, tensor.get(), status.get());
  status.Check();
}

void Call::SetOutputs(std::vector<Array> arrays) const {
  for (size_t i = 0; i < arrays.size(); ++i) SetOutput(i, std::move(arrays[i]));
}

void* internal::Construct(TF_OpKernelConstruction* construction, Kernel* (*make)(const Spec&)) {
  Kernel* kernel = nullptr;
  Guard(construction, TF_OpKernelConstruction_Failure, [&] {
    const Status status;
    int32_t items = 0, size = 0;
    TF_OpKernelConstruction_GetAttrSize(construction, "spec", &items, &size, status.get());
    status.Check();
    std::string text(size, 0);
    TF_OpKernelConstruction_GetAttrString(construction, "spec", text.data(), size, status.get());
    status.Check();
    kernel =
        Spec::Build(text, [&](const Spec& spec) { return std::unique_ptr<Kernel>(make(spec)); }).release();
  });
  return kernel;
}

void internal::Register(const OpDefinition& definition, void* (*construct)(TF_OpKernelConstruction*)) {
  // A failure here shows as a missing op when Python loads the library.
  const Status status;
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(definition.name);
  for (const char* input : definition.inputs) TF_OpDefinitionBuilderAddInput(op, input);
  for (const char* output : definition.outputs) TF_OpDefinitionBuilderAddOutput(op, output);
  for (const char* attribute : definition.attributes) TF_OpDefinitionBuilderAddAttr(op, attribute);
  TF_OpDefinitionBuilderAddAttr(op, "spec: string = '{}'");
  TF_OpDefinitionBuilderSetIsStateful(op, definition.stateful);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, TF_ShapeInferenceContextSetUnknownShape);
  TF_RegisterOpDefinition(op, status.get());

  const auto run = [](void* kernel, TF_OpKernelContext* context) {
    Guard(context, TF_OpKernelContext_Failure, [&] { static_cast<Kernel*>(kernel)->Run(Call(context)); });
  };
  const auto destroy = [](void* kernel) { delete static_cast<Kernel*>(kernel); };
  TF_RegisterKernelBuilder(
      definition.name, TF_NewKernelBuilder(definition.name, "CPU", construct, run, destroy), status.get());
}

}  // namespace tfpicpac
