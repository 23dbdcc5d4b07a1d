// A sample's label and weight. Where images are mixed, each is the mean of the records' values, by their
// shares of the image.

#include "ops/common/error.h"
#include "ops/engine/output.h"
#include "ops/sample/class_tables.h"

namespace tfpicpac {
namespace {

// `add(sample, share, sum)` adds that share of one record's value to the sum.
template <typename Add>
void AddShares(Job& job, bool mixed, const Add& add, float* sum) {
  if (!mixed) return add(job.sample(), 1.f, sum);
  const std::vector<double> shares = Shares(job.layout(0));
  for (size_t i = 0; i < shares.size(); ++i) {
    const Sample& sample = *job.layout(0).placements[i].sample;
    sample.WithErrorContext([&] { add(sample, static_cast<float>(shares[i]), sum); });
  }
}

// A float32 output of `shape`, which AddShares fills.
template <typename Add>
Output Blend(const Spec& output, const Shape& shape, Add add) {
  RequireType(output, DType::kFloat32);
  const size_t count = Array{DType::kBool, shape, {}, {}}.bytes();
  return [=, mixed = output["blend"].Flag()](Job& job, Stack& stack, int64_t index) {
    float* sum = static_cast<float*>(stack.Slot(index, shape));
    std::fill_n(sum, count, 0.f);
    AddShares(job, mixed, add, sum);
  };
}

int32_t ClassBelow(size_t count, const ClassTables& classes, const Sample& sample) {
  const int32_t label = classes.Map(sample.file, sample.record.label);
  if (label < 0 || size_t(label) >= count) {
    Fail(ErrorKind::kBadData, "its label ", label, " is not among the ", count, " classes; check `classes`");
  }
  return label;
}

// Reads a column of numbers as floats.
class NumberColumn {
 public:
  explicit NumberColumn(const Spec& column)
      : type_(ParseDType(column["dtype"])), numbers_(column["numbers"].Integers()) {}

  float At(const Sample& sample, size_t index) const {
    const Bytes value = sample.Column(numbers_.at(sample.file));
    if (value.size() < (index + 1) * ByteSize(type_)) {
      Fail(ErrorKind::kBadData, "a column has ", value.size(), " bytes, too few for its type");
    }
    const char* at = value.data() + index * ByteSize(type_);
    if (type_ == DType::kFloat32) return Load<float>(at);
    if (type_ == DType::kFloat64) return Load<double>(at);
    return type_ == DType::kInt64 ? Load<int64_t>(at) : *at != 0;
  }

 private:
  DType type_;
  std::vector<int> numbers_;  // the column's place in each database
};

// The label as a number. With the option `is_class`, it is the dataset's number for its class.
Output FloatLabels(const Spec& output, const Spec& all) {
  const auto add = [classes = ClassTables(all), is_class = output["is_class"].Flag()](
                       const Sample& sample, float share, float* sum) {
    *sum += share * (is_class ? classes.Map(sample.file, sample.record.label) : sample.record.label);
  };
  return Blend(output, ShapeOption(output), add);
}

Output OneHotLabels(const Spec& output, const Spec& all) {
  const int64_t count = output["count"].Integer(1);
  return Blend(output, {count},
               [=, classes = ClassTables(all)](const Sample& sample, float share, float* sum) {
                 sum[ClassBelow(count, classes, sample)] += share;
               });
}

Output BlendedColumn(const Spec& output, const Spec&) {
  const Shape shape = ShapeOption(output);
  const size_t count = Array{DType::kBool, shape, {}, {}}.bytes();
  return Blend(output, shape,
               [=, column = NumberColumn(output["column"])](const Sample& sample, float share, float* sum) {
                 for (size_t i = 0; i < count; ++i) sum[i] += share * column.At(sample, i);
               });
}

// The product of the options `column` and `class_weights`, where they are given. A stand-in has the weight 0.
// With the option `each_pixel`, it is repeated for each pixel of a `view` of the image, or of the `named`
// one.
Output SampleWeights(const Spec& output, const Spec& all) {
  RequireType(output, DType::kFloat32);
  std::optional<NumberColumn> column;
  if (!output["column"].null()) column.emplace(output["column"]);
  const std::vector<float> by_class = output["class_weights"].Numbers<float>();
  const auto add = [=, classes = ClassTables(all)](const Sample& sample, float share, float* sum) {
    const float of_class = by_class.empty() ? 1 : by_class[ClassBelow(by_class.size(), classes, sample)];
    *sum += share * of_class * (column ? column->At(sample, 0) : 1);
  };
  const bool mixed = output["blend"].Flag();
  const bool each_pixel = output["each_pixel"].Flag();
  std::optional<NamedImage> named;
  if (!output["named"].null()) named.emplace(output["named"]);
  const int view = each_pixel ? output["view"].Integer() : 0;
  return [=](Job& job, Stack& stack, int64_t index) {
    float weight = 0;
    AddShares(job, mixed, add, &weight);
    const Size size = each_pixel ? (named ? job.For(*named) : job).plan(view).size() : Size{1, 1};
    void* slot = stack.Slot(index, each_pixel ? Shape{size.height, size.width} : Shape{});
    std::fill_n(static_cast<float*>(slot), size_t(size.height) * size.width, job.stand_in() ? 0.f : weight);
  };
}

const OutputKind kLabelOutputs[] = {
    {"float_labels", FloatLabels},
    {"one_hot_labels", OneHotLabels},
    {"blended_column", BlendedColumn},
    {"sample_weights", SampleWeights},
};

}  // namespace
}  // namespace tfpicpac
