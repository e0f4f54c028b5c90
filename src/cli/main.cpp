#include <fcntl.h>

#include <exception>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/output.hpp"

namespace {

// A closed standard stream would give its number to the next file, such as the journal.
void fill_standard_streams() {
  for (int fd = 0; fd < 3; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace assay;
  fill_standard_streams();
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto fail = [&](const base::Error& error) {
    cli::print_error(error, cli::asks_for_json(words));
    return error.exit_code();
  };
  try {
    return cli::dispatch(words);
  } catch (const base::Error& error) {
    return fail(error);
  } catch (const std::filesystem::filesystem_error& error) {
    return fail({base::Exit::failed, error.what(), "check that path and its permissions"});
  } catch (const std::exception& error) {
    return fail({base::Exit::failed, std::string("internal fault: ") + error.what(),
                 "results are kept; please report this, with the command that you ran"});
  }
}
