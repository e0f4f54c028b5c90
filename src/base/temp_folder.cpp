#include "base/temp_folder.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <tuple>

#include "base/process_list.hpp"

namespace assay::base {

std::unique_ptr<TempFolder> TempFolder::make(std::string prefix) {
  prefix += "XXXXXX";
  if (mkdtemp(prefix.data()) == nullptr) return nullptr;
  std::unique_ptr<TempFolder> folder(new TempFolder(prefix));
  // The watcher is no child of ours and has no mark, or it would be ended as a stray. Where sh is
  // bash, TMOUT would end its `read` early.
  const Command watcher{
      .argv = {"/bin/sh", "-c", R"(cd /; exec 3<&0; { read _ <&3 || command -p rm -rf "$0"; } &)",
               std::filesystem::absolute(prefix)},
      .variables = {{mark_variable, std::nullopt}, {"TMOUT", std::nullopt}}};
  folder->lifeline_ = make_pipe();
  waitpid(spawn(watcher, {folder->lifeline_.read.get(), -1, -1}, Group::own_session).pid, nullptr,
          0);
  return folder;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  std::ignore = write(lifeline_.write.get(), "\n", 1);
}

}  // namespace assay::base
