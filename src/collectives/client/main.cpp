// assay-fabric: reads one call on stdin, and answers on stdout. See fabric/exchange.hpp.

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <iterator>

#include "collectives/client/calls.hpp"

namespace {

bool answers_privately() {
  struct stat output{};
  return fstat(STDOUT_FILENO, &output) == 0 &&
         (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
}

}  // namespace

int main() {
  using namespace assay;
  if (!answers_privately()) {
    std::cerr
        << "assay-fabric is Assay's helper and answers only into a pipe; use `assay fabric`\n";
    return static_cast<int>(base::Exit::usage);
  }
  // A core file, or a log of TLS keys, would put secrets on a disk.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  unsetenv("SSLKEYLOGFILE");
  std::signal(SIGPIPE, SIG_IGN);
  try {
    const std::string call(std::istreambuf_iterator<char>(std::cin), {});
    std::cout << fabric::encode(client::carry_out(fabric::decode_call(call)));
    return 0;
  } catch (const base::Error& error) {
    std::cout << fabric::encode(error);
    return error.exit_code();
  } catch (const std::exception&) {
    // A library's own words could quote a reply.
    std::cerr << "it met an unexpected fault\n";
    return static_cast<int>(base::Exit::failed);
  }
}
