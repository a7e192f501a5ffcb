// The heap over time, and by allocation stack.

/** @param {HeapRow} row @param {Sources} sources */
function stackLabel(row, sources) {
  const kind = row.pool ? "(pool) " : row.library && "(library) ";
  const stack = row.stack || [];
  if (!row.function && !row.file) return element("span", { class: "faint" }, "Outside traced code");
  const named = row.named_after;
  if (stack.length < 2) return [kind, ...sources.label(named)];
  const missing = row.frame_count - stack.length;
  const at = stack.findIndex(frame => frame.function === named.function && frame.line === named.line);
  const next = at >= 0 && stack[at + 1];
  const caller = next && element("code", { class: "faint" }, ` ← ${shortName(next.function)}`);
  return folded([kind, ...sources.label(named), caller], () => element("div", {},
    stack.map((frame, index) => element("div", {}, index ? "from " : "at ", sources.label(frame))),
    missing > 0 && element("div", { class: "faint" }, `and ${counted(missing, "more caller")}`)));
}

/** @param {Heap} heap */
function heapChart({ timeline: { window, points }, duration }) {
  return lineChart({
    title: "Heap over time",
    caption: `The most bytes live in each window of ${counted(window, "access", "accesses")}.`,
    points: points.map(({ peak_bytes: y }, index) => ({ x: index * window, y })),
    across: "time", up: "bytes",
    describe: index => `${windowName(index, window, duration)}: at most ${byteSize(points[index].peak_bytes)} ` +
      `live, and ${counted(points[index].allocations, "new block")}`,
  });
}

/** @type {SectionBuilder} */
function heapSection({ heap }, sources) {
  if (!heap.row_count) return [paragraph("lead", "Nothing was allocated.")];
  const { total } = heap;
  /** @type {Column<HeapRow>[]} */
  const columns = [
    { title: "Allocated at", kind: "wide", value: row => groupName(row.named_after),
      show: row => stackLabel(row, sources) },
    numberColumn("Bytes", row => row.allocated.bytes, byteSize),
    numberColumn("Blocks", row => row.allocated.blocks),
    numberColumn("Peak", row => row.peak.bytes, byteSize, "The most bytes of these that were live at once"),
    numberColumn("Life", row => row.mean_lifetime, brief, "A block's mean lifetime, in accesses"),
    numberColumn("Read", row => row.read_bytes, byteSize),
    numberColumn("Written", row => row.written_bytes, byteSize),
    numberColumn("Unused", row => row.never_used.blocks, brief, "Blocks that traced code never touched"),
    numberColumn("Unfreed", row => row.never_freed.blocks, brief, "Blocks that were live at the end"),
  ];
  /** @param {string} label @param {HeapAmount} some @returns {[string, string]} */
  const amount = (label, some) => [`${label}, ${counted(some.blocks, "block")}`, byteSize(some.bytes)];
  return [
    paragraph("lead", "Who allocates, how long the blocks live, and how much they are used." +
      (heap.processes > 1 ? ` This adds up ${grouped(heap.processes)} processes; \`--pid\` picks one.` : "")),
    caveatNotices(heap.caveats),
    figures([amount("allocated", total.allocated), amount("at the peak", total.peak),
      amount("never freed", total.never_freed), amount("never used", total.never_used)]),
    heap.timeline.points.length > 0 && heapChart(heap),
    rankedTable("Heap by allocation stack", heap.rows, columns, "Bytes", rowsLeftOut(heap, "heap")),
  ];
}
