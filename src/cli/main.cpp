// The `tilewright` program. Only here do errors become messages and exit statuses.
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <exception>
#include <new>

#include "cli/commands.h"
#include "core/fail.h"

namespace tilewright::cli {
namespace {

enum ExitStatus : int { kFine = 0, kFinding = 1, kBadInput = 2 };

void remove_if_interrupted(const std::string& path) {
  static std::array<char, PATH_MAX> doomed{};
  if (path.empty()) return;
  path.copy(doomed.data(), doomed.size() - 1);
  const auto handler = [](int signal) {
    unlink(doomed.data());
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  };
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ}) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

ExitStatus execute(const Arguments& arguments) {
  for (const std::string& input :
       {arguments.input, arguments.cases, arguments.plans, arguments.chip.value_or("")}) {
    for (const std::string& output : {arguments.output, arguments.trace}) {
      if (!overwrites(output, input)) continue;
      fail(ErrorCode::invalid_argument,
           "the output would overwrite the input {}; name another file",
           input == "-" ? output : input);
    }
  }
  OutputFile output(arguments.output);
  remove_if_interrupted(output.temporary_path());
  const bool found = arguments.command(arguments, output);
  output.commit();
  return found ? kFinding : kFine;
}

}  // namespace
}  // namespace tilewright::cli

int main(int argc, char** argv) {
  using namespace tilewright::cli;
  try {
    const auto arguments = parse_arguments(argc, argv);
    return arguments ? execute(*arguments) : kFine;
  } catch (const std::bad_alloc&) {
    tell("out of memory");
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return kBadInput;
}
