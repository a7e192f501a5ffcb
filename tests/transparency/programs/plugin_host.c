// Opens ./plugin.so with lazy binding, and calls it.
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
  void *plugin = dlopen("./plugin.so", RTLD_LAZY);
  if (!plugin)
    return puts(dlerror());
  printf("%d\n", ((int (*)(int))dlsym(plugin, "entry"))(0));
}
