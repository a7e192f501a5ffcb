// The data that ../data.cpp puts in a page, as far as the scripts use it, and the part of Chart.js that they use.

interface Line {
  file: string;
  line: number;
}
interface CodeLine extends Line {
  function: string;
}
interface Group {
  file: string;
  line?: number;
  function?: string;
  object?: string | null;
  variable?: string;
  field?: string | null;
  template_depth?: number;
}
interface Table<Row> {
  by: string;
  row_count: number;
  rows: Row[];
}

interface Finding {
  kind: string;
  analysis: string;
  title: string;
  text: string;
  share: number;
  share_of: string;
  places: CodeLine[];
}

interface TopRow extends Group {
  accesses: number;
  reads: number;
  writes: number;
  read_bytes: number;
  written_bytes: number;
  pattern_text: string;
}

type Cause = "compulsory" | "capacity" | "conflict" | "coherence";
type Misses = { misses: number } & Partial<Record<Cause, number>>;
interface CacheCounts {
  accesses: number;
  writes: number;
  lookups: number;
  l1: Misses;
  l2: Misses | null;
  ll: Misses;
  tlb: Misses;
  fetched_bytes: number;
  used_bytes: number;
}
type CacheRow = Group & CacheCounts;
interface CacheLevel {
  size: number;
  ways: number;
  line_size: number;
}
interface CacheShape {
  l1: CacheLevel;
  l2: CacheLevel | null;
  ll: CacheLevel;
  tlb: { entries: number };
}
interface CacheTable extends Table<CacheRow> {
  shape: CacheShape;
  cores_used: number;
  caveats: string[];
  total: CacheCounts;
}

interface ReuseRow extends Group {
  lookups: number;
  first: number;
  misses: number;
  size_for_50_percent: number | null;
  size_for_90_percent: number | null;
}
interface ReuseTable extends Table<ReuseRow> {
  line_size: number;
  cache_size: number;
  footprint: number;
  curve: { size: number; miss_ratio: number }[];
  working_set: { window: number; points: { pos: string; bytes: number; footprint: number }[] };
}

interface SharingSide extends CodeLine {
  name: string;
  thread: number;
  writes: number;
}
interface SharingPair {
  kind: "false" | "true";
  possible_transfers: number;
  seen_transfers: number;
  cache_lines: number;
  sides: SharingSide[];
  text: string;
}
interface SharingRow extends Group {
  false_transfers: number;
  true_transfers: number;
  seen_transfers: number;
}
interface Sharing extends Table<SharingRow> {
  threads: number;
  pair_count: number;
  pairs: SharingPair[];
  crowded_lines: number;
  unfollowed_accesses: number;
  caveats: string[];
}

interface WasteRow extends Group {
  accesses: number;
  bytes: number;
  all_bytes: number;
  cause: "overwritten" | "released" | "ended" | "stored" | "loaded";
  other: CodeLine | null;
}
interface WasteTable {
  total: { bytes: number; all_bytes: number };
  row_count: number;
  rows: WasteRow[];
}

interface HeapAmount {
  blocks: number;
  bytes: number;
}
interface HeapCounts {
  allocated: HeapAmount;
  peak: HeapAmount;
  never_freed: HeapAmount;
  never_used: HeapAmount;
  mean_lifetime: number;
  read_bytes: number;
  written_bytes: number;
}
interface HeapRow extends CodeLine, HeapCounts {
  pool: boolean;
  library: boolean;
  stack: CodeLine[] | null;
  frame_count: number;
  /** The call past any wrappers of the allocator, which the blocks are named after. */
  named_after: CodeLine;
}
interface Heap extends Table<HeapRow> {
  processes: number;
  duration: number;
  caveats: string[];
  total: HeapCounts;
  timeline: { window: number; points: { peak_bytes: number; allocations: number }[] };
}

interface StructField {
  name: string;
  type: string;
  offset: number;
  size: number;
  bit_offset: number;
  bit_size: number;
  reads: number;
  writes: number;
  l1_misses: number;
  heat: string;
  never_read: boolean;
  padding_after: number;
}
interface Struct extends Line {
  struct: string;
  size: number;
  accesses: number;
  l1_misses: number;
  padding: number;
  fields: StructField[];
  suggestion: null | {
    size: number;
    text: string;
    order: { index: number; offset: number; size: number; bit_offset: number }[];
  };
}

interface HeatBand {
  kind: string;
  row_bytes: number;
  ranges: { pid: number; addr: string; rows: number }[];
}
interface HeatMap {
  accesses: number;
  left_out: number;
  column_accesses: number;
  bands: HeatBand[];
  columns: { from: string; to: string; cells: string }[];
  texts: string[];
  /** All but the line are indices of `texts`. */
  examples: [object: number, field: number, function_: number, file: number, line: number][];
}

interface SourceFile {
  file: string;
  directory: string;
  accesses: number;
  readable: boolean;
  goes_on: boolean;
  /** The counts, if any, are reads, writes, L1 misses and LL misses. */
  lines: [line: number, text: string, ...counts: number[]][];
}

interface Errors {
  checked: boolean;
  rows: { kind: string; title: string; count: number; description: string; place: CodeLine; next: string }[];
  row_count: number;
  possible: number;
  gaps: string[];
}

type Metric = "accesses" | "l1_misses" | "l2_misses" | "ll_misses" | "allocations" | "peak_heap" | "false_transfers";
type Changes = Record<Metric, { old: number; new: number; change: number }>;
type ComparedRow = Group & Changes & { status: "new" | "gone" | "changed" };

interface Report {
  trace: string;
  command: string;
  exit_status: number | null;
  filters: string;
  accesses: number;
  threads: number;
  processes: number;
  notices: string[];
  errors: Errors;
  comparison: { trace: string; tables: (Table<ComparedRow> & { total: Changes })[] } | null;
  findings: Finding[];
  top: Table<TopRow>[];
  cache: CacheTable[];
  reuse: ReuseTable[];
  layout: { structs: Struct[]; struct_count: number };
  sharing: Sharing;
  waste: Record<"dead_stores" | "silent_stores" | "repeated_loads", WasteTable> & {
    unfollowed_accesses: number;
    caveats: string[];
  };
  heap: Heap;
  sources: SourceFile[];
  heat_map: HeatMap | null;
}

declare class Chart {
  static defaults: { font: { family: string } };
  constructor(canvas: HTMLCanvasElement, configuration: object);
  ctx: CanvasRenderingContext2D;
  chartArea: { left: number; right: number; top: number; bottom: number };
  scales: { x: { getPixelForValue(value: number): number } };
  tooltip: { setActiveElements(active: object[], position: Point): void };
  setActiveElements(active: object[]): void;
  update(): void;
  destroy(): void;
}
