// The miss-ratio curve, the working set, and whose reuses come late.

/** Smaller ones miss so often that they would flatten the rest of the curve. */
const SMALLEST_CACHE = 1024;

/** @param {ReuseTable} reuse @param {CacheShape} shape */
function curveChart({ curve }, shape) {
  const points = curve.filter(({ size }, index) => size >= SMALLEST_CACHE || index === curve.length - 1)
    .map(({ size, miss_ratio: y }) => ({ x: size, y }));
  // The curve ends where it goes flat. Carry it on to the next level, to show that this holds everything.
  const last = points[points.length - 1];
  const marks = cacheLevels(shape).map(([label, { size }]) => ({ label, x: size }));
  const next = marks.find(mark => mark.x > last.x);
  points.push({ x: 1.5 * (next || last).x, y: last.y });
  return lineChart({
    title: "Miss-ratio curve",
    caption: "Misses in a fully associative LRU cache of each size.",
    points, marks, across: "size", up: "share",
    describe: index => `${percent(points[index].y)} miss in a cache of ${byteSize(points[index].x)}`,
  });
}

/** @param {ReuseTable} reuse @param {number} duration in accesses */
function workingSetChart({ working_set: { window, points } }, duration) {
  return lineChart({
    title: "Working set over time",
    caption: `Cache lines touched in each window of ${counted(window, "access", "accesses")}.`,
    points: points.map(({ bytes }, index) => ({ x: index * window, y: bytes })),
    across: "time", up: "bytes",
    describe: index => `${windowName(index, window, duration)}: ${byteSize(points[index].bytes)} touched; ` +
      `${byteSize(points[index].footprint)} so far`,
  });
}

/** @type {SectionBuilder} */
function reuseSection(report, sources) {
  const [reuse] = report.reuse;
  const size = (/** @type {number} */ bytes) => (bytes ? byteSize(bytes) : "–");
  /** @type {Column<ReuseRow>[]} */
  const columns = [
    numberColumn("Misses", row => row.misses, brief, `In a fully associative cache of ${byteSize(reuse.cache_size)}`),
    numberColumn("Rate", row => ratio(row.misses, row.lookups), percent, "How many of its lookups miss"),
    numberColumn("First touches", row => row.first, brief, "Misses that no cache would avoid"),
    numberColumn("50% hit in", row => row.size_for_50_percent || 0, size, "The cache in which half its reuses hit"),
    numberColumn("90% hit in", row => row.size_for_90_percent || 0, size, "The cache in which 90% of its reuses hit"),
  ];
  return [
    paragraph("lead", "How much cache the program needs: the curve drops where more of its data fits. " +
      "Nothing is sampled."),
    element("div", { class: "pair" }, curveChart(reuse, report.cache[0].shape),
      workingSetChart(reuse, report.heap.duration)),
    groupedTables("reuse", report.reuse, columns, "Misses", sources),
  ];
}
