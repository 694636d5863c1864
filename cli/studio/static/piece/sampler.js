// Single notes, sounded at once from one sample for each key.

import { request } from "../shared/api.js";
import { audio } from "./audio.js";

const SAMPLED_VELOCITY = 80;
const DAMPING = 0.04; // seconds in which a released note falls to a third
const RINGING = 10 * DAMPING;
const samples = new Map();

export function sampleOf(program, midi) {
  const path = `samples/${program}/${midi}`;
  async function fetched() {
    return audio().context.decodeAudioData(await (await request(path)).arrayBuffer());
  }
  if (!samples.has(path)) {
    const sample = fetched();
    sample.catch(() => samples.delete(path));
    samples.set(path, sample);
  }
  return samples.get(path);
}

/** Seconds on the clock that MIDI messages carry. */
export const pageTime = () => performance.now() / 1000;

export class Sound {
  #gain;
  #source;
  #started;

  /** `start`, and the `end` if that is known, are in `pageTime`. */
  constructor({ program, midi, velocity, start, end }) {
    const { context, output } = audio();
    this.start = start;
    this.end = end;
    this.#gain = new GainNode(context, { gain: (velocity / SAMPLED_VELOCITY) ** 2 });
    this.#source = new AudioBufferSourceNode(context);
    this.#source.connect(this.#gain).connect(output);
    this.#started = sampleOf(program, midi).then((sample) => {
      this.#source.buffer = sample;
      this.#source.start(onAudioClock(start));
    });
    if (end) this.release(end);
  }

  /** A sound that has not begun by then never does. */
  async release(time = pageTime()) {
    await this.#started;
    const then = onAudioClock(time);
    this.#gain.gain.setTargetAtTime(0, then, DAMPING);
    this.#source.stop(time < this.start ? then : then + RINGING);
  }
}

/** When to start what is to be heard at this time. The notes of a chord all get the same. */
function onAudioClock(time) {
  const { context } = audio();
  const { contextTime, performanceTime } = context.getOutputTimestamp();
  const ahead = contextTime
    ? contextTime - performanceTime / 1000
    : context.currentTime - pageTime();
  return Math.max(time + ahead, context.currentTime);
}
