#include "collectives/client/censor.hpp"
#include "collectives/fabric/manager.hpp"
#include "support/fabric_access.hpp"
#include "support/thrown.hpp"

namespace assay::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

struct Client {
  explicit Client(const std::string& authentication = "key")
      : manager({.authentication = authentication}), access(access_to(manager)) {}

  std::string failure(int addresses = 4) const {
    const std::string text = thrown([&] { fabric::reserve(access, "7", addresses); });
    EXPECT_FALSE(manager.has_secret_in(text));
    return text;
  }
  void write(const std::string& name, const std::string& bytes) const {
    std::ofstream(access.credentials / name, std::ios::binary) << bytes;
  }
  std::string password() const {
    return std::string(base::trim(base::read_file(access.credentials / "passwd")));
  }

  FabricManager manager;
  fabric::Access access;
};

class EachAuthentication : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Client, EachAuthentication, testing::Values("key", "oauth", "certificate"),
                         [](const auto& kind) { return kind.param; });

TEST_P(EachAuthentication, AJobReservesOnceForAllItsStepsAndGivesAllBack) {
  const Client client(GetParam());
  const fabric::Reservation first = fabric::reserve(client.access, "7", 4);
  EXPECT_FALSE(first.reused);
  EXPECT_EQ(client.manager.state()["jobs"], Json({{"rehearsal-7", 4}}));
  const base::Variables task = fabric::task_variables(client.access, {true, 2, 4}, first, "0");
  EXPECT_THAT(reply_of({{fabric_task}, {}, task}).out, HasSubstr("offload rehearsal-7 0"));
  fabric::end_step(client.access, "7", "0");
  EXPECT_THAT(client.manager.log(), HasSubstr("end-step rehearsal-7 200"));

  const fabric::Reservation second = fabric::reserve(client.access, "7", 4);
  EXPECT_TRUE(second.reused);
  EXPECT_EQ(second.token, first.token);
  EXPECT_EQ(client.manager.requests("create"), 1);
  EXPECT_THAT(fabric::reserved_jobs(client.access), ElementsAre("7"));

  fabric::release(client.access, "7");
  EXPECT_TRUE(client.manager.is_whole());
  EXPECT_NO_THROW(fabric::release(client.access, "7"));
  EXPECT_NO_THROW(fabric::end_step(client.access, "7", "1"));
}

TEST_P(EachAuthentication, AnotherManagersCredentialsReserveNothing) {
  Client client(GetParam());
  const Client other(GetParam());
  if (GetParam() == "certificate") {
    client.access.certificate = other.access.certificate;
    client.access.key = other.access.key;
    client.access.total_timeout = base::Seconds(1);
  } else {
    for (const char* name : {"passwd", "client-secret"}) {
      client.write(name, base::read_file(other.access.credentials / name));
    }
  }
  const std::string failure = client.failure();
  EXPECT_THAT(failure, StartsWith("1: "));
  EXPECT_FALSE(other.manager.has_secret_in(failure));
  EXPECT_EQ(client.manager.count("created"), 0);
  EXPECT_LE(client.manager.requests("get") + client.manager.requests("login"), 1);
}

TEST_P(EachAuthentication, ASecretThatOthersCanReadIsRefusedBeforeAnyRequest) {
  const Client client(GetParam());
  const auto file = GetParam() == "certificate" ? client.access.key
                    : GetParam() == "key"       ? client.access.credentials / "passwd"
                                                : client.access.credentials / "client-secret";
  for (const int mode : {0640, 0604}) {
    std::filesystem::permissions(file, std::filesystem::perms(mode));
    EXPECT_THAT(client.failure(),
                AllOf(StartsWith("2: "), HasSubstr("chmod 600 " + file.string())));
  }
  EXPECT_EQ(client.manager.log(), "");
}

class EachFault : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Client, EachFault, testing::Values("html", "lost", "expire"),
                         [](const auto& kind) { return kind.param; });
INSTANTIATE_TEST_SUITE_P(SlowClient, EachFault,
                         testing::Values("409", "429", "500", "503", "malformed", "stall", "late"),
                         [](const auto& kind) { return kind.param; });

TEST_P(EachFault, OnceInEveryCallItCostsARetryAndNothingIsReservedTwice) {
  Client client("oauth");
  if (GetParam() == "stall" || GetParam() == "late") client.access.timeout = base::Seconds(2);
  Words faults;
  for (const std::string call : {"create", "list", "release"}) {
    faults.push_back(call + " " + GetParam() + " times=1 seconds=8");
  }
  client.manager.set_faults(faults);
  const fabric::Reservation reservation = fabric::reserve(client.access, "7", 4);
  EXPECT_TRUE(client.manager.has_secret_in(reservation.token));
  EXPECT_FALSE(reservation.reused);
  EXPECT_EQ(client.manager.count("created"), 1);
  EXPECT_EQ(client.manager.count("repeated"), 0);
  EXPECT_THAT(fabric::reserved_jobs(client.access), ElementsAre("7"));
  fabric::release(client.access, "7");
  EXPECT_TRUE(client.manager.is_whole());
  EXPECT_EQ(occurrences(client.manager.log(), " " + GetParam() + "\n"), 3);
}

TEST(Client, ALoginOrALookThatFailsIsRepeated) {
  const Client client("oauth");
  client.manager.set_faults({"login empty times=1", "get html times=1", "create empty times=1"});
  EXPECT_EQ(client.failure(), "");
  EXPECT_EQ(client.manager.requests("create"), 1);
}

