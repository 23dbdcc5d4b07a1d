#include "ops/loaders/picpac/step.h"

#include "ops/common/error.h"

namespace tfpicpac::picpac {
namespace {

class Sometimes : public Step {
 public:
  explicit Sometimes(const Spec& spec) : chance_(spec["chance"].Number()), steps_(spec["transforms"]) {}

  int draws() const override { return 1 + steps_.draws(); }

  void Apply(Work& work, Generator random) const override {
    if (random.Uniform(0, 1) < chance_) steps_.Apply(work, random);
  }

 private:
  float chance_;
  Sequence steps_;
};

class SomeOf : public Step {
 public:
  explicit SomeOf(const Spec& spec) : count_(spec["count"].Integer()), steps_(spec["transforms"]) {}

  int draws() const override { return steps_.size() + steps_.draws(); }

  void Apply(Work& work, Generator random) const override {
    // Selection sampling: each is taken with the chance that makes all subsets equally likely.
    std::vector<bool> left_out;
    for (int wanted = count_, left = steps_.size(); left > 0; --left) {
      left_out.push_back(random.Next() % left >= wanted);
      wanted -= !left_out.back();
    }
    steps_.ApplyChosen(work, random, left_out);
  }

 private:
  int count_;
  Sequence steps_;
};

const StepType kBasicSteps[] = {{"sometimes", Make<Sometimes>}, {"some_of", Make<SomeOf>}};

}  // namespace

Facet& Work::At(int index) {
  const int count = facets.size();
  if (index >= count || index < -1 || count == 0) {
    Fail(ErrorKind::kBadArgument, "there is no facet ", index, ", since the sample has ", count,
         "; check `images` and `annotate`");
  }
  return facets[index < 0 ? count - 1 : index];
}

Image& Work::PixelsAt(int index) {
  if (At(index).pixels) return *At(index).pixels;
  Fail(ErrorKind::kBadArgument, "facet ", index, " has no pixels",
       At(index).annotation ? "; rasterize it first" : "");
}

Annotation& Work::AnnotationAt(int index) {
  if (At(index).annotation) return *At(index).annotation;
  Fail(ErrorKind::kBadArgument, "facet ", index,
       " has no shapes; it must be a JSON annotation that is not yet rasterized or dropped");
}

Size Work::SizeAt(int index) {
  if (At(index).spatial()) return At(index).size();
  Fail(ErrorKind::kBadArgument, "facet ", index, " is dropped or a feature, so it has no size");
}

Sequence::Sequence(const Spec& steps) {
  for (const Spec& step : steps.Items()) {
    step.Ignore({"perturb"});  // every step is told, and few care
    const auto make = StepType::Find("transform", step["step"].String());
    draws_ += steps_.emplace_back(step["type"].String(), make(step)).second->draws();
  }
}

void Sequence::ApplyChosen(Work& work, Generator random, const std::vector<bool>& left_out) const {
  for (size_t i = 0; i < steps_.size(); ++i) {
    const auto& [name, step] = steps_[i];
    try {
      if (left_out.empty() || !left_out[i]) step->Apply(work, random);
    } catch (const Error& error) {
      Fail(error.kind(), name, ": ", error.what());
    }
    random.Skip(step->draws());
  }
}

Border ParseBorder(const Spec& step) {
  return step["border_type"].Choice<Border>({"constant", "replicate", "reflect"});
}

Depth ParseDepth(const Spec& name) {
  return name.Choice<Depth>({"uint8", "", "uint16", "", "int32", "float32"});
}

}  // namespace tfpicpac::picpac
