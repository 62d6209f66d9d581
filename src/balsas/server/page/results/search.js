import { request } from "../base/api.js";
import { button, el, faint, fill, list, row } from "../base/dom.js";
import { Outcome } from "../base/outcome.js";
import { clock, counted, ratio, ratioMeaning } from "../base/words.js";
import { readChannels } from "../recording/channels.js";
import { play, playButton } from "../recording/player.js";
import { Timeline } from "../recording/timeline.js";
import { verdict, warnings } from "./parts.js";

const [PAGE, LONGEST_SECONDS] = [50, 600];

/** @type {(result: Search) => Child} */
export function showSearch({
  hits,
  recordings,
  expected_false_hits: expected,
  note,
  warnings: texts,
}) {
  return [
    verdict(`${counted(hits.length, "hit")} in ${counted(recordings, "recording")}`),
    hits.length > 0 &&
      el(
        "p",
        {},
        `Expect about ${expected} to be false. ${ratioMeaning(hits[0].llr)} `,
        el("b", {}, note),
      ),
    warnings(texts),
    inPages(hits),
  ];
}

/** @type {(hits: Hit[]) => Child} */
function inPages(hits) {
  const [rest, more] = [hits.slice(PAGE), el("div")];
  const next = button(`Show more of the other ${rest.length}`, () => fill(more, inPages(rest)));
  fill(more, rest.length > 0 && next);
  return [list(hits.slice(0, PAGE).map(showHit)), more];
}

/** @param {Hit} hit */
function showHit(hit) {
  const [sound, whole] = [new Outcome(), new Outcome()];
  const path = `recordings/${hit.sha256}`;
  const turns = hit.intervals.map(([start, end]) =>
    playButton(clock(start), (onend) =>
      sound.load("Fetching", async ({ signal }) => {
        try {
          const fields = {
            start,
            seconds: Math.min(end - start, LONGEST_SECONDS),
            channel: hit.channel,
          };
          const wav = await (await request("GET", path, fields, signal)).blob();
          // The user may have gone to another view meanwhile.
          play(
            wav,
            sound.node.checkVisibility() ? [[0, Infinity]] : [],
            (time) => time === null && onend(),
          );
          return null;
        } catch (error) {
          onend();
          throw error;
        }
      }),
    ),
  );
  const open = () =>
    whole.load("Decoding", async ({ signal }) => {
      const timeline = new Timeline(
        await readChannels(await request("GET", `${path}/channels`, {}, signal)),
      );
      const { svg, playing } = timeline.lane(hit.voice, hit.channel, hit.intervals);
      fill(timeline.lanes, el("div.voice", {}, row(faint(hit.voice), playing), svg));
      return timeline.node;
    });
  const title = el("span.grow", {}, el("b", {}, `Ratio ${ratio(hit.llr)}`), ` ${hit.path}`);
  return [
    row(title, !hit.missing && button("Show the recording", open, "small")),
    hit.copies.map((copy) => faint(`Also at ${copy}`)),
    hit.missing &&
      faint("This file has moved since it was indexed. Index its folder again to play it."),
    el(
      "div.row.turns",
      {},
      faint(`${counted(turns.length, "turn")} of ${hit.voice}:`),
      hit.missing ? hit.intervals.map(([start]) => faint(clock(start))) : turns,
    ),
    sound.node,
    whole.node,
  ];
}
