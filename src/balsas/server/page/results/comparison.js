import { el, faint } from "../base/dom.js";
import { ratio, times } from "../base/words.js";
import { speechUsed, verdict, warnings } from "./parts.js";

/** @type {(result: Comparison, scale: Server["scale"]) => Child} */
export function showComparison(result, scale) {
  const { path, seconds, speakers } = result.questioned;
  const isSeveral = speakers.length > 1;
  return [
    verdict(`Likelihood ratio ${ratio(result.llr)}`),
    el("p", {}, result.statement),
    verbalScale(result.llr, scale),
    el("h3", {}, "The speech that was compared"),
    result.known.map((one) => speechUsed(`Known: ${one.path}`, one.seconds, one.intervals)),
    speakers.map(({ name, llr, intervals }) =>
      speechUsed(
        `Questioned: ${path}, ${name}${isSeveral ? `, ratio ${ratio(llr)}` : ""}`,
        seconds,
        intervals,
      ),
    ),
    faint(
      isSeveral && "The ratio at the top is for any of the voices. ",
      result.bounded && "It is the strongest ratio that the calibration data supports. ",
      `Method: ${result.method}. A ratio is not the probability that they are one person. For court, make a case.`,
    ),
    warnings(result.warnings),
  ];
}

/** @type {(llr: number, scale: Server["scale"]) => Child} */
function verbalScale(llr, scale) {
  const band = scale.findIndex(([limit]) => times(llr) <= (limit ?? Infinity));
  const cells = Array.from({ length: 2 * scale.length - 1 }, (_, place) => {
    const index = place - scale.length + 1;
    const className = index === Math.sign(llr) * band ? "here" : "";
    return el("span", { className }, index ? scale[Math.abs(index)][1] : "no support");
  });
  const ends = ["← different speakers", "the same speaker →"].map((text) => el("span", {}, text));
  return el("div", { ariaHidden: "true" }, el("div.scale", {}, cells), el("div.axis", {}, ends));
}
