// One job's page. It needs nothing but the address, so it outlasts a reload.

import { call, follow, resultOf } from "../base/api.js";
import { confirming, el, faint, fill, row } from "../base/dom.js";
import { Outcome } from "../base/outcome.js";
import { Refusal } from "../base/refusals.js";
import { showCase } from "../results/case.js";
import { showComparison } from "../results/comparison.js";
import { showSearch } from "../results/search.js";
import { jobTimes, jobTitle } from "./jobs.js";

/** @type {(server: Server) => View} */
export function jobView(server) {
  const [head, foot] = [el("div"), el("div")];
  const [outcome, erasing] = [new Outcome(), new Outcome()];

  /** @param {Job} job */
  const frame = (job) => {
    const erase = () =>
      erasing.run("Erasing", async ({ signal }) => {
        await call("DELETE", `jobs/${job.id}`, {}, signal);
        location.hash = "jobs";
        return null;
      });
    fill(head, el("h2", {}, jobTitle(job)));
    fill(
      foot,
      row(
        faint(jobTimes(job)),
        confirming(job.expires ? "Erase" : "Cancel and erase", "Erase for good", erase),
      ),
    );
  };

  /** @param {Job} job */
  const show = (job) => {
    if (job.error && job.kind === "case") {
      const mend = el("a", { href: "#case" }, "Go back to the case");
      return [el("p.failed", { role: "alert" }, new Refusal(job.error).message), mend];
    }
    const result = resultOf(job);
    if (job.kind === "case") return showCase(/** @type {CaseResult} */ (result), job.id);
    if (job.kind === "compare")
      return showComparison(/** @type {Comparison} */ (result), server.scale);
    if (job.kind === "search") return showSearch(/** @type {Search} */ (result));
    return faint("It has finished. Its result is for the program that started it.");
  };

  /** @type {(id: string, left: AbortSignal) => void} */
  const visit = (id, left) => {
    left.addEventListener("abort", outcome.reset);
    erasing.reset();
    fill(head, el("h2", {}, "Job"));
    fill(foot);
    outcome.load("Working", async (task) => {
      const path = encodeURIComponent(id);
      const first = call("GET", `jobs/${path}`, {}, task.signal).then(
        (job) => frame(/** @type {Job} */ (job)),
        () => {},
      );
      const [job] = await Promise.all([follow(path, task), first]);
      frame(job);
      return show(job);
    });
  };
  return { content: el("div.card", {}, head, outcome.node, foot, erasing.node), visit };
}
