// The heap over time, and by allocation stack.

/** @param {HeapRow} row @param {Sources} sources */
function stackLabel(row, sources) {
  const kind = row.pool ? "(pool) " : row.library && "(library) ";
  const callers = (row.stack || []).slice(1);
  if (!row.function && !row.file) return element("span", { class: "faint" }, "Outside traced code");
  if (!callers.length) return [kind, ...sources.label(row)];
  const missing = row.frame_count - callers.length - 1;
  const caller = element("code", { class: "faint" }, ` ← ${shortName(callers[0].function)}`);
  return folded([kind, ...sources.label(row), caller], () => element("div", {},
    callers.map(frame => element("div", {}, "from ", sources.label(frame))),
    missing > 0 && element("div", { class: "faint" }, `and ${counted(missing, "more caller")}`)));
}

/** @param {Heap} heap */
function heapChart({ timeline: { window, points } }) {
  return lineChart({
    title: "Heap over time",
    caption: `The most bytes live in each window of ${counted(window, "access", "accesses")}.`,
    points: points.map(({ peak_bytes: y }, index) => ({ x: index * window, y })),
    across: "time", up: "bytes",
    describe: index => `${byteSize(points[index].peak_bytes)} live after ${brief(index * window)} accesses; ` +
      counted(points[index].allocations, "allocation"),
  });
}

/** @type {SectionBuilder} */
function heapSection({ heap }, sources) {
  if (!heap.row_count) return [paragraph("lead", "Nothing was allocated.")];
  const { total } = heap;
  /** @type {Column<HeapRow>[]} */
  const columns = [
    { title: "Allocated at", kind: "wide", value: groupName, show: row => stackLabel(row, sources) },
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
    figures([amount("allocated", total.allocated), amount("at the peak", total.peak),
      amount("never freed", total.never_freed), amount("never used", total.never_used)]),
    heap.timeline.points.length > 0 && heapChart(heap),
    rankedTable("Heap by allocation stack", heap.rows, columns, "Bytes", rowsLeftOut(heap, "heap")),
  ];
}
