/* shop PLUGIN...: takes two orders, and then loads, runs and unloads each plugin. */
#include <dlfcn.h>
#include <stddef.h>

#include "events.h"

__attribute__((noipa)) static void take_order(int id) {
  lttng_ust_tracepoint(shop, order, id);
}

__attribute__((noipa)) static int run_plugin(const char *path) {
  void *plugin = dlopen(path, RTLD_NOW);
  if (plugin == NULL) return 1;
  void (*run)(void) = (void (*)(void))dlsym(plugin, "run");
  run();
  return dlclose(plugin);
}

int main(int count, char **arguments) {
  take_order(1);
  take_order(2);
  for (int index = 1; index < count; index++) {
    if (run_plugin(arguments[index]) != 0) return 1;
  }
  return 0;
}
