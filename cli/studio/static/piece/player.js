// Playing a piece or a take. The server sends a few bars at a time, each set to follow the last.

import { sleep } from "../shared/dom.js";
import { audio } from "./audio.js";
import { announce, ask, moveCursor, on, session } from "./session.js";

const AHEAD = 5; // seconds of sound that are kept ready
const AHEAD_OF_A_LOOP = 1; // less, so that looping may be switched on or off until near the end
const SOONEST = 0.03; // seconds from now; a sound that starts late would not meet the next
export const settings = { pace: 1, muted: [], loops: false };
let run = null; // what is playing

const now = () => audio().context.currentTime;

function decoded(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return audio().context.decodeAudioData(bytes.buffer);
}

function follow(own) {
  if (run !== own) return;
  while (own.marks[0]?.time <= now()) moveCursor(own.marks.shift());
  requestAnimationFrame(() => follow(own));
}

async function feed(own, step) {
  let time = 0;
  while (step !== null) {
    const { pace, muted } = settings;
    const passage = await ask("sound", "POST", { ...own.what, step, pace, muted });
    const buffer = passage.sound && await decoded(passage.sound);
    if (run !== own) return;
    time = Math.max(time, now() + SOONEST);
    const source = new AudioBufferSourceNode(audio().context, { buffer });
    source.connect(own.gate);
    source.start(time);
    let bar = step - 1;
    for (const [seconds, measure, onset] of passage.marks) {
      if (onset === 0) bar++;
      own.marks.push({ time: time + seconds, measure, onset, step: bar, take: own.what.take });
    }
    time += passage.seconds;
    const lead = passage.next === null ? AHEAD_OF_A_LOOP : AHEAD;
    while (run === own && now() < time - lead) await sleep(0.1);
    if (run !== own) return;
    step = passage.next ?? (settings.loops ? 0 : null);
  }
  while (run === own && now() < time) await sleep(0.1);
}

/** `what` has the `first` measure, and perhaps the `last` and a `take`. */
export async function play(what, step = 0) {
  stop();
  const { context, output } = audio();
  const own = run = { what, marks: [], gate: new GainNode(context) };
  own.gate.connect(output);
  announce("transport");
  follow(own);
  try {
    await feed(own, step);
  } finally {
    if (run === own) stop(1);
  }
}

/** What sounds dies away in about so many seconds. */
export function stop(seconds = 0.05) {
  if (!run) return;
  const { gate } = run;
  gate.gain.setTargetAtTime(0, now(), seconds / 3);
  setTimeout(() => gate.disconnect(), 3000 * seconds);
  run = null;
  moveCursor(null);
  announce("transport");
}

export const whatPlays = () => run?.what;

/** From the bar that sounds, with the settings as they are now. */
export const playAnew = () => run && play(run.what, session.playing?.step ?? 0);

for (const change of ["closed", "mode", "piece"]) on(change, () => stop());
// The first sound that the server makes takes it longest, so it makes one before any is awaited.
let isWarm = false;
on("drawn", () => {
  if (!isWarm) ask("sound", "POST", { first: 1, last: 1 }).catch(() => {});
  isWarm = true;
});
