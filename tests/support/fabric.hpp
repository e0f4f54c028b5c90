#pragma once

#include <functional>
#include <optional>
#include <sstream>

#include "support/assay.hpp"

namespace assay::test {

/// Uses a task's token as libfabric would. Prints "offload JOB STEP", or "no offload" without one.
inline const std::string fabric_task = ASSAY_BUILD_DIR "/tests/fabric_manager/fabric-task";

/// The stand-in fabric manager (the target fabric-stand-in), on 127.0.0.1, with fresh secrets.
class FabricManager {
 public:
  struct Options {
    std::string authentication = "key";  ///< or "oauth", or "certificate"
    int pool = 64;
    /// Makes the command that starts it, for one that must run in another network namespace.
    std::function<base::Command(const Words&)> place;
  };

  static constexpr const char* cluster = "rehearsal";

  FabricManager() : FabricManager(Options{}) {}
  explicit FabricManager(const Options& options) {
    std::filesystem::permissions(state_.path(), std::filesystem::perms::all);
    const Words argv = Words{ASSAY_BUILD_DIR "/tests/fabric_manager/fabric-stand-in", folder()} +
                       Words{"--auth", options.authentication, "--end-with-parent"} +
                       Words{"--pool", std::to_string(options.pool)};
    server_.emplace(options.place ? options.place(argv) : base::Command{argv}, state_ / "server");
    const auto ready = [&] { return !read("site.toml").empty(); };
    eventually([&] { return ready() || !is_alive(server_->pid()); });
    if (!ready()) throw std::runtime_error("the stand-in did not start: " + server_->err());
  }

  /// Holds ca.pem, client.pem, client.key and credentials/.
  std::filesystem::path folder() const { return state_ / "manager"; }
  std::string url() const {
    const std::string endpoint = read("credentials/endpoint");
    return endpoint.substr(0, endpoint.rfind('/'));
  }

  /// The text of a site profile that reaches it. The policy is the caller's, in `more`.
  std::string profile(const std::string& more = "") const { return read("site.toml") + more; }

  /// Replaces the faults. Each is "CALL KIND [times=N] [every=N] [seconds=S]".
  ///   CALL  any, login, get, create, end-step, release, list, tree, free-tree
  ///   KIND  not carried out: a status from 400 to 599, html (502), redirect, stall
  ///         carried out: lost (no reply), late, malformed, empty (the body is {})
  ///         expire: every OAuth login ends first
  void set_faults(const Words& faults) const {
    base::replace_file(folder() / "faults", base::join(faults, "\n"));
  }

  /// pool, free, peak (the most reserved at once), jobs (id: addresses), created, repeated (creates
  /// of a job that exists), refused (for want of addresses), trees (made), requests (call: count).
  Json state() const { return Json::parse(read("state.json")); }
  int count(const std::string& name) const { return state().at(name); }
  bool is_whole() const { return count("free") == count("pool"); }
  /// A followed redirect is the call "redirected".
  int requests(const std::string& call) const { return state().at("requests").value(call, 0); }
  /// A line for each request: CALL NAME STATUS FAULT.
  std::string log() const { return read("requests.log"); }

  /// Its credentials, and every token that it has issued.
  Words secrets() const {
    Words all;
    std::istringstream lines(read("secrets"));
    for (std::string line; std::getline(lines, line);) all.push_back(line);
    return all;
  }
  bool has_secret_in(std::string_view text) const {
    return std::ranges::any_of(
        secrets(), [&](const std::string& secret) { return text.find(secret) != text.npos; });
  }

 private:
  std::string read(const std::string& name) const { return state_.read("manager/" + name); }

  TempDir state_;
  std::optional<Background> server_;
};

}  // namespace assay::test
