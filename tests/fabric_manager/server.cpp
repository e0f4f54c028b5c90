#include "fabric_manager/server.hpp"

#include <fcntl.h>
#include <httplib.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <chrono>
#include <iostream>
#include <mutex>
#include <thread>

#include <fmt/format.h>

#include "base/file.hpp"
#include "base/text.hpp"
#include "fabric_manager/certificates.hpp"
#include "fabric_manager/faults.hpp"
#include "fabric_manager/manager.hpp"

namespace assay::stand_in {
namespace {

/// httplib cannot leave a request unanswered, so its socket is found by the peer's port.
void cut_connection(int peer_port) {
  for (int fd = 0; fd < 4096; ++fd) {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    if (getpeername(fd, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
        peer.sin_family == AF_INET && ntohs(peer.sin_port) == peer_port) {
      shutdown(fd, SHUT_RDWR);
    }
  }
}

/// Puts faults between HTTP and the manager, and keeps the log of requests.
class Front {
 public:
  explicit Front(const Setup& setup)
      : folder_(setup.folder),
        manager_(setup.folder, setup.authentication, setup.pool),
        log_(setup.folder / "requests.log", O_WRONLY | O_CREAT | O_APPEND) {}

  httplib::Server::Handler handler(const std::string& call) {
    return [this, call](const httplib::Request& from, httplib::Response& to) {
      handle({call,
              from.matches.size() > 1 ? from.matches[1].str() : "",
              from.get_header_value("Authorization"),
              SSL_get0_peer_certificate(from.ssl) != nullptr,
              from.body,
              {from.params.begin(), from.params.end()}},
             from.remote_port, to);
    };
  }

 private:
  void handle(const Request& request, int peer_port, httplib::Response& response) {
    std::unique_lock lock(mutex_);
    take_new_faults();
    const Fault fault = next_fault(faults_, request.call).value_or(Fault{});
    manager_.count(request.call);
    const Answer answer = answer_under(fault.kind, request);
    log_.write(fmt::format("{} {} {} {}\n", request.call, request.name.empty() ? "-" : request.name,
                           answer.status, fault.kind.empty() ? "-" : fault.kind));
    manager_.save();
    lock.unlock();

    if (fault.kind == "stall" || fault.kind == "late") {
      std::this_thread::sleep_for(std::chrono::duration<double>(fault.seconds));
    }
    if (fault.kind == "lost") cut_connection(peer_port);
    if (fault.kind == "redirect") response.set_header("Location", "/elsewhere");
    response.status = answer.status;
    response.set_content(answer.body, answer.type);
  }

  Answer answer_under(const std::string& fault, const Request& request) {
    if (const auto status = base::to_number<int>(fault)) return refusal(*status, "injected");
    if (fault == "stall") return refusal(504, "stalled");
    if (fault == "redirect") return refusal(307, "moved");
    if (fault == "html") return {502, "<html><h1>502 Bad Gateway</h1></html>", "text/html"};
    if (fault == "expire") manager_.expire_logins();
    Answer answer = manager_.answer(request);
    if (fault == "malformed") answer.body.pop_back();
    if (fault == "empty") answer.body = "{}";
    return answer;
  }

  /// A mistyped fault ends the program: a rehearsal must not pass for want of its faults.
  void take_new_faults() try {
    std::error_code absent;
    std::filesystem::rename(folder_ / "faults", folder_ / "faults.taken", absent);
    if (!absent) faults_ = parse_faults(base::read_file(folder_ / "faults.taken", 1 << 16));
  } catch (const std::exception& error) {
    std::cerr << "error: " << (folder_ / "faults").string() << ": " << error.what() << '\n'
              << std::flush;
    std::_Exit(2);
  }

  std::filesystem::path folder_;
  Manager manager_;
  base::File log_;
  std::vector<Fault> faults_;
  std::mutex mutex_;
};

void add_routes(httplib::Server& server, Front& front) {
  const std::string jobs = "/fabric/collectives/jobs";
  const std::string trees = "/fabric/collectives/multicasts";
  server.Post("/login", front.handler("login"));
  server.Get(jobs + "/?", front.handler("list"));
  server.Post(jobs + "/?", front.handler("create"));
  server.Get(jobs + "/([^/]+)", front.handler("get"));
  server.Patch(jobs + "/([^/]+)", front.handler("end-step"));
  server.Delete(jobs + "/([^/]+)", front.handler("release"));
  server.Post(trees, front.handler("tree"));
  server.Delete(trees + "/([^/]+)", front.handler("free-tree"));
  server.Get("/elsewhere", front.handler("redirected"));
  server.Post("/elsewhere", front.handler("redirected"));
}

std::string site_profile(const Setup& setup, const std::string& url) {
  std::string text = "schema = \"assay.site/1\"\n";
  const auto add = [&](const char* key, const std::string& value) {
    text += fmt::format("fabric-{} = {}\n", key, nlohmann::json(value).dump());
  };
  add("url", url);
  add("cluster", "rehearsal");
  add("authentication", setup.authentication);
  add("ca", setup.folder / "ca.pem");
  if (setup.authentication == "certificate") {
    add("certificate", setup.folder / "client.pem");
    add("key", setup.folder / "client.key");
  } else {
    add("credentials", setup.folder / "credentials");
  }
  return text;
}

}  // namespace

void serve(const Setup& setup) {
  std::filesystem::create_directories(setup.folder / "credentials");
  std::filesystem::permissions(setup.folder / "credentials", std::filesystem::perms::owner_all);
  make_certificates(setup.folder);
  // A client's certificate is checked but not demanded, since libfabric has none.
  httplib::SSLServer server([&](SSL_CTX& context) {
    SSL_CTX_set_verify(&context, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_num_tickets(&context, 0);
    return SSL_CTX_use_certificate_chain_file(&context, (setup.folder / "server.pem").c_str()) &&
           SSL_CTX_use_PrivateKey_file(&context, (setup.folder / "server.key").c_str(),
                                       SSL_FILETYPE_PEM) &&
           SSL_CTX_load_verify_locations(&context, (setup.folder / "ca.pem").c_str(), nullptr);
  });
  Front front(setup);
  add_routes(server, front);
  server.new_task_queue = [] { return new httplib::ThreadPool(64); };
  server.set_payload_max_length(1 << 20);
  server.set_keep_alive_max_count(1);
  server.set_tcp_nodelay(true);
  int listener = -1;
  server.set_socket_options([&](int socket) { listener = socket; });
  const int port = server.is_valid() ? server.bind_to_any_port("127.0.0.1") : -1;
  if (port < 0) throw std::runtime_error("cannot listen on 127.0.0.1");
  listen(listener, SOMAXCONN);  // httplib's own backlog is 5

  const std::string url = fmt::format("https://127.0.0.1:{}", port);
  write_private(setup.folder / "credentials/endpoint", url + "/login\n");
  std::cout << url << '\n' << std::flush;
  base::replace_file(setup.folder / "site.toml", site_profile(setup, url));
  server.listen_after_bind();
}

}  // namespace assay::stand_in
