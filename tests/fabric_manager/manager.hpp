#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include <nlohmann/json.hpp>

namespace assay::stand_in {

struct Request {
  std::string call;
  std::string name;  ///< the job or tree that the path names
  std::string authorization;
  bool has_certificate = false;
  std::string body;
  std::map<std::string, std::string> form;
};

struct Answer {
  int status = 200;
  std::string body = "{}";
  std::string type = "application/json";
};

Answer refusal(int status, const std::string& detail);

/// The fabric manager's rules, without HTTP or faults. A job takes its `mcastLimit` from the pool
/// when it is created. The folder gets `credentials/`, `secrets` and `state.json`.
class Manager {
 public:
  Manager(std::filesystem::path folder, std::string authentication, int pool);

  Answer answer(const Request& request);
  void expire_logins() { logins_.clear(); }
  void count(const std::string& call) { ++requests_[call]; }
  void save() const;

 private:
  struct Job {
    std::string token;
    int limit = 0;
    std::set<int> trees;
  };

  std::string keep_secret(std::string secret) const;
  int reserved() const;
  bool admits(const Request& request) const;
  Answer login(const Request& request);
  Answer create(const nlohmann::json& body);
  Answer job_call(const Request& request);
  Answer tree_call(const Request& request);

  std::filesystem::path folder_;
  std::string authentication_;
  int pool_;
  std::string basic_;
  std::string client_secret_;
  std::set<std::string> logins_;
  std::map<std::string, Job> jobs_;
  std::map<std::string, int> requests_;
  int peak_ = 0;
  int created_ = 0;
  int repeated_ = 0;
  int refused_ = 0;
  int trees_made_ = 0;
};

}  // namespace assay::stand_in
