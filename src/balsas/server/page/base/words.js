// Numbers, times and ratios as the page writes and reads them.

/** @type {(count: number, noun: string, plural?: string) => string} */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

/** @type {(share: number) => string} */
export const percent = (share) => `${Number((100 * share).toPrecision(3))}%`;

/** @type {(path: string) => string} */
export const fileName = (path) => path.replace(/.*[/\\]/, "");

/** @type {(time: string) => string} */
export const dated = (time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** @type {(seconds: number, decimals?: number) => string} As in 0:08 or 1:02:03.5. */
export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).replace(/^\d(?!\d)/, "0$&");
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/** @type {(span: Interval) => string} */
export const spanText = (span) => span.map((time) => clock(time, 1)).join("–");

/** @type {(text: string) => number} From seconds or a clock's time; NaN if it is neither. */
export function parseTime(text) {
  const plain = text.trim().replace(",", ".");
  if (!/^(\d+:){0,2}\d+(\.\d*)?$/.test(plain)) return Number.NaN;
  return plain.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
}

/** @type {(llr: number) => number} The ratio or its reciprocal, to two figures. */
export const times = (llr) => Number(Math.exp(Math.abs(llr)).toPrecision(2));

/** @type {(llr: number) => string} */
export const ratio = (llr) =>
  `${llr < 0 && times(llr) > 1 ? "1/" : ""}${times(llr).toLocaleString("en")}`;

/** @type {(llr: number) => string} */
export function ratioMeaning(llr) {
  const sides = ["the same speaker", "different speakers"];
  const [more, less] = llr > 0 ? sides : sides.reverse();
  const strength = `about ${times(llr).toLocaleString("en")} times more probable`;
  const meaning = times(llr) > 1 ? `${strength} for ${more} than` : `as probable for ${more} as`;
  return `A ratio of ${ratio(llr)} means that such recordings are ${meaning} for ${less}.`;
}
