// The server's refusals and warnings in this page's words. Its own name the commands' options.

const CHOOSE = "Choose one voice in its panel, or mark stretches in which one person talks.";
const SAME_PERSON = "If you know that it is one person, tick the box beside the button.";

/** @type {Record<string, string>} */
const REMEDIES = {
  bad_prompt: "Those digits have expired. Record the new ones.",
  bad_token: "Try again, and sign in.",
  missing_scope: "Press “Change key” to use one that has it.",
  moved_file: "Remove it here, and choose it again.",
  no_answer: "Check the connection, and try again.",
  not_enrolled: "Enrol a recording of all ten digits first, with its digits typed in.",
  other_voice: SAME_PERSON,
  several_voices: CHOOSE,
};
/** @type {Record<string, string>} Those whose own message would not help here. */
const REPLACED = {
  bad_prompt: "",
  unknown_job: "The server no longer has this job: it was erased, or has expired.",
  unknown_recording: "This file has moved or changed since it was indexed. Index its folder again.",
};
const ANYWAY = "To go on regardless, tick the box beside the button.";
const HEADERLESS = "If it is telephone audio without a header, end its name in .ul, .al or .sw.";
// A clause that tells what to type in a terminal or a case file.
const TYPED =
  /(^|\s)--[a-z]|`(speaker|labels|channel|force|method|rate|encoding)\b|`?balsas [a-z]|case file/;

/** @type {(message: string) => string} */
export function plainly(message) {
  const [first, ...rest] = message.split("; ");
  const text = [first, ...rest.filter((clause) => !TYPED.test(clause))]
    .join("; ")
    .replace(/(^|\s)--([a-z-]+)/g, (_, space, option) => space + option.replaceAll("-", " "))
    .replace(/`intervals` of \w+/g, "the marking")
    .replace("<samples>: ", "the call ")
    .replaceAll("what the marking labels", "what is marked")
    .replaceAll("where the marking says", "in the marked stretches")
    .replace(/^(?![^\s:]*[.:])[a-z]/, (letter) => letter.toUpperCase()) // but not a file's name
    .replaceAll("`", "");
  return !text || /[.?!]$/.test(text) ? text : `${text}.`;
}

export class Refusal extends Error {
  /** @param {Fault} fault */
  constructor({ code, message }) {
    const canForce = /--force|force = true/.test(message);
    const forcing = /sound like|one person/.test(message) ? SAME_PERSON : ANYWAY;
    const remedy = canForce
      ? forcing
      : message.includes("--encoding")
        ? HEADERLESS
        : REMEDIES[code];
    const cause = REPLACED[code] ?? plainly(message);
    super(`${cause} ${remedy ?? ""}`.trim());
    this.code = code;
    /** For a view that has no box to tick. */
    this.unforced = canForce ? cause : this.message;
  }
}
