#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include <set>
#include <span>

#include "program/frameworks/framework.h"
#include "rules/programs.h"
#include "rules/rule.h"

namespace traceanalyze::testing {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr StreamIndex kOnlyStream = SimulatedCuda::kLegacy;
constexpr std::string_view kTorchKernel = "void at::native::vectorized_elementwise_kernel<4>()";

struct Caller {
  std::string file;
  std::string_view function;
};

Caller Installed(std::string_view file, std::string_view function) {
  return {"/env/lib/python3.12/site-packages/" + std::string(file), function};
}

void CallThrough(SimulatedCuda& cuda, std::span<const Caller> callers, const Script& body) {
  if (callers.empty()) return body(cuda);
  cuda.InFunction(callers[0].file, callers[0].function,
                  [&] { CallThrough(cuda, callers.subspan(1), body); });
}

void UploadPageable(SimulatedCuda& cuda) { cuda.Upload(kOnlyStream, kChunk, kPageable); }
void DownloadPageable(SimulatedCuda& cuda) { cuda.Download(kOnlyStream, kChunk, kPageable); }
void WaitForStream(SimulatedCuda& cuda) { cuda.SynchronizeStream(kOnlyStream); }
void ReadScalar(SimulatedCuda& cuda) {
  cuda.Download(kOnlyStream, 4);
  WaitForStream(cuda);
}
void UploadList(SimulatedCuda& cuda) {
  cuda.Upload(kOnlyStream, 64, kPageable);
  WaitForStream(cuda);
}
void AllocateScratch(SimulatedCuda& cuda) {
  cuda.Manage(CallKind::kDeviceAlloc, kMillisecond);
  cuda.Launch(kOnlyStream, 10 * kMicrosecond);
  cuda.Manage(CallKind::kDeviceFree, kMillisecond);
}
void GrowPool(SimulatedCuda& cuda) {
  cuda.SynchronizeDevice();
  cuda.Manage(CallKind::kPoolAlloc, 3 * kMillisecond);
}

// A loop with one fault, which is committed beneath `callers`.
struct UsedLibrary {
  std::string_view idiom;
  std::string_view rule;
  Script fault;
  std::string_view kernel;
  std::vector<Caller> callers;  // Outermost first.
  std::string_view says;
};

Script LoopOf(const UsedLibrary& use) {
  return Repeat(20, [=](SimulatedCuda& cuda, int) {
    cuda.Launch(kOnlyStream, 2 * kMillisecond, {.name = use.kernel});
    CallThrough(cuda, use.callers, use.fault);
    cuda.Work(kMillisecond);
  });
}

Fix FixOf(const Script& program, std::string_view rule) {
  const Diagnosis diagnosis = DiagnosisOf(program);
  const Finding* finding = FindingOf(diagnosis, rule);
  return finding == nullptr ? Fix{.idiom = "no finding"} : finding->sites.at(0).fix;
}

std::string WordsOf(const Fix& fix) { return absl::StrCat(fix.text, fix.before, fix.after); }

std::vector<UsedLibrary> TorchUses() {
  const Caller job = {"job.py", "main"};
  const auto use = [&](std::string_view idiom, std::string_view rule, const Script& fault,
                       std::string_view says, std::vector<Caller> beneath = {}) {
    beneath.insert(beneath.begin(), job);
    return UsedLibrary{idiom, rule, fault, kTorchKernel, std::move(beneath), says};
  };
  const Caller train = Installed("transformers/trainer.py", "Trainer.train");
  return {
      use("tensor-upload", "pageable-copy", UploadPageable, "pin_memory()"),
      use("tensor-download", "pageable-copy", DownloadPageable, "copy_(y, non_blocking=True)"),
      use("scalar-read", "host-sync", ReadScalar, ".item()"),
      use("tensor-from-list", "blocking-copy", UploadList, "torch.tensor(values"),
      use("torch", "host-sync", WaitForStream, "wait_stream"),
      use("torch", "device-alloc", AllocateScratch, "empty_cache"),
      use("checkpoint", "pageable-copy", DownloadPageable, "state_dict",
          {Installed("torch/serialization.py", "save")}),
      use("activation-offload", "pageable-copy", DownloadPageable, "save_on_cpu(pin_memory=True)",
          {Installed("torch/autograd/graph.py", "save_on_cpu.__init__.<locals>.pack_to_cpu")}),
      use("weight-offload", "pageable-copy", UploadPageable, "functional_call",
          {Installed("torch/nn/modules/module.py", "Module._apply")}),
      use("model-loading", "pageable-copy", UploadPageable, "torch.device",
          {Installed("torch/nn/modules/module.py", "Module.load_state_dict")}),
      use("offload-hooks", "pageable-copy", UploadPageable, "max_memory",
          {Installed("accelerate/hooks.py", "AlignDevicesHook.pre_forward")}),
      use("fsdp-offload", "pageable-copy", UploadPageable, "CPUOffloadPolicy",
          {Installed("torch/distributed/fsdp/_fully_shard/_fsdp_param.py", "all_gather_inputs")}),
      use("fsdp-rate-limit", "host-sync", WaitForStream, "limit_all_gathers",
          {Installed("torch/distributed/fsdp/_runtime_utils.py", "_unshard")}),
      use("trainer-batch", "pageable-copy", UploadPageable, "dataloader_pin_memory",
          {train, Installed("transformers/trainer.py", "Trainer._prepare_input")}),
      use("accelerate-batch", "pageable-copy", UploadPageable, "DataLoaderConfiguration",
          {Installed("accelerate/data_loader.py", "DataLoaderShard.__iter__")}),
      use("trainer-checkpoint", "pageable-copy", DownloadPageable, "save_steps",
          {train, Installed("transformers/trainer.py", "Trainer._save_checkpoint"),
           Installed("torch/serialization.py", "save")}),
      use("trainer-log", "host-sync", ReadScalar, "logging_steps",
          {train, Installed("transformers/trainer.py", "Trainer._maybe_log_save_evaluate")}),
      use("trainer-loss-filter", "host-sync", ReadScalar, "logging_nan_inf_filter",
          {train, Installed("transformers/trainer.py", "Trainer._inner_training_loop")}),
      use("generation-check", "host-sync", ReadScalar, "every few tokens",
          {Installed("transformers/generation/utils.py", "GenerationMixin._sample")}),
      use("transformers-read", "host-sync", ReadScalar, "Transformers",
          {Installed("transformers/masking_utils.py", "_ignore_causal_mask_sdpa")}),
  };
}

std::vector<UsedLibrary> OtherUses() {
  const Caller job = {"job.py", "main"};
  const Caller solver = {"solver.cu", "Iterate()"};
  const Caller jax = Installed("jax/_src/array.py", "ArrayImpl._value");
  const Caller jitted = Installed("jax/_src/pjit.py", "cache_miss");
  const Caller numba = Installed("numba/cuda/cudadrv/driver.py", "host_to_device");
  const Caller argument = Installed("numba/cuda/args.py", "InOut.to_device");
  const Caller thrust = {"/usr/local/cuda/include/thrust/sort.h", "thrust::sort<int*>()"};
  return {
      {"cupy-upload", "pageable-copy", UploadPageable, "cupy_add", {job}, "empty_pinned"},
      {"cupy-download", "pageable-copy", DownloadPageable, "cupy_add", {job}, "get(out="},
      {"cupy-scalar", "host-sync", ReadScalar, "cupy_sum", {job}, "cupy.where"},
      {"cupy", "device-alloc", AllocateScratch, "cupy_sum", {job}, "free_all_blocks"},
      {"jax-read", "host-sync", ReadScalar, "fusion", {job, jax}, "device_get"},
      {"jax-input", "pageable-copy", UploadPageable, "fusion", {job, jitted}, "device_put"},
      {"jax", "host-sync", WaitForStream, "fusion", {job, jitted}, "block_until_ready"},
      {"numba-array", "pageable-copy", UploadPageable, "k", {job, numba}, "pinned_array"},
      {"numba-host-argument", "pageable-copy", UploadPageable, "k", {job, argument, numba}, "Pass"},
      {"thrust", "device-alloc", AllocateScratch, "k", {solver, thrust}, "par(scratch)"},
      {"thrust", "host-sync", WaitForStream, "k", {solver, thrust}, "par_nosync"},
      {"stream-ordered-pool", "device-alloc", GrowPool, "k", {solver}, "ReleaseThreshold"},
      {"cuda-scalar", "host-sync", ReadScalar, "k", {solver}, "<<<"},
      {"cuda", "pageable-copy", UploadPageable, "k", {solver}, "cudaMallocHost"},
  };
}

TEST(Advice, IsInThePyTorchIdiomOfItsSite) {
  for (const UsedLibrary& use : TorchUses()) {
    const Fix fix = FixOf(LoopOf(use), use.rule);
    EXPECT_EQ(fix.idiom, use.idiom);
    EXPECT_THAT(WordsOf(fix), AllOf(HasSubstr(use.says), Not(HasSubstr("cudaMallocHost"))));
  }
}

TEST(Advice, SaysNothingOfPyTorchToOtherLibraries) {
  for (const UsedLibrary& use : OtherUses()) {
    const Fix fix = FixOf(LoopOf(use), use.rule);
    EXPECT_EQ(fix.idiom, use.idiom);
    EXPECT_THAT(WordsOf(fix), HasSubstr(use.says));
    EXPECT_THAT(WordsOf(fix),
                Not(AnyOf(HasSubstr("orch"), HasSubstr("pin_memory"), HasSubstr(".item()"))));
  }
}

TEST(Advice, KnowsAMaskByTheKernelThatFollowsItsRead) {
  const Script select = [](SimulatedCuda& cuda) {
    ReadScalar(cuda);
    cuda.Launch(kOnlyStream, kMicrosecond, {.name = "at_cuda_detail::DeviceCompactInitKernel"});
  };
  const UsedLibrary use = {.fault = select, .kernel = kTorchKernel, .callers = {{"a.py", "f"}}};
  EXPECT_EQ(FixOf(LoopOf(use), "host-sync").idiom, "mask");
}

TEST(Advice, KnowsABatchByTheLoaderBeforeItsUpload) {
  const Script load_and_upload = [](SimulatedCuda& cuda) {
    cuda.BeginRange("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__");
    cuda.Work(100 * kMicrosecond);
    cuda.EndRange();
    UploadPageable(cuda);
  };
  const Fix fix =
      FixOf(LoopOf({.fault = load_and_upload, .kernel = kTorchKernel}), "pageable-copy");
  EXPECT_EQ(fix.idiom, "dataloader-batch");
  EXPECT_EQ(fix.change, Change::kLocal);
}

TEST(Advice, KnowsATemporaryByTheHostsCopyingBeforeItsUpload) {
  const Script convert_and_upload = [](SimulatedCuda& cuda) {
    cuda.Doing({.in_copying_call = true}, [&] { cuda.Work(4 * kMillisecond); });
    UploadPageable(cuda);
  };
  const Script loop =
      LoopOf({.fault = convert_and_upload, .kernel = kTorchKernel, .callers = {{"a.py", "f"}}});
  const Script sampled = [&](SimulatedCuda& cuda) {
    cuda.SampleTheHost();
    loop(cuda);
  };
  EXPECT_EQ(FixOf(sampled, "pageable-copy").idiom, "temporary");
}

TEST(Advice, IsGeneralForAnUnknownLibrary) {
  const std::vector<Caller> callers = {{"job.py", "main"}, Installed("unheard_of/gpu.py", "send")};
  const Fix fix =
      FixOf(LoopOf({.fault = UploadPageable, .kernel = "k", .callers = callers}), "pageable-copy");
  EXPECT_EQ(fix.idiom, "");
  EXPECT_THAT(fix.text, HasSubstr("pinned"));
}

TEST(Advice, OfARuleClaimsNoFramework) {
  for (const Rule* rule : AllRules()) {
    EXPECT_THAT(std::string(rule->fix).append(rule->condition),
                Not(AnyOf(HasSubstr("orch"), HasSubstr("pin_memory"), HasSubstr(".item()"),
                          HasSubstr("non_blocking"), HasSubstr("CuPy"), HasSubstr("JAX"))));
  }
}

TEST(Advice, FollowsTheSiteInAProgramWithTwoLibraries) {
  const Diagnosis diagnosis = DiagnosisOf(Repeat(20, [](SimulatedCuda& cuda, int) {
    cuda.InFunction("filter.py", "filter", [&] { UploadPageable(cuda); });
    cuda.Launch(kOnlyStream, kMillisecond, {.name = "cupy_add"});
    cuda.InFunction("infer.py", "infer", [&] { cuda.Upload(kOnlyStream, kChunk / 2, kPageable); });
    cuda.Launch(kOnlyStream, kMillisecond, {.name = kTorchKernel});
  }));
  const Finding& finding = *FindingOf(diagnosis, "pageable-copy");
  ASSERT_EQ(finding.sites.size(), 2);
  EXPECT_EQ(finding.sites[0].fix.idiom, "cupy-upload");
  EXPECT_EQ(finding.sites[1].fix.idiom, "tensor-upload");
  EXPECT_EQ(finding.fix, finding.sites[0].fix.text);
}

TEST(Idioms, HaveTheirOwnNamesAndSayWhatEachChangeAssumes) {
  std::set<std::string_view> names;
  for (const Framework& framework : AllFrameworks()) {
    for (const Idiom& idiom : framework.idioms) {
      EXPECT_TRUE(names.insert(idiom.name).second) << idiom.name;
      for (const Advice& advice : idiom.advice) {
        EXPECT_EQ(advice.change.has_value(), !advice.condition.empty()) << idiom.name;
        EXPECT_TRUE(advice.before.empty() || !advice.after.empty()) << idiom.name;
      }
    }
  }
}

// Each step has a batch, whose fix is local, and offloaded weights, which need restructuring.
Script WithOffloadedWeights(const CopyOptions& batch, const CopyOptions& weights) {
  const std::vector<Caller> loader = {Installed("accelerate/data_loader.py", "__iter__")};
  const std::vector<Caller> hook = {Installed("accelerate/hooks.py", "pre_forward")};
  return Repeat(20, [=](SimulatedCuda& cuda, int) {
    CallThrough(cuda, loader, [&](auto&) { cuda.Upload(kOnlyStream, kChunk, batch); });
    CallThrough(cuda, hook, [&](auto&) { cuda.Upload(kOnlyStream, kChunk, weights); });
    cuda.Launch(kOnlyStream, 10 * kMicrosecond, {.name = kTorchKernel});
  });
}

TEST(Promises, KeepALocalFixApartFromARestructuring) {
  const Diagnosis diagnosis = DiagnosisOf(WithOffloadedWeights(kPageable, kPageable));
  ASSERT_THAT(diagnosis.promises, ElementsAre(Field(&Promise::change, Change::kLocal),
                                              Field(&Promise::change, Change::kRestructure)));
  const Nanos locally_fixed = TimeOf(WithOffloadedWeights({}, kPageable));
  EXPECT_NEAR(diagnosis.promises[0].duration.expected, locally_fixed, 0.02 * locally_fixed);
  EXPECT_NEAR(diagnosis.local_duration.estimate->expected, locally_fixed, 0.02 * locally_fixed);
  EXPECT_EQ(diagnosis.promises[1].duration.expected, diagnosis.fixed_duration.estimate->expected);
  EXPECT_EQ(FindingOf(diagnosis, "pageable-copy")->change, Change::kRestructure);
}

TEST(Promises, OfferNoLocalSavingWhereThereIsNone) {
  const Script program = WithOffloadedWeights({}, kPageable);
  const Diagnosis diagnosis = DiagnosisOf(program);
  EXPECT_THAT(diagnosis.promises, ElementsAre(Field(&Promise::change, Change::kRestructure)));
  EXPECT_NEAR(diagnosis.local_duration.estimate->expected, TimeOf(program), 0.01 * TimeOf(program));
}

TEST(Promises, AreNoneWithoutAWarning) { EXPECT_THAT(DiagnosisOf(Pipeline()).promises, IsEmpty()); }

}  // namespace
}  // namespace traceanalyze::testing
