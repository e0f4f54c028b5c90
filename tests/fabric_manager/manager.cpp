#include "fabric_manager/manager.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/file.hpp"
#include "base/text.hpp"
#include "fabric_manager/certificates.hpp"

namespace assay::stand_in {

using Json = nlohmann::json;

Answer refusal(int status, const std::string& detail) {
  return {status, Json{{"detail", detail}}.dump()};
}

Manager::Manager(std::filesystem::path folder, std::string authentication, int pool)
    : folder_(std::move(folder)), authentication_(std::move(authentication)), pool_(pool) {
  const std::string password = keep_secret(random_text());
  basic_ = "Basic " + keep_secret(base64("cxi:" + password));
  client_secret_ = keep_secret(random_text());
  write_private(folder_ / "credentials/passwd", password + "\n");
  write_private(folder_ / "credentials/client-id", "stand-in\n");
  write_private(folder_ / "credentials/client-secret", client_secret_ + "\n");
  save();
}

std::string Manager::keep_secret(std::string secret) const {
  base::File(folder_ / "secrets", O_WRONLY | O_CREAT | O_APPEND, base::Exit::failed, 0600)
      .write(secret + "\n");
  return secret;
}

int Manager::reserved() const {
  int sum = 0;
  for (const auto& [id, job] : jobs_) sum += job.limit;
  return sum;
}

void Manager::save() const {
  Json jobs = Json::object();
  for (const auto& [id, job] : jobs_) jobs[id] = job.limit;
  const Json state{{"pool", pool_},       {"free", pool_ - reserved()}, {"peak", peak_},
                   {"jobs", jobs},        {"created", created_},        {"repeated", repeated_},
                   {"refused", refused_}, {"trees", trees_made_},       {"requests", requests_}};
  base::File(folder_ / "state.new", O_WRONLY | O_CREAT | O_TRUNC).write(state.dump(1) + "\n");
  std::filesystem::rename(folder_ / "state.new", folder_ / "state.json");
}

Answer Manager::answer(const Request& request) try {
  if (request.call == "login") return login(request);
  if (request.call == "tree" || request.call == "free-tree") return tree_call(request);
  if (!admits(request)) return {401, "<html><h1>401 Unauthorized</h1></html>", "text/html"};
  if (request.call == "create") return create(Json::parse(request.body));
  return job_call(request);
} catch (const Json::exception&) {
  return refusal(400, "the body lacks a field, or is not JSON");
}

bool Manager::admits(const Request& request) const {
  if (authentication_ == "certificate") return request.has_certificate;
  if (authentication_ == "oauth") return logins_.contains(request.authorization);
  return request.authorization == basic_;
}

Answer Manager::login(const Request& request) {
  const std::map<std::string, std::string> expected{{"grant_type", "client_credentials"},
                                                    {"client_id", "stand-in"},
                                                    {"client_secret", client_secret_},
                                                    {"scope", "openid"}};
  if (request.form != expected) return {401, R"({"error":"invalid_client"})"};
  const std::string token = keep_secret(random_text());
  logins_.insert("Bearer " + token);
  return {200, Json{{"access_token", token}, {"token_type", "Bearer"}}.dump()};
}

Answer Manager::create(const Json& body) {
  const std::string id = body.at("jobID");
  const int limit = body.at("mcastLimit");
  if (id.empty() || limit < 1) return refusal(400, "jobID or mcastLimit is out of range");
  if (jobs_.contains(id)) {
    ++repeated_;
    return refusal(409, "the job exists");
  }
  if (limit > pool_ - reserved()) {
    ++refused_;
    return refusal(507, "02: the pool of multicast addresses is used up");
  }
  const Job& job = jobs_[id] = {keep_secret(random_text()), limit, {}};
  ++created_;
  peak_ = std::max(peak_, reserved());
  return {201, Json{{"jobID", id}, {"mcastLimit", limit}, {"sessionToken", job.token}}.dump()};
}

Answer Manager::job_call(const Request& request) {
  if (request.call == "list") {
    Json links = Json::array();
    for (const auto& [id, job] : jobs_) links.push_back("/fabric/collectives/jobs/" + id);
    return {200, Json{{"documentLinks", links}}.dump()};
  }
  const auto found = jobs_.find(request.name);
  if (found == jobs_.end()) return refusal(404, "no such job");
  const auto& [id, job] = *found;
  if (request.call == "get") {
    return {200,
            Json{{"jobID", id}, {"mcastLimit", job.limit}, {"sessionToken", job.token}}.dump()};
  }
  if (request.call == "release") {
    jobs_.erase(found);
  } else if (!Json::parse(request.body).at("jobSteps").is_object()) {
    return refusal(400, "jobSteps is not an object");
  }
  return {};
}

Answer Manager::tree_call(const Request& request) {
  const auto owner = std::ranges::find_if(jobs_, [&](const auto& entry) {
    return request.authorization == "Bearer " + entry.second.token;
  });
  if (owner == jobs_.end()) return refusal(401, "no job has this token");
  Job& job = owner->second;
  if (request.call == "free-tree") {
    const bool freed = job.trees.erase(base::to_number<int>(request.name).value_or(-1)) > 0;
    return freed ? Answer{} : refusal(404, "the job has no such tree");
  }
  const Json body = Json::parse(request.body);
  if (body.at("jobID") != owner->first) return refusal(403, "the token is another job's");
  if (body.at("macs").empty() || !body.contains("vni") || !body.contains("jobStepID")) {
    return refusal(400, "macs, vni or jobStepID is missing");
  }
  if (std::ssize(job.trees) >= job.limit) return refusal(507, "01: the job's quota is used up");
  int id = 0;
  const auto holds_id = [&](const auto& entry) { return entry.second.trees.contains(id); };
  while (std::ranges::any_of(jobs_, holds_id)) ++id;
  job.trees.insert(id);
  ++trees_made_;
  return {201, Json{{"mcastID", id}, {"hwRoot", body.at("macs").at(0)}}.dump()};
}

}  // namespace assay::stand_in
