// Allocation-heavy C++: builds, prints, parses and walks JSON documents. The size is the number of documents.
#include "common.h"

#include <nlohmann/json.hpp>

using nlohmann::json;

static json makeOrder(uint64_t &random) {
  json items = json::array();
  for (uint32_t left = 1 + nextRandom(&random) % 5; left > 0; --left)
    items.push_back({{"product", "product-" + std::to_string(nextRandom(&random) % 5000)},
                     {"count", 1 + nextRandom(&random) % 9},
                     {"price", nextRandom(&random) % 10000 / 100.0}});
  return {{"id", nextRandom(&random)},
          {"paid", nextRandom(&random) % 2 == 0},
          {"note", "Leave it \"by the door\",\nplease"},
          {"items", std::move(items)}};
}

int main(int argc, char **argv) {
  uint64_t random = 1;
  uint64_t checksum = 0;
  for (long left = sizeArgument(argc, argv, 145); left > 0; --left) {
    json orders = json::array();
    for (int order = 0; order < 200; ++order)
      orders.push_back(makeOrder(random));
    const std::string text = orders.dump(2);
    const json parsed = json::parse(text);
    require(parsed == orders, "round trip");
    checksum = mix(checksum, text.size());
    for (const json &order : parsed)
      for (const json &item : order["items"])
        checksum = mix(checksum, item["count"].get<uint64_t>());
  }
  return printChecksum(checksum);
}
