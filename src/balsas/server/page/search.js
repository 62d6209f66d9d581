import { job, request } from "./api.js";
import { Outcome, button, card, clock, counted, el, faint, field, form, ratio, row, warnings } from "./dom.js";
import { Picker } from "./picker.js";

const [SHOWN, MOMENTS, PAUSE_SECONDS] = [200, 8, 3];

export function searchView(server) {
  if (!server.archive) return card("Search", faint("This server has no archive. Make one with “balsas index”, and start the server with --archive."));
  const outcome = new Outcome("Where else does this voice speak?");
  const speaker = el("input", { oninput: () => picker.clear() });
  const picker = new Picker("Voice to look for", { multiple: true, onchange: () => (speaker.value = "") });
  const search = async (task) => {
    const fields = speaker.value ? { speaker: speaker.value } : { known: picker.needed() };
    const { hits, recordings, expected_false_hits: expected, note, warnings: texts } = (await job("search", fields, task)).result;
    const found = `${counted(hits.length, "hit")} in ${counted(recordings, "recording")}.`;
    return [
      el("p", {}, `${found} ${hits.length ? `Expect about ${expected} to be false. ` : ""}`, el("b", {}, note)),
      el("ul.list", {}, hits.slice(0, SHOWN).map(showHit)),
      hits.length > SHOWN && faint(`The best ${SHOWN} are shown.`),
      warnings(texts),
    ];
  };
  const controls = row(field("Or a speaker of the gallery", speaker), el("button.primary", {}, "Search"));
  return form("Search the archive", () => outcome.run("Searching", search, { cancellable: true }), picker.node, controls, outcome.node);
}

function showHit(hit) {
  const sound = new Outcome();
  let player;
  const play = (start) =>
    sound.run("Fetching", async ({ signal }) => {
      const path = `recordings/${hit.sha256}?start=${start}&channel=${hit.channel}`;
      const blob = await (await request("GET", path, {}, signal)).blob();
      document.querySelectorAll("audio").forEach((one) => one.pause());
      URL.revokeObjectURL(player?.src);
      player = el("audio", { controls: true, autoplay: true, src: URL.createObjectURL(blob) });
      return [faint(`From ${clock(start)}:`), player];
    });
  const starts = hit.intervals.filter(([start], i) => !i || start - hit.intervals[i - 1][1] > PAUSE_SECONDS);
  const moments = starts.slice(0, MOMENTS).map(([start]) => button(`Play ${clock(start)}`, () => play(start), ".small"));
  const title = el("span.grow", {}, el("b", {}, `Ratio ${ratio(hit.llr)}`), ` ${hit.path}`);
  return el("li", {}, el("div.row.middle", {}, title, hit.missing ? el("span.faint", {}, "The file is missing.") : moments), sound.node);
}
