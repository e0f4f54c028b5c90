#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace assay::workflow::store {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::string home;
};

/// An unknown name is a usage error.
Account account_named(const std::string& name);
std::string name_of_user(uid_t uid);

/// Opens a folder, following no symbolic link that `distrusted` could have made. With `create`,
/// missing ones are made.
base::Descriptor open_folder(const std::filesystem::path& path, uid_t distrusted, bool create);

/// For reading, or nothing if it does not exist. All but a regular file of `owner`'s is refused,
/// so no link leads elsewhere and no FIFO is waited on.
std::optional<base::Descriptor> open_owned(const std::filesystem::path& path, uid_t owner,
                                           uid_t distrusted);

/// Up to `count` bytes from `offset`; empty at the end of the file.
std::string read_piece(const base::Descriptor& file, std::uint64_t offset, std::size_t count,
                       const std::filesystem::path& name);
std::string read_whole(const base::Descriptor& file, std::size_t limit,
                       const std::filesystem::path& name);

/// A usage error unless only root and this process's user can change it.
void require_trusted(const std::filesystem::path& path, std::string_view what);

/// Makes a folder in which `user` can write: by ownership as root, and otherwise by an access
/// list or, failing that, by group.
void make_folder_for(const std::filesystem::path& path, const Account& user);

/// Whether the name is taken, by a dangling link too.
bool is_present(const std::filesystem::path& path);

/// A file that appears whole or not at all, and never in place of another.
class Draft {
 public:
  explicit Draft(std::filesystem::path path, mode_t mode = 0644);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  void write(std::string_view bytes) { file_.write(bytes); }
  /// False if the name is taken.
  bool publish();

 private:
  std::filesystem::path path_;
  base::File file_;
};

bool publish(const std::filesystem::path& path, std::string_view bytes, mode_t mode = 0644);

/// Gives what a step left half-done the suffix `.superseded-NN`. Does nothing if it is absent.
void set_aside(const std::filesystem::path& path);

}  // namespace assay::workflow::store
