// The heat map's cells, unpacked, and where each row lies.

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
// Of the map's height.
const LEAST_BAND_SHARE = 0.07;
const LEAST_BUSY_SHARE = 0.05;
/** Of all bytes read and written. */
const BUSY_SHARE = 0.03;

/**
 * Five bits a letter, lowest first; the sixth says that more follow.
 * @param {string} letters
 */
function unpackNumbers(letters) {
  const digits = new Uint8Array(128);
  [...BASE64].forEach((letter, digit) => (digits[letter.charCodeAt(0)] = digit));
  const numbers = [];
  for (let at = 0, number = 0, scale = 1; at < letters.length; at++) {
    const digit = digits[letters.charCodeAt(at)];
    number += (digit & 31) * scale;
    scale *= 32;
    if (digit < 32) {
      numbers.push(number);
      number = 0;
      scale = 1;
    }
  }
  return numbers;
}

class HeatGrid {
  /** @param {HeatMap} map */
  constructor(map) {
    this.map = map;
    /** @type {{band: HeatBand, pid: number, address: number}[]} */
    this.rows = [];
    /** @type {{band: HeatBand, first: number, end: number}[]} */
    this.bands = [];
    this.listRows();

    // Cells are numbered through the columns. These arrays have an entry for each.
    const columns = map.columns.map(column => unpackNumbers(column.cells));
    const count = columns.reduce((sum, numbers) => sum + numbers.length / 4, 0);
    this.row = new Uint16Array(count);
    this.column = new Uint16Array(count);
    this.read = new Float64Array(count);
    this.written = new Float64Array(count);
    this.example = new Uint32Array(count);
    this.mixed = new Uint8Array(count);
    this.columnStart = [0];
    let cell = 0;
    columns.forEach((numbers, column) => {
      for (let at = 0, row = -1; at < numbers.length; at += 4, cell++) {
        row += numbers[at] + 1;
        this.row[cell] = row;
        this.column[cell] = column;
        this.read[cell] = numbers[at + 1];
        this.written[cell] = numbers[at + 2];
        this.example[cell] = numbers[at + 3] >> 1;
        this.mixed[cell] = numbers[at + 3] & 1;
      }
      this.columnStart.push(cell);
    });
    this.rowObjects = this.findRowObjects();
    /** The top of each row and the bottom of the last, from 0 to 1. */
    this.edges = this.findEdges();
  }

  listRows() {
    for (const band of this.map.bands) {
      const first = this.rows.length;
      for (const { pid, addr, rows } of band.ranges)
        for (let row = 0; row < rows; row++)
          this.rows.push({ band, pid, address: Number(addr) + row * band.row_bytes });
      this.bands.push({ band, first, end: this.rows.length });
    }
  }

  /** Small bands, and small objects that are busy, get more than their share of the height. */
  findEdges() {
    const count = this.rows.length;
    const heights = new Float64Array(count).fill(1);
    /** @param {{first: number, end: number}} rows @param {number} share */
    const stretch = ({ first, end }, share) => {
      const factor = Math.max(1, (share * count) / sumOf(heights.subarray(first, end)));
      for (let row = first; row < end; row++) heights[row] *= factor;
    };
    const bytes = new Float64Array(count);
    this.row.forEach((row, cell) => (bytes[row] += this.read[cell] + this.written[cell]));
    const busy = BUSY_SHARE * sumOf(bytes);
    for (const run of this.objectRuns())
      if (sumOf(bytes.subarray(run.first, run.end)) >= busy) stretch(run, LEAST_BUSY_SHARE);
    for (const band of this.bands) stretch(band, LEAST_BAND_SHARE);
    const edges = [0];
    heights.forEach((height, row) => edges.push(edges[row] + height));
    return edges.map(edge => edge / edges[count]);
  }

  /** For each row, the object that has most of its bytes, by a majority vote. */
  findRowObjects() {
    const leads = new Float64Array(this.rows.length);
    const leaders = new Uint32Array(this.rows.length);
    this.row.forEach((row, cell) => {
      const bytes = this.read[cell] + this.written[cell];
      const object = this.map.examples[this.example[cell]][0];
      leads[row] += object === leaders[row] ? bytes : -bytes;
      if (leads[row] >= 0) return;
      leads[row] = -leads[row];
      leaders[row] = object;
    });
    return Array.from(leaders, object => this.map.texts[object]);
  }

  /**
   * One of a cell's accesses.
   * @param {number} cell
   */
  exampleOf(cell) {
    const { texts, examples } = this.map;
    const [object, field, inFunction, file, line] = examples[this.example[cell]];
    return { object: texts[object], field: texts[field], function: texts[inFunction], file: texts[file], line };
  }

  /** Runs of rows in one band that have the same object. */
  objectRuns() {
    /** @type {{name: string, first: number, end: number}[]} */
    const runs = [];
    this.rowObjects.forEach((name, row) => {
      const last = runs[runs.length - 1];
      if (last && last.end === row && last.name === name && this.rows[row].band === this.rows[row - 1].band) last.end++;
      else if (name) runs.push({ name, first: row, end: row + 1 });
    });
    return runs;
  }

  /**
   * How many accesses came before a column.
   * @param {number} column
   */
  timeAt(column) {
    return Math.min(column * this.map.column_accesses, this.map.accesses);
  }

  /** @param {number} column @returns {number} from 0 to 1 */
  columnEdge(column) {
    return this.timeAt(column) / this.map.accesses;
  }

  /** @param {number} x from 0 to 1 */
  columnAt(x) {
    return clamp(Math.floor((x * this.map.accesses) / this.map.column_accesses), 0, this.map.columns.length - 1);
  }
}
