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
  field?: string | null;
}
interface Table<Row> {
  by: string;
  row_count: number;
  rows: Row[];
}

interface Finding {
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
  total: CacheCounts;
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

interface Report {
  trace: string;
  command: string;
  exit_status: number | null;
  filters: string;
  accesses: number;
  threads: number;
  processes: number;
  notices: string[];
  findings: Finding[];
  top: Table<TopRow>[];
  cache: CacheTable[];
  layout: { structs: Struct[] };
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
