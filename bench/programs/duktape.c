// An interpreter: Duktape runs calls, objects, closures, strings, regular expressions, sorting and JSON.
// The size is the number of rounds.
#include "common.h"

#include <duktape.h>

static const char kScript[] =
    "(function (rounds) {\n"
    "  var seed = 1, sum = 0;\n"
    "  function random(n) { seed = seed * 16807 % 2147483647; return seed % n; }\n"
    "  function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
    "  function Tree(depth) {\n"
    "    this.weight = random(100);\n"
    "    if (depth) { this.left = new Tree(depth - 1); this.right = new Tree(depth - 1); }\n"
    "  }\n"
    "  Tree.prototype.total = function () {\n"
    "    return this.weight + (this.left ? this.left.total() + this.right.total() : 0);\n"
    "  };\n"
    "  function primes(limit) {\n"
    "    var composite = new Uint8Array(limit), count = 0;\n"
    "    for (var i = 2; i < limit; i++)\n"
    "      if (!composite[i]) { count++; for (var j = i * i; j < limit; j += i) composite[j] = 1; }\n"
    "    return count;\n"
    "  }\n"
    "  function words(count) {\n"
    "    var list = [], seen = {};\n"
    "    while (list.length < count) list.push(random(3000).toString(36));\n"
    "    list.forEach(function (word) { seen[word] = (seen[word] || 0) + 1; });\n"
    "    var text = list.sort().join(' ').replace(/([a-f])(\\d)/g, '$2-$1');\n"
    "    return text.length + Object.keys(JSON.parse(JSON.stringify(seen))).length;\n"
    "  }\n"
    "  function orbit(steps) {\n"
    "    var x = 1, y = 0, vx = 0, vy = 1 + random(20) / 100;\n"
    "    while (steps--) {\n"
    "      var r = Math.sqrt(x * x + y * y), pull = 0.01 / (r * r * r);\n"
    "      vx -= x * pull; vy -= y * pull; x += vx * 0.01; y += vy * 0.01;\n"
    "    }\n"
    "    return Math.floor(1000 * Math.abs(x));\n"
    "  }\n"
    "  while (rounds--) {\n"
    "    var parts = [fib(15), new Tree(8).total(), primes(2000 + random(2000)), words(300), orbit(1000)];\n"
    "    try { null.field; } catch (error) { parts.push(error.name.length); }\n"
    "    sum = parts.reduce(function (all, part) { return (all * 31 + part) % 1000000007; }, sum);\n"
    "  }\n"
    "  return sum;\n"
    "})";

int main(int argc, char **argv) {
  duk_context *context = duk_create_heap_default();
  duk_eval_string(context, kScript);
  duk_push_number(context, (double)sizeArgument(argc, argv, 180));
  duk_call(context, 1);
  const uint64_t checksum = duk_get_uint(context, -1);
  duk_destroy_heap(context);
  return printChecksum(checksum);
}
