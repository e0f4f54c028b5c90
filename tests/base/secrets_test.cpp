#include "base/secrets.hpp"

#include <gtest/gtest.h>

namespace assay::base {
namespace {

TEST(Secrets, AreToldFromSettingsByNameAndValue) {
  for (const char* name :
       {"DB_PASS", "GITHUB_PAT", "MYSQL_PWD", "STRIPE_KEY", "PROXY_AUTH", "SESSION_COOKIE",
        "PGPASSWORD", "API_TOKEN_2", "dbPassword", "SSHPASS", "AWS_SECRET_ACCESS_KEY"}) {
    EXPECT_TRUE(is_secret(name, "made-up1")) << name;
  }
  for (const char* name : {"PWD", "OLDPWD", "PATH", "PASSES", "NUM_PASS", "MAX_TOKENS", "SORT_KEY",
                           "TOKENIZERS_PARALLELISM", "SSH_AUTH_SOCK", "TOKEN_FILE", "BYPASS",
                           "XAUTHORITY", "KEY_SIZE", "UCX_IB_PKEY"}) {
    EXPECT_FALSE(is_secret(name, "made-up1")) << name;
  }
  for (const char* value :
       {"", "1", "256", "0.5", "true", "rows", "12345", "None", "/etc/key.pem", "~/key"}) {
    EXPECT_FALSE(is_secret("APP_KEY", value)) << value;
  }
  EXPECT_TRUE(is_secret("APP_KEY", "/9j4Made/Up"));
}

TEST(Secrets, InALineAreMaskedWhereTheyStand) {
  const std::vector<std::pair<std::string, std::string>> lines{
      {"API_TOKEN=MADE1 ./app", "API_TOKEN=[masked] ./app"},
      {"export DB_PASS='q z'; ./app q", "export DB_PASS='[masked]'; ./app q"},
      {R"(DB_PASS=ma\ de\'2 ./app)", "DB_PASS=[masked] ./app"},
      {"./app --password  zq -n 2", "./app --password  [masked] -n 2"},
      {"./app --token=MADE3", "./app --token=[masked]"},
      {"curl -H 'Authorization: Bearer MADE4' h", "curl -H 'Authorization: Bearer [masked]' h"},
      {"curl -H 'X-Api-Key: MADE5' h", "curl -H 'X-Api-Key: [masked]' h"},
      {"curl -u me:MADE6 'h?a=1&token=MADE7&b'", "curl -u me:[masked] 'h?a=1&token=[masked]&b'"},
      {R"(./app '{"password": "MADE8"}')", R"(./app '{"password": "[masked]"}')"},
      {R"(sh -c "./app --secret 'MADE 9'")", R"(sh -c "./app --secret '[masked]'")"},
      {"psql pg://me:p@ss@db:5/x", "psql pg://me:[masked]@db:5/x"},
      {"sh -c 'API_TOKEN=MADE12 ./app -n 2'", "sh -c 'API_TOKEN=[masked] ./app -n 2'"},
      {"./app --with '--token=MADE13 -n 2'", "./app --with '--token=[masked] -n 2'"},
      {"./app 'Server=x;Pwd=MADE14;Uid=me'", "./app 'Server=x;Pwd=[masked];Uid=me'"},
      {"./app 'me:MADE15@tcp(h:3306)/db'", "./app 'me:[masked]@tcp(h:3306)/db'"},
      {"./app 'https://h/b?sv=1&sig=MADE16'", "./app 'https://h/b?sv=1&sig=[masked]'"},
      {"mysql -pzr db", "mysql -p[masked] db"},
      {"./app hf_MadeUpMadeUpMadeUp1", "./app [masked]"}};
  for (const auto& [line, expected] : lines) {
    learn_secrets(line);
    EXPECT_EQ(masked(line), expected);
    EXPECT_EQ(masked(expected), expected);
  }
}

TEST(Secrets, OrdinaryLinesStayAsTheyAre) {
  for (const char* line :
       {"API_TOKEN=$MINE ./app --token \"$T\"", "export DB_PASS=$(cat file)", "sort --key=2,2 in",
        "./app --max-tokens 4096 --pass 2 --no-password input", "curl http://me:$P@h:80/a@b",
        "python hf_bert_large_benchmark.py", "mpirun -p x -u a:b", "opt --pass inline",
        "echo 'per token: fast'"}) {
    learn_secrets(line);
    EXPECT_EQ(masked(line), line);
  }
}

TEST(Secrets, OfAnEnvironmentAreMaskedInOutputWithoutGarblingIt) {
  learn_secrets(Command{.variables = {{"A_TOKEN", "MADE10"},
                                      {"B_PASS", "4711"},
                                      {"C_PASS", "20304050"},
                                      {"D_SECRET", "true"},
                                      {"E_PASS", "time"},
                                      {"TOKEN_FILE", "/run/made-up"}},
                        .inherited = {{"proxy", "http://me:MADE11@h"},
                                      {"SIGNING_KEY", "firstLineOfKey1\nsecondLineOfKey2"}}});
  EXPECT_EQ(masked("xMADE10y MADE11 B_PASS=4711 20304050. secondLineOfKey2"),
            "x[masked]y [masked] B_PASS=[masked] [masked]. [masked]");
  const std::string ordinary = "time 4711 0.20304050 20304050.5 120304050 true /run/made-up";
  EXPECT_EQ(masked(ordinary), ordinary);
}

}  // namespace
}  // namespace assay::base
