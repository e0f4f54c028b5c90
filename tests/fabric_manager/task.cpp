// Does with a task's variables what libfabric does: makes a multicast tree, and frees it. Prints
// "offload JOB STEP", or "no offload" where there is no token; fails if a token does not work.

#include <httplib.h>

#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace {

std::string required(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') throw std::runtime_error(name + " is not set");
  return value;
}

nlohmann::json body_of(const httplib::Result& result) {
  if (!result) throw std::runtime_error("no reply: " + httplib::to_string(result.error()));
  if (result->status / 100 != 2) throw std::runtime_error("refused: " + result->body);
  return nlohmann::json::parse(result->body);
}

void use_token() {
  const std::string url = required("FI_CXI_COLL_FABRIC_MGR_URL");
  constexpr std::string_view loopback = "https://127.0.0.1:";
  const std::size_t path_at = url.find_first_not_of("0123456789", loopback.size());
  if (!url.starts_with(loopback) || path_at == std::string::npos || url[path_at] != '/') {
    throw std::runtime_error(url + " is not a stand-in's");
  }
  required("FI_CXI_HWCOLL_ADDRS_PER_JOB");
  required("FI_CXI_HWCOLL_MIN_NODES");
  const std::string job = required("FI_CXI_COLL_JOB_ID");
  const std::string step = required("FI_CXI_COLL_JOB_STEP_ID");

  httplib::Client client(url.substr(0, path_at));
  client.set_ca_cert_path(required("FI_CXI_COLL_FABRIC_MGR_CACERT"));
  client.set_bearer_token_auth(required("FI_CXI_COLL_MCAST_TOKEN"));
  client.set_read_timeout(60);
  const nlohmann::json wanted{
      {"macs", {1, 2}}, {"vni", 1}, {"timeout", 0}, {"jobID", job}, {"jobStepID", step}};
  const std::string path = url.substr(path_at);
  const int tree = body_of(client.Post(path, wanted.dump(), "application/json")).at("mcastID");
  body_of(client.Delete(path + "/" + std::to_string(tree)));
  std::cout << "offload " + job + " " + step + "\n";
}

}  // namespace

int main() try {
  if (std::getenv("FI_CXI_COLL_MCAST_TOKEN") == nullptr) {
    std::cout << "no offload\n";
  } else {
    use_token();
  }
} catch (const std::exception& error) {
  std::cerr << "fabric-task: " << error.what() << "\n";
  return 1;
}
