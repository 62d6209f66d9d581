// Intervals as bars along a time axis. The picture's units are seconds, so zooming redraws nothing.

const SVG = "http://www.w3.org/2000/svg";

/** @type {(svg: Element, span: Interval) => void} */
export const showSpan = (svg, [start, end]) =>
  svg.setAttribute("viewBox", `${start} 0 ${end - start} 1`);

/** @type {(path: Element, intervals: Interval[]) => void} */
export const setBars = (path, intervals) =>
  path.setAttribute(
    "d",
    intervals.map(([start, end]) => `M${start} 0H${end}V1H${start}Z`).join(""),
  );

/** @type {(kind: string, intervals?: Interval[]) => SVGPathElement} */
export function bars(kind, intervals = []) {
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("class", kind);
  setBars(path, intervals);
  return path;
}

/** @type {(span: Interval, ...paths: SVGPathElement[]) => SVGSVGElement} */
export function strip(span, ...paths) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "strip");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.ariaHidden = "true";
  showSpan(svg, span);
  svg.append(...paths);
  return svg;
}