TEST(Client, ADenialBringsOneNewLoginAndNoMore) {
  const Client client("oauth");
  client.manager.set_faults({"get 403"});
  EXPECT_THAT(client.failure(), HasSubstr("credentials were refused"));
  EXPECT_EQ(client.manager.requests("login"), 2);
  EXPECT_EQ(client.manager.requests("get"), 2);
}

TEST(Client, AWrong404NeitherReservesTwiceNorLeaks) {
  const Client client;
  const std::string token = fabric::reserve(client.access, "7", 4).token;
  client.manager.set_faults({"get 404 times=1", "release 404 times=1", "list 404"});
  const fabric::Reservation again = fabric::reserve(client.access, "7", 4);
  EXPECT_EQ(again.token, token);
  EXPECT_TRUE(again.reused);
  fabric::release(client.access, "7");
  EXPECT_TRUE(client.manager.is_whole());
  EXPECT_THAT(thrown([&] { fabric::reserved_jobs(client.access); }), HasSubstr("HTTP 404"));
}

TEST(Client, AFullPoolSaysToTryLaterAtOnce) {
  const Client client;
  EXPECT_THAT(client.failure(65), AllOf(StartsWith("75: "), HasSubstr("addresses is used up")));
  EXPECT_EQ(client.manager.requests("create"), 1);
}

TEST(SlowClient, RetriesAreBoundedInNumberAndInTime) {
  Client client;
  client.manager.set_faults({"any 503"});
  EXPECT_THAT(client.failure(), HasSubstr("gave up after 6 tries"));
  EXPECT_EQ(client.manager.requests("get"), 6);
  client.manager.set_faults({"any stall seconds=60"});
  client.access.total_timeout = base::Seconds(0.3);
  EXPECT_THAT(client.failure(), HasSubstr("Timeout was reached (gave up after 1 try"));
}

TEST(Client, NoRedirectIsFollowed) {
  const Client client("oauth");
  for (const char* fault : {"login redirect", "create redirect"}) {
    client.manager.set_faults({fault});
    EXPECT_THAT(client.failure(), HasSubstr("no redirect is followed"));
  }
  EXPECT_EQ(client.manager.requests("redirected"), 0);
}

TEST(Client, AServerThatCannotBeVerifiedIsSentNothingUnlessTheSiteSaysSo) {
  Client client;
  const Client other;
  client.access.total_timeout = base::Seconds(1);
  for (const auto& authority : {other.access.ca, std::filesystem::path()}) {
    client.access.ca = authority;
    EXPECT_THAT(client.failure(), HasSubstr("fabric-ca"));
  }
  EXPECT_EQ(client.manager.log(), "");
  client.access = access_to(client.manager);
  client.access.ca = other.access.ca;
  client.access.verify = false;
  EXPECT_EQ(client.failure(), "");
}

TEST(Client, OnlyThisClustersJobsAreListed) {
  Client client;
  for (const char* cluster : {"ab", "a-b", "b-a", "a"}) {
    client.access.cluster = cluster;
    fabric::reserve(client.access, std::to_string(client.manager.count("created")), 1);
  }
  EXPECT_THAT(fabric::reserved_jobs(client.access), ElementsAre("3"));
  for (const char* job : {"b-1", "", "1/../2", "1\"", "1?x"}) {
    EXPECT_THAT(thrown([&] { fabric::release(client.access, job); }), StartsWith("2: "));
  }
}

TEST(Client, ACredentialIsOneLineHoweverItsEditorEndsIt) {
  const Client client;
  const std::string password = client.password();
  for (const std::string& bytes : {password, password + "\r\n\r\n", "\xEF\xBB\xBF" + password}) {
    client.write("passwd", bytes);
    EXPECT_EQ(client.failure(), "");
  }
  for (const std::string& bytes :
       {std::string("\n"), password + "\nmore", std::string(5000, 'x')}) {
    client.write("passwd", bytes);
    EXPECT_THAT(client.failure(), AllOf(StartsWith("2: "), HasSubstr("passwd")));
  }
}

TEST(Client, ALoginAddressMustBeHttpsAndSafeFromOthers) {
  const Client client("oauth");
  client.write("endpoint", "http" + client.manager.url().substr(5) + "/login");
  EXPECT_THAT(client.failure(), HasSubstr("plain https"));
  std::filesystem::permissions(client.access.credentials / "endpoint",
                               std::filesystem::perms(0664));
  EXPECT_THAT(client.failure(), HasSubstr("chmod go-w"));
}

// The stand-in explains each injected status with the word "injected".
TEST(Client, APasswordThatTheServerSaysIsLeftOutOfTheError) {
  const Client client;
  client.manager.set_faults({"any 400"});
  EXPECT_THAT(client.failure(), HasSubstr("HTTP 400 (injected)"));
  client.write("passwd", "injected");
  EXPECT_THAT(client.failure(), AllOf(HasSubstr("HTTP 400"), Not(HasSubstr("injected"))));
}

TEST(Censor, OnlyOrdinaryWordsThatAreNoPartOfASecretStay) {
  const auto shown = [](const std::string& text) {
    return client::censored(text, {"", "correct horse", "s3cr3t/+"});
  };
  EXPECT_EQ(shown("02: The pool is used up."), "02: The pool is used up.");
  EXPECT_EQ(shown("got 'Correct horse' from you"), "got ... from you");
  EXPECT_EQ(shown("starts with corr, sadly"), "starts with ... sadly");
  EXPECT_EQ(shown("bad Basic Y3hpOnMzY3IzdC8r or s3cr3t%2F%2B"), "bad Basic ... or ...");
  EXPECT_EQ(shown("job has token 9f86d081884c7d65 \x1b[2J"), "job has token ...");
  EXPECT_THAT(shown(""), IsEmpty());
}

}  // namespace
}  // namespace assay::test
