// Playing a piece or a take. The server sends a few bars at a time, each set to follow the last.

import { sleep } from "../shared/dom.js";
import { announce, ask, on, session } from "./session.js";

const AHEAD = 5; // seconds of sound that are kept ready
const GAIN = 5; // the sound comes unnormalised, and quiet
export const settings = { pace: 1, muted: [], loops: false };
let [context, output, run] = [null, null, null];

function openOutput() {
  context = new AudioContext();
  output = new GainNode(context, { gain: GAIN });
  const limiter = new DynamicsCompressorNode(context, { threshold: -4, knee: 4, ratio: 20 });
  output.connect(limiter).connect(context.destination);
}

function decoded(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return context.decodeAudioData(bytes.buffer);
}

function moveCursor(mark) {
  if (session.playing === mark) return;
  session.playing = mark;
  announce("playing");
}

function follow(own) {
  if (run !== own) return;
  while (own.marks[0]?.time <= context.currentTime) moveCursor(own.marks.shift());
  requestAnimationFrame(() => follow(own));
}

async function feed(own, step) {
  let time = 0;
  while (step !== null) {
    const { pace, muted } = settings;
    const passage = await ask("sound", "POST", { ...own.what, step, pace, muted });
    const buffer = passage.sound && await decoded(passage.sound);
    if (run !== own) return;
    time = Math.max(time, context.currentTime + 0.03);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(own.gate);
    source.start(time);
    let bar = step - 1;
    for (const [seconds, measure, onset] of passage.marks) {
      bar += onset === 0;
      own.marks.push({ time: time + seconds, measure, onset, step: bar, take: own.what.take });
    }
    time += passage.seconds;
    const lead = passage.next === null ? 1 : AHEAD; // looping may be switched on until the end
    while (run === own && context.currentTime < time - lead) await sleep(0.1);
    if (run !== own) return;
    step = passage.next ?? (settings.loops ? 0 : null);
  }
  while (run === own && context.currentTime < time) await sleep(0.1);
}

/** `what` has the `first` measure, and perhaps the `last` and a `take`. */
export async function play(what, step = 0) {
  stop();
  if (!context) openOutput();
  context.resume();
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
  gate.gain.setTargetAtTime(0, context.currentTime, seconds / 3);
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
