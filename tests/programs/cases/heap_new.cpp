// Checks that every form of new and delete is noted with the line that used it.
//
// also: static
#include "../expect.h"
#include <new>

struct Plain {
  char bytes[72];
};
struct alignas(128) Aligned {
  char bytes[256];
};
Plain *volatile plain;
Aligned *volatile aligned;

int main() {
  plain = new Plain, EXPECT_HEAP(Allocate, plain, 72, __LINE__);
  delete plain, EXPECT_HEAP(Release, plain, 0, __LINE__);
  plain = new Plain[3], EXPECT_HEAP(Allocate, plain, 216, __LINE__);
  delete[] plain, EXPECT_HEAP(Release, plain, 0, __LINE__);
  plain = new (std::nothrow) Plain, EXPECT_HEAP(Allocate, plain, 72, __LINE__);
  aligned = new Aligned, EXPECT_HEAP(Allocate, aligned, 256, __LINE__);
  delete aligned, EXPECT_HEAP(Release, aligned, 0, __LINE__);
}
