// aclblas_conformance: runs a list of test cases through the public C interface.

#include <fmt/core.h>
#include <getopt.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdio>

#include "aclblas/conformance/judge.h"
#include "aclblas/conformance/test_list.h"
#include "core/fail.h"
#include "io/display.h"
#include "ops/devices.h"

namespace tilewright::conformance {
namespace {

constexpr const char* kUsage = R"(Usage: aclblas_conformance FILE.csv [OPTION]...
Runs a list of aclblas test cases on the device that TILEWRIGHT_DEVICE names, and judges
the results against Netlib's BLAS. FILE may be - for standard input.

  --filter NAME    Run only the cases whose names contain NAME. May be repeated.
  --skip NAME      Leave out the cases whose names contain NAME. May be repeated.
  --entry ENTRY    The entry for rows that name none, such as CgemmStridedBatched.
  --encoding NAME  The file's encoding, if it is not UTF-8.
  --quiet          Print only failures and the total.

Exit status: 0 if all cases pass, 1 if any fails, 2 for bad input or usage.
)";

struct Options {
  InputFile file;
  std::vector<std::string> filters;
  std::vector<std::string> skips;
  std::optional<Entry> entry;
  bool quiet = false;
  bool help = false;

  bool selects(const TestCase& test) const {
    const auto matches = [&](const std::string& part) { return test.name.contains(part); };
    return (filters.empty() || std::ranges::any_of(filters, matches)) &&
           std::ranges::none_of(skips, matches);
  }
};

Options parse_options(int argc, char** argv) {
  constexpr auto kFlags = std::to_array<option>({{"filter", required_argument, nullptr, 'f'},
                                                 {"skip", required_argument, nullptr, 's'},
                                                 {"entry", required_argument, nullptr, 'e'},
                                                 {"encoding", required_argument, nullptr, 'c'},
                                                 {"quiet", no_argument, nullptr, 'q'},
                                                 {"help", no_argument, nullptr, 'h'},
                                                 {}});
  Options options;
  for (int flag = 0; (flag = getopt_long(argc, argv, "hq", kFlags.data(), nullptr)) != -1;) {
    switch (flag) {
      case 'f': options.filters.emplace_back(optarg); break;
      case 's': options.skips.emplace_back(optarg); break;
      case 'c': options.file.encoding = optarg; break;
      case 'q': options.quiet = true; break;
      case 'h': return {.help = true};
      case 'e':
        options.entry = parse_entry(optarg);
        if (!options.entry) fail(ErrorCode::invalid_argument, "no GEMM entry is named {}", optarg);
        break;
      default: fail(ErrorCode::invalid_argument, "see --help");
    }
  }
  if (optind != argc - 1) fail(ErrorCode::invalid_argument, "give one test list; see --help");
  options.file.path = argv[optind];
  return options;
}

std::vector<TestCase> selected_cases(const Options& options) {
  TestList list = read_test_list(options.file, options.entry);
  for (const std::int64_t line : list.skipped_lines) {
    fmt::print(stderr, "Skipped line {}, which has fewer cells than the header.\n", line);
  }
  const std::size_t listed = list.cases.size();
  std::erase_if(list.cases, [&](const TestCase& test) { return !options.selects(test); });
  if (list.cases.empty()) {
    fail(ErrorCode::invalid_argument, "{} has {} cases, and none is selected", options.file.path,
         listed);
  }
  return std::move(list.cases);
}

Finding judge_or_report(const TestCase& test, aclblasHandle_t handle) {
  try {
    return judge(test, handle);
  } catch (const Error& error) {
    return error.what();
  }
}

// Returns whether all passed.
bool run(const Options& options) {
  const std::vector<TestCase> cases = selected_cases(options);
  // Keeps freed memory for the next case. Faulting it in again is work that one core does alone.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  const auto start = std::chrono::steady_clock::now();
  aclrtStream stream = nullptr;
  aclblasHandle_t handle = nullptr;
  check(aclInit(nullptr));
  check(aclrtSetDevice(0));
  check(aclrtCreateStream(&stream));
  check(aclblasCreate(&handle));
  check(aclblasSetStream(handle, stream));

  std::size_t passed = 0;
  for (const TestCase& test : cases) {
    const Finding finding = judge_or_report(test, handle);
    if (!finding) ++passed;
    if (!finding && options.quiet) continue;
    std::string name;
    append_printable(name, test.name);
    fmt::print("{} {} {} {}x{}x{} batch {}{}\n", finding ? "FAIL" : "PASS", name,
               info(test.entry).name, test.m, test.n, test.k, test.batch_count,
               finding ? ": " + *finding : "");
    std::fflush(stdout);
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  fmt::print("{} of {} passed in {:.1f} s on {}\n", passed, cases.size(), elapsed.count(),
             default_device().description());

  check(aclblasDestroy(handle));
  check(aclrtDestroyStream(stream));
  check(aclFinalize());
  return passed == cases.size();
}

}  // namespace
}  // namespace tilewright::conformance

int main(int argc, char** argv) {
  using namespace tilewright::conformance;
  try {
    const Options options = parse_options(argc, argv);
    if (!options.help) return run(options) ? 0 : 1;
    std::fputs(kUsage, stdout);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "aclblas_conformance: %s\n", error.what());
    return 2;
  }
}
