// Before C++20, the library's own binary has the members of std::string that make these changes.
#include <string>

struct User {
  std::string name;
};
User user;

int main(int, char **argv) {
  const std::string given = argv[1];
  user.name = given;                    // ASSIGN
  user.name += " and a good deal more"; // APPEND
  return 0;
}
