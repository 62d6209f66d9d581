import { call } from "../base/api.js";
import { card, el, faint, link, list, row } from "../base/dom.js";
import { Outcome } from "../base/outcome.js";
import { dated } from "../base/words.js";

const REFRESH_MS = 2000;

/** @type {Record<string, string>} */
const KINDS = { case: "Case", compare: "Comparison", search: "Search", diarize: "Finding voices" };

/** @type {(job: Job) => string} */
export const jobTitle = ({ kind, title }) => `${KINDS[kind] ?? kind}${title && `: ${title}`}`;

/** @type {(job: Job) => string} */
export const jobTimes = ({ started, expires }) =>
  `Started ${dated(started)}${expires ? `; kept until ${dated(expires)}` : ""}.`;

/** @returns {View} */
export function jobsView() {
  const outcome = new Outcome();
  /** @type {(signal: AbortSignal) => Promise<{jobs: Job[]}>} */
  const fetchJobs = (signal) => call("GET", "jobs", {}, signal);
  /** @param {Job[]} jobs */
  const states = (jobs) => jobs.map(({ id, state }) => id + state).join();

  /** @type {(argument: string, left: AbortSignal) => void} */
  const visit = (_, left) => {
    let shown = "";
    const refresh = () =>
      outcome.load("Loading", async ({ signal }) => {
        const { jobs } = await fetchJobs(signal);
        shown = states(jobs);
        return jobs.length
          ? list(jobs.map(showJob))
          : faint("No case, comparison or search has been run.");
      });
    const timer = setInterval(async () => {
      const found = await fetchJobs(left).catch(() => null);
      if (found && states(found.jobs) !== shown) refresh();
    }, REFRESH_MS);
    left.addEventListener("abort", () => clearInterval(timer));
    refresh();
  };
  return { content: card("Jobs", outcome.node), visit };
}

/** @param {Job} job */
const showJob = (job) =>
  row(
    el("span.grow", {}, link("job", job.id, jobTitle(job))),
    faint(jobTimes(job)),
    el("span.tag", {}, job.state),
  );
