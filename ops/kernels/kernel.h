// A thin C++ face on TensorFlow's C API for kernels. Unlike its C++ API, that stays compatible between
// versions.
#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "ops/common/array.h"
#include "ops/common/error.h"
#include "ops/engine/source.h"
#include "tensorflow/c/kernels.h"

namespace tfpicpac {

class Status {
 public:
  TF_Status* get() const { return status_.get(); }
  bool ok() const { return TF_GetCode(get()) == TF_OK; }

  void Check() const {
    if (!ok()) Fail(ErrorKind::kBadArgument, TF_Message(get()));
  }

 private:
  std::unique_ptr<TF_Status, void (*)(TF_Status*)> status_{TF_NewStatus(), TF_DeleteStatus};
};

class Input {
 public:
  explicit Input(TF_Tensor* owned) : tensor_(owned, TF_DeleteTensor) {}

  TF_DataType type() const { return TF_TensorType(tensor_.get()); }
  int64_t count() const { return TF_TensorElementCount(tensor_.get()); }
  Shape shape() const;

  // T must be the tensor's type, which the op's definition makes sure of.
  template <typename T>
  const T* values() const {
    return static_cast<const T*>(TF_TensorData(tensor_.get()));
  }

  template <typename T>
  T scalar(const char* name) const {
    if (count() != 1) Fail(ErrorKind::kBadArgument, name, " must be one number, not ", count());
    return *values<T>();
  }

  Strings strings() const;

 private:
  std::shared_ptr<TF_Tensor> tensor_;
};

// One run of a kernel.
class Call {
 public:
  explicit Call(TF_OpKernelContext* context) : context_(context) {}

  TF_OpKernelContext* context() const { return context_; }

  int input_count() const { return TF_NumInputs(context_); }
  Input input(int index) const;

  // Hands over the array's memory without copying it.
  void SetOutput(int index, Array array) const;
  void SetOutputs(std::vector<Array> arrays) const;

 private:
  TF_OpKernelContext* context_;
};

// A kernel is made from its op's `spec` attribute, and may then run on several threads at once. Whatever it
// throws becomes the op's status.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void Run(const Call& call) const = 0;
};

struct OpDefinition {
  const char* name;  // begins with "Tfpicpac": TensorFlow silently drops an op whose name is taken
  std::initializer_list<const char*> inputs, outputs, attributes;
  bool stateful = false;
};

namespace internal {
void* Construct(TF_OpKernelConstruction* construction, Kernel* (*make)(const Spec&));
void Register(const OpDefinition& definition, void* (*construct)(TF_OpKernelConstruction*));
}  // namespace internal

// A static Op defines an op and its CPU kernel when the library is loaded. Shapes are declared in Python.
template <typename K>
struct Op {
  explicit Op(const OpDefinition& definition) {
    internal::Register(definition, [](TF_OpKernelConstruction* construction) {
      return internal::Construct(construction, [](const Spec& spec) -> Kernel* { return new K(spec); });
    });
  }
};

}  // namespace tfpicpac
