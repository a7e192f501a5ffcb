// The sections on where accesses go: the heat map, the cache and the busiest code.

/** @type {SectionBuilder} */
function heatMapSection(report, sources) {
  const map = report.heat_map;
  if (!map) return [paragraph("lead", "The map does not fit in the page. Narrow the report with filters.")];
  const lead = "Which memory was read and written, and when. Addresses rise downwards; untouched ones are left out.";
  const leftOut = map.left_out > 0 && paragraph("notice", "There are too many processes for one map, so it lacks " +
    `${counted(map.left_out, "access", "accesses")} of the later ones. Choose one with \`--pid\`.`);
  return [paragraph("lead", lead), leftOut, new HeatView(map, sources).build()];
}

/** @param {CacheShape} shape @returns {[name: string, level: CacheLevel][]} */
function cacheLevels({ l1, l2, ll }) {
  return l2 ? [["L1", l1], ["L2", l2], ["LL", ll]] : [["L1", l1], ["LL", ll]];
}

/** @param {CacheTable} cache @returns {Column<CacheRow>[]} */
function causeColumns(cache) {
  if (cache.total.l1.capacity === undefined) return [];
  /** @type {[Cause, string][]} */
  const causes = [
    ["compulsory", "L1 misses on the first touch of a line"],
    ["capacity", "L1 misses that any cache of this size would have"],
    ["conflict", "L1 misses because lines compete for a set"],
    ["coherence", "L1 misses after another thread's write"],
  ];
  return causes.slice(0, cache.cores_used > 1 ? 4 : 3).map(([cause, help]) =>
    numberColumn(capitalised(cause), (/** @type {CacheRow} */ row) => row.l1[cause] || 0, brief, help));
}

/** @type {SectionBuilder} */
function cacheSection(report, sources) {
  const [cache] = report.cache;
  const { shape, total } = cache;
  const levels = cacheLevels(shape).map(([name, { size, ways }]) =>
    `${name} ${byteSize(size)}, ${counted(ways, "way")}`);
  const lead = `Simulated with ${levels.join("; ")}; ${shape.l1.line_size}-byte lines and ` +
    `${counted(shape.tlb.entries, "TLB entry", "TLB entries")}. It has no prefetcher, so steady strides cost less ` +
    "than they seem to.";
  /** @type {Column<CacheRow>[]} */
  const columns = [
    numberColumn("L1 misses", row => row.l1.misses),
    numberColumn("Share", row => ratio(row.l1.misses, total.l1.misses), percent, "Of all L1 misses"),
    numberColumn("Rate", row => ratio(row.l1.misses, row.lookups), percent, "How many of its lookups miss L1"),
    numberColumn("Used", row => row.fetched_bytes ? row.used_bytes / row.fetched_bytes : -1,
      used => used < 0 ? "–" : percent(used), "How much of the lines that it fetched into L1 was touched there"),
    ...causeColumns(cache),
    ...(shape.l2 ? [numberColumn("L2 misses", (/** @type {CacheRow} */ row) => row.l2 ? row.l2.misses : 0)] : []),
    numberColumn("LL misses", row => row.ll.misses, brief, "Misses of the last level, which go to memory"),
    numberColumn("TLB misses", row => row.tlb.misses),
  ];
  return [paragraph("lead", lead), groupedTables("cache", report.cache, columns, "L1 misses", sources)];
}

/** @type {SectionBuilder} */
function topSection(report, sources) {
  /** @type {Column<TopRow>[]} */
  const columns = [
    numberColumn("Accesses", row => row.accesses),
    numberColumn("Share", row => row.accesses / report.accesses, percent, "Of all accesses"),
    numberColumn("Reads", row => row.reads),
    numberColumn("Writes", row => row.writes),
    numberColumn("Bytes", row => row.read_bytes + row.written_bytes, byteSize),
    textColumn("Pattern", row => row.pattern_text, "How the address moves, in bytes, from one access to the next"),
  ];
  const lead = "Who reads and writes the most, and in what pattern.";
  return [paragraph("lead", lead), groupedTables("top", report.top, columns, "Accesses", sources)];
}
