// The parts of the server's answers that the page reads, and the page's own shared types.

type Interval = [start: number, end: number];
type Child = Node | string | false | null | undefined | Child[];
type Field = string | number | boolean | Blob | null | undefined;
type Fields = Record<string, Field | Field[]>;

/** The element that a tag with classes, such as "p.faint", makes. */
type Tagged<Tag extends string> = HTMLElementTagNameMap[(Tag extends `${infer Name}.${string}`
  ? Name
  : Tag) &
  keyof HTMLElementTagNameMap];

interface View {
  content: Child;
  /** Called at each visit, with the rest of the address and a signal for the visit's end. */
  visit?: (argument: string, left: AbortSignal) => void;
}

interface Task {
  signal: AbortSignal;
  progress: (status: { task: string; done?: number; total?: number }) => void;
}

interface Server {
  methods: string[];
  archive: boolean;
  populations: string[];
  scale: [number | null, string][];
  limits: { case_days: number };
}

interface Fault {
  code: string;
  message: string;
}

interface Job<Result = unknown> {
  id: string;
  kind: string;
  title: string;
  state: "waiting" | "running" | "done" | "failed" | "cancelled";
  task: string;
  done: number;
  total: number;
  started: string;
  expires: string | null;
  result: Result;
  error: Fault | null;
}

interface Voice {
  name: string;
  channel: number;
  speech_seconds: number;
  intervals: Interval[];
}

interface Warned {
  warnings: string[];
}

interface Diarization extends Warned {
  seconds: number;
  speakers: Voice[];
}

interface Comparison extends Warned {
  method: string;
  llr: number;
  bounded: boolean;
  statement: string;
  known: { path: string; seconds: number; intervals: Interval[] }[];
  questioned: { path: string; seconds: number; speakers: (Voice & { llr: number })[] };
}

interface Exhibit {
  id: string;
  path: string;
  seconds: number;
  voices: (Voice & { used: boolean })[];
}

interface Finding {
  questioned: string;
  method: string;
  outcome: "ratio" | "unsuitable" | "not_validated";
  llr: number | null;
  band: number | null;
  is_second_opinion: boolean;
  flags: { code: string; subject: string }[];
}

interface CaseResult extends Warned {
  title: string;
  propositions: { same: string; different: string } | null;
  scale: [number | null, string][];
  known: Exhibit[];
  questioned: Exhibit[];
  findings: Finding[];
}

interface Hit {
  path: string;
  sha256: string;
  llr: number;
  voice: string;
  channel: number;
  intervals: Interval[];
  missing: boolean;
  copies: string[];
}

interface Search extends Warned {
  hits: Hit[];
  recordings: number;
  expected_false_hits: number;
  note: string;
}

interface Take {
  id: string;
  path: string;
  added: string;
  speech_seconds: number;
  text: string | null;
}

interface Speaker {
  name: string;
  metadata: Record<string, string>;
  takes: Take[];
  watch_lists: string[];
}

interface Listing {
  speakers: Speaker[];
  total: number;
  next: string | null;
}

interface WatchLists {
  watch_lists: { name: string; false_alarm: number; speakers: number }[];
}

interface Alert {
  kind: "watch_list" | "speaker_changed" | "replayed";
  watch_list: string | null;
  speaker: string | null;
  metadata: Record<string, string>;
  seconds: number | null;
}

interface Enrolment extends Warned {
  speaker: string;
  added: Take[];
  speech_seconds: number;
  alerts: Alert[];
}

interface Verification extends Warned {
  speaker: string;
  accepted: boolean;
  reason: string | null;
  llr: number;
  false_accept: number;
  extrapolated: boolean;
  says_text: boolean | null;
  alerts: Alert[];
}

interface Identification extends Warned {
  false_alarm: number;
  extrapolated: boolean;
  alerts: Alert[];
  voices: (Voice & {
    speaker: string | null;
    reason: string | null;
    candidates: { name: string; llr: number }[];
  })[];
}

interface Update {
  seconds: number;
  speech_seconds: number;
  decision: "undecided" | "accepted" | "rejected";
  speaker: string | null;
  reason: string | null;
  llr: number | null;
  alerts: Alert[];
  final: boolean;
  enrolment: Enrolment | null;
}

// An audio worklet's globals, which the DOM's types lack.
declare class AudioWorkletProcessor {
  port: MessagePort;
}
declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;
