// A sparse graph: breadth-first search and Dijkstra's shortest paths. The size is the number of vertices.
#include "common.h"

#include <queue>
#include <span>
#include <vector>

namespace {

constexpr uint32_t kUnreached = UINT32_MAX;

struct Edge {
  uint32_t to;
  uint32_t length;
};

struct Graph {
  std::vector<size_t> firstEdge = {0};
  std::vector<Edge> edges;

  size_t size() const { return firstEdge.size() - 1; }
  std::span<const Edge> from(uint32_t vertex) const {
    return {edges.data() + firstEdge[vertex], edges.data() + firstEdge[vertex + 1]};
  }
};

// Most edges are local and some go anywhere, as in a road or social network.
Graph makeGraph(uint32_t vertices, uint64_t &random) {
  Graph graph;
  for (uint32_t vertex = 0; vertex < vertices; ++vertex) {
    for (uint32_t left = 2 + nextRandom(&random) % 9; left > 0; --left) {
      const uint32_t reach = left % 4 == 0 ? vertices : 200;
      graph.edges.push_back({(vertex + nextRandom(&random) % reach) % vertices, 1 + nextRandom(&random) % 100});
    }
    graph.firstEdge.push_back(graph.edges.size());
  }
  return graph;
}

std::vector<uint32_t> countHops(const Graph &graph, uint32_t source) {
  std::vector<uint32_t> hops(graph.size(), kUnreached);
  std::queue<uint32_t> frontier;
  hops[source] = 0;
  for (frontier.push(source); !frontier.empty(); frontier.pop())
    for (const Edge &edge : graph.from(frontier.front()))
      if (hops[edge.to] == kUnreached) {
        hops[edge.to] = hops[frontier.front()] + 1;
        frontier.push(edge.to);
      }
  return hops;
}

std::vector<uint32_t> measureDistances(const Graph &graph, uint32_t source) {
  using Visit = std::pair<uint32_t, uint32_t>;
  std::vector<uint32_t> distances(graph.size(), kUnreached);
  std::priority_queue<Visit, std::vector<Visit>, std::greater<>> nearest;
  distances[source] = 0;
  nearest.emplace(0, source);
  while (!nearest.empty()) {
    const auto [distance, vertex] = nearest.top();
    nearest.pop();
    if (distance > distances[vertex])
      continue;
    for (const Edge &edge : graph.from(vertex))
      if (distance + edge.length < distances[edge.to]) {
        distances[edge.to] = distance + edge.length;
        nearest.emplace(distances[edge.to], edge.to);
      }
  }
  return distances;
}

} // namespace

int main(int argc, char **argv) {
  uint64_t random = 1;
  const Graph graph = makeGraph(sizeArgument(argc, argv, 230000), random);
  uint64_t checksum = 0;
  for (int round = 0; round < 3; ++round)
    for (const auto search : {countHops, measureDistances})
      for (const uint32_t result : search(graph, nextRandom(&random) % graph.size()))
        checksum = mix(checksum, result);
  return printChecksum(checksum);
}
