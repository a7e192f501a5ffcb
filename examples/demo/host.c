// Runs a script in the Duktape JavaScript engine, lends it an array, and finds the field behind that array changed.
#include <duktape.h>
#include <inttypes.h>
#include <stdio.h>

static struct {
  uint32_t primesByLastDigit[9];
  uint32_t limit;
} survey = {.limit = 200000};

static const char script[] = "var counts = new Uint32Array(shared), composite = [];"
                             "for (var n = 2; n < 200000; n++) {"
                             "  if (composite[n]) continue;"
                             "  for (var m = 2 * n; m < 200000; m += n) composite[m] = true;"
                             "  if (n > 199900) counts[n % 10]++;"
                             "}";

int main(void) {
  duk_context *engine = duk_create_heap_default();
  duk_push_external_buffer(engine);
  duk_config_buffer(engine, -1, &survey, sizeof survey);
  duk_push_buffer_object(engine, -1, 0, sizeof survey, DUK_BUFOBJ_ARRAYBUFFER);
  duk_put_global_string(engine, "shared");
  if (duk_peval_string(engine, script) != 0) {
    fprintf(stderr, "%s\n", duk_safe_to_string(engine, -1));
    return 1;
  }
  duk_destroy_heap(engine);
  printf("survey.limit was 200000 and is now %" PRIu32 "\n", survey.limit);
  return 0;
}
