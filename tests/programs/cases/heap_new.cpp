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
  EXPECT_HEAP(Allocate, plain = new Plain, 72, __LINE__);
  delete plain, EXPECT_HEAP(Release, plain, 0, __LINE__);
  EXPECT_HEAP(Allocate, plain = new Plain[3], 216, __LINE__);
  delete[] plain, EXPECT_HEAP(Release, plain, 0, __LINE__);
  EXPECT_HEAP(Allocate, plain = new (std::nothrow) Plain, 72, __LINE__);
  EXPECT_HEAP(Allocate, aligned = new Aligned, 256, __LINE__);
  delete aligned, EXPECT_HEAP(Release, aligned, 0, __LINE__);
}
