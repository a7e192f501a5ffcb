#include <cstdio>
#include <iomanip>
#include <iostream>
#include <string>
#include <sys/uio.h>
#include <unistd.h>

__attribute__((noinline)) void report(std::ostream &out, const std::string &name, int number) {
  out << name << '=' << number << std::endl; // reports
}

int main(int argc, char **) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  std::printf("total=%d\n", argc * 41); // prints the total
  std::printf("%5.2f|%-4s|%03x|%c|%ld|%%|%.*s|%hhu\n", argc / 3.0, "ab", argc + 9, 'x', -5L * argc, 2, "abcdef",
              257 * argc);
  std::puts("plain");
  std::fputs("in ", stdout);
  std::putchar('2');
  std::fwrite(" pieces\n", 1, 8, stdout);
  std::fprintf(stderr, "warning %s\n", argc > 3 ? "many" : "few");
  char buffer[] = "raw?\n";
  buffer[3] = static_cast<char>('0' + argc);
  const iovec vectors[] = {{buffer, 2}, {buffer + 3, 2}};
  if (write(1, buffer, 5) < 0 || writev(1, vectors, 2) < 0)
    return 1;
  report(std::cout, "answer", 42 * argc);
  report(std::cerr, "loss", -argc);
  std::cout << 2.5 * argc << ' ' << (argc > 0) << ' ' << std::hex << 255U * argc << std::dec << ' ' << std::fixed
            << std::setprecision(2) << 1.0 * argc << '\n';
  std::FILE *other = std::fopen("/dev/null", "w");
  std::fprintf(other, "not shown %d\n", argc);
}
