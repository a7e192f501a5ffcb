// Whose the cache and TLB misses are.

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
  return [paragraph("lead", lead), caveatNotices(cache.caveats),
    groupedTables("cache", report.cache, columns, "L1 misses", sources)];
}
