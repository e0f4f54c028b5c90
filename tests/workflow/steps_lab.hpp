#pragma once

#include <map>
#include <set>

#include "support/lab.hpp"

// A campaign on a real Slurm cluster, whose pipeline is a script that writes a Nextflow trace.
namespace assay::test {

/// Exited with `status`, and said `text` on either stream.
MATCHER_P2(exits_saying, status, text, "") {
  *result_listener << "status " << arg.status << "\n" << arg.out << arg.err;
  return arg.status == status && (arg.out + arg.err).find(text) != std::string::npos;
}

class StepsLab : public LabTest {
 public:
  using Keys = std::map<std::string, std::string>;
  Keys top{{"name", "'trial'"},         {"cluster", "'lab'"},         {"user", "'alice'"},
           {"account", "'lab'"},        {"reset-fairshare", "false"}, {"lock-root", "'locks'"},
           {"pipeline-root", "'work'"}, {"monitor-root", "'monitor'"}};
  Keys endpoint{
      {"process", "'MERGE'"}, {"expected", "2"}, {"allowed", "'WORK|MERGE'"}, {"after", "'PLOT'"}};
  Keys timing{{"settle", "'0s'"}, {"poll", "'50ms'"}, {"roll-guard", "'off'"}};
  std::string observer = "root";
  /// Of the run that `step` works on.
  int replicate = 1;
  std::string backend = "native";

  StepsLab() { lab_nodes = "2"; }

  void SetUp() override {
    LabTest::SetUp();
    dir.write("main.nf", "");
    dir.script("pipeline", R"sh(
row() {
  n=$((n + 1)) now=$(date +%s%3N)
  echo "$n - $n $1 - $1 COMPLETED 0 $now $now $now" | tr ' ' '\t' >>trace.txt
}
await() { until [ -e "${0%/*}/$1" ]; do sleep 0.02; done; }
echo task_id hash native_id process tag name status exit submit start complete | tr ' ' '\t' >trace.txt
. "${0%/*}/plan")sh");
    plan("row WORK; row MERGE; row MERGE; row PLOT; exec sleep 600");
    write_campaign();
  }

  /// What the pipeline does: `row PROCESS` adds a finished task, and `await FILE` waits.
  void plan(const std::string& script) const { dir.write("plan", script + "\n"); }

  void write_campaign() const {
    const auto lines = [](const Keys& keys) {
      std::string text;
      for (const auto& [key, value] : keys) text += key + " = " + value + "\n";
      return text;
    };
    const auto file = dir.write(
        "c.toml", lines(top) + "[pipeline]\nsource = 'main.nf'\nlauncher = ['" +
                      (dir / "pipeline").string() + "']\n[endpoint]\n" + lines(endpoint) +
                      "[timing]\n" + lines(timing) + "[backend.native]\n[backend.local]\n");
    std::filesystem::permissions(file, std::filesystem::perms(0644));
  }

  void validate_with(const std::string& script) {
    dir.script("site/validate", script);
    top["validator"] = "'site/validate'";
    write_campaign();
  }

  base::Command workflow_as(const std::string& user, const Words& words) const {
    Words line{"run", "--as", user, "env"};
    for (const auto& [name, value] : variables) line.push_back(name + "=" + value.value_or(""));
    return lab_command(line + Words{assay_program, "workflow"} + words);
  }
  Reply as(const std::string& user, const Words& words) const {
    return reply_of(workflow_as(user, words));
  }
  Words cell() const { return {"c.toml", "site", std::to_string(replicate), backend}; }
  /// As whoever it belongs to.
  Reply step(const std::string& name, const Words& flags = {}) const {
    return as(name == "launch" || name == "stop" ? "alice" : observer,
              Words{name} + cell() + flags);
  }
  Words block() const { return {"run", "c.toml", "site", std::to_string(replicate)}; }

  std::string below() const { return "site/rep" + std::to_string(replicate) + "/" + backend; }
  std::string folder() const { return "monitor/" + below(); }
  std::string work() const { return "work/" + below(); }
  Json record() const { return Json::parse(dir.read(folder() + "/run.json")); }
  bool locked() const { return exists("locks/lab.lock"); }
  void await_file(const std::string& name) const {
    ASSERT_TRUE(eventually([&] { return exists(name); })) << name;
  }

  /// Runs the steps from `open` on, up to and including `last`.
  void go_through(const std::string& last) const {
    for (const std::string name : {"open", "launch", "watch", "stop", "close"}) {
      const Reply reply = name == "watch" ? step(name, {"--follow"}) : step(name);
      if (reply.status != 0) throw std::runtime_error(name + ": " + reply.out + reply.err);
      if (name == last) return;
    }
  }

  int rpcs_of(const std::string& user) const {
    const std::string sdiag = folder() + "/sdiag/boundary_";
    return as("root", {"rpc", "--json", "--user", user, sdiag + "before.txt", sdiag + "after.txt"})
        .json()
        .at("count");
  }

  void edit(const std::string& name, const std::string& from, const std::string& to) const {
    std::string text = dir.read(name);
    dir.write(name, text.replace(text.find(from), from.size(), to));
  }

  /// Every file below a folder, with its bytes. Hidden ones, such as locks, are left out.
  std::map<std::string, std::string> files_in(const std::string& name) const {
    std::map<std::string, std::string> files;
    if (!exists(name)) return files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(dir / name)) {
      if (!entry.is_regular_file() || entry.path().filename().string().starts_with('.')) continue;
      files[entry.path().lexically_relative(dir / name)] = base::read_if_present(entry.path());
    }
    return files;
  }
};

}  // namespace assay::test
