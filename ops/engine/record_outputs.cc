// Outputs that tell of a sample and need none of its pixels.

#include "ops/common/error.h"
#include "ops/engine/class_tables.h"
#include "ops/engine/output.h"

namespace tfpicpac {
namespace {

template <DType kType, typename T, T (*Get)(const Job&)>
Output Scalar(const Spec& output, const Spec&) {
  RequireType(output, kType);
  return [](Job& job, Stack& stack, int64_t index) {
    const T value = Get(job);
    stack.Put(index, {}, &value);
  };
}

int64_t Position(const Job& job) { return job.sample().position; }
int64_t Id(const Job& job) { return job.sample().record.id; }
float Label(const Job& job) { return job.sample().record.label; }
bool IsStandIn(const Job& job) { return job.stand_in(); }

// A label as a class number, through its database's table if it has one.
Output Class(const Spec& output, const Spec& all) {
  RequireType(output, DType::kInt32);
  return [classes = ClassTables(all)](Job& job, Stack& stack, int64_t index) {
    const int32_t label = classes.Map(job.sample().file, job.sample().record.label);
    stack.Put(index, {}, &label);
  };
}

Output Filename(const Spec& output, const Spec&) {
  RequireType(output, DType::kString);
  return [](Job& job, Stack& stack, int64_t index) {
    stack.PutString(index, job.sample().record.Find(Extra::kFilename).value_or(Bytes()));
  };
}

Output Column(const Spec& output, const Spec&) {
  std::vector<int> numbers;  // the column's place in each database
  for (const Spec& number : output["numbers"].Items()) numbers.push_back(number.Integer());
  Array one{ParseDType(output["dtype"]), {}, {}, {}};
  for (const Spec& side : output["shape"].Items()) one.shape.push_back(side.Integer());
  return [numbers, one](Job& job, Stack& stack, int64_t index) {
    const Bytes value = job.sample().record.Column(numbers.at(job.sample().file));
    if (one.type == DType::kString) return stack.PutString(index, value);
    if (value.size() != one.bytes()) {
      Fail(ErrorKind::kBadData, "a column has ", value.size(), " bytes where its type needs ", one.bytes());
    }
    stack.Put(index, one.shape, value.data());
  };
}

Matrix FromOriginal(const Plan& plan) {
  const auto original = plan.sample().record.Find(Extra::kOriginalSize);
  if (!original || original->size() != 8) return {};
  const double height = Load<uint32_t>(original->data()), width = Load<uint32_t>(original->data() + 4);
  const Size stored = std::get<Warp>(plan.actions()[0]).size;
  return Matrix::Scaling(stored.width / width, stored.height / height);
}

// From the upright photo, as it was before import shrank it, to the output.
Output Matrices(const Spec& output, const Spec&) {
  RequireType(output, DType::kFloat32);
  return [view = int(output["view"].Integer())](Job& job, Stack& stack, int64_t index) {
    const Plan& plan = job.plan(view);
    const Matrix matrix = plan.matrix() * FromOriginal(plan);
    float values[9];
    for (int i = 0; i < 9; ++i) values[i] = static_cast<float>(matrix.m[i / 3][i % 3]);
    stack.Put(index, {3, 3}, values);
  };
}

const OutputKind kKinds[] = {
    {"positions", Scalar<DType::kInt64, int64_t, Position>},
    {"ids", Scalar<DType::kInt64, int64_t, Id>},
    {"labels", Scalar<DType::kFloat32, float, Label>},
    {"stand_ins", Scalar<DType::kBool, bool, IsStandIn>},
    {"classes", Class},
    {"filenames", Filename},
    {"column", Column},
    {"matrices", Matrices},
};

}  // namespace
}  // namespace tfpicpac
