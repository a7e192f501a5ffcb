// Numbers as text, and arithmetic that several parts share.

const GROUPED = new Intl.NumberFormat("en-US");
const BRIEF = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/**
 * "1,234,567"
 * @param {number} number
 */
function grouped(number) {
  return GROUPED.format(number);
}

/**
 * "1,234", "1.23M". G stands for a billion, since B stands for bytes.
 * @param {number} number
 */
function brief(number) {
  return number < 10000 ? grouped(Math.round(number)) : BRIEF.format(number).replace("B", "G");
}

/**
 * "512 B", "1.5 MiB"
 * @param {number} bytes
 */
function byteSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, units.length - 1);
  const scaled = bytes / 1024 ** power;
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))} ${units[power]}`;
}

/**
 * Never rounds to none or all. A tie goes to the even digit, as in the sentences that memreel wrote for the page.
 * @param {number} share
 */
function percent(share) {
  if (share === 0 || share === 1) return `${100 * share}%`;
  if (share < 0.0005) return "<0.1%";
  const hundredths = share < 1 ? Math.min(100 * share, 99.9) : 100 * share;
  // Of the ties, only x.25 and x.75 are exact in binary, and toFixed rounds both up.
  return `${(hundredths % 1 === 0.25 ? hundredths - 0.05 : hundredths).toFixed(1)}%`;
}

/**
 * "Accesses 516M to 518M", with as many digits as it takes to tell the two apart.
 * @param {number} index @param {number} window the accesses in each @param {number} all
 */
function windowName(index, window, all) {
  const [from, to] = [index * window, Math.min((index + 1) * window, Math.max(all, index * window))];
  const format = brief(from) === brief(to) ? grouped : brief;
  return `Accesses ${format(from)} to ${format(to)}`;
}

/**
 * "1 thread", "2 threads"
 * @param {number} number @param {string} one @param {string} many
 */
function counted(number, one, many = `${one}s`) {
  return `${grouped(number)} ${number === 1 ? one : many}`;
}

/** @param {number} part @param {number} whole */
function ratio(part, whole) {
  return whole ? part / whole : 0;
}

/** @param {number} value @param {number} least @param {number} greatest */
function clamp(value, least, greatest) {
  return Math.max(least, Math.min(value, greatest));
}

/** @param {number[]} values none negative */
function greatestOf(values) {
  return values.reduce((greatest, value) => Math.max(greatest, value), 0);
}

/** @param {Float64Array} values */
function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}
