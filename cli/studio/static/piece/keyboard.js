// The MIDI keyboards that are plugged in: their keys, and a sound for those that have none.

import { sampleOf, Sound } from "./sampler.js";

const [NOTE_OFF, NOTE_ON, CONTROL] = [0x80, 0x90, 0xb0];
const SUSTAIN = 64;
const PIANO = { program: 0, lowest: 21, highest: 108 };

async function midiAccess() {
  if (!navigator.requestMIDIAccess) {
    throw new Error("This browser cannot hear a MIDI keyboard. Chrome, Edge and Firefox can.");
  }
  return await navigator.requestMIDIAccess().catch(() => {
    throw new Error("The browser may not use MIDI. Allow that, beside the page's address.");
  });
}

export class Keyboard {
  #access;
  #onPress;
  #isHeard = false;
  #isPedalled = false;
  #held = new Map(); // the sound of each key that is down
  #sustained = [];

  /** `onPress` gets a key's `midi`, `time` and `velocity`, and `onPlugged` the keyboards' names. */
  static async open(onPress, onPlugged) {
    return new Keyboard(await midiAccess(), onPress, onPlugged);
  }

  constructor(access, onPress, onPlugged) {
    this.#access = access;
    this.#onPress = onPress;
    access.onstatechange = () => {
      const inputs = [...access.inputs.values()].filter(({ state }) => state === "connected");
      for (const input of inputs) input.onmidimessage = (message) => this.#receive(message);
      onPlugged(inputs.map(({ name }) => name));
    };
    access.onstatechange();
  }

  /** From now on, the page sounds its keys as a piano. */
  async makeHeard() {
    for (let midi = PIANO.lowest; midi <= PIANO.highest; midi++) {
      await sampleOf(PIANO.program, midi);
    }
    this.#isHeard = true;
  }

  close() {
    this.#access.onstatechange = null;
    for (const input of this.#access.inputs.values()) input.onmidimessage = null;
    for (const sound of [...this.#held.values(), ...this.#sustained]) sound.release();
  }

  #receive({ data: [status, number, value], timeStamp }) {
    const kind = status & 0xf0; // on any channel
    if (kind === NOTE_ON && value) this.#press(number, timeStamp / 1000, value);
    else if (kind === NOTE_ON || kind === NOTE_OFF) this.#lift(number);
    else if (kind === CONTROL && number === SUSTAIN) this.#pedal(value >= 64);
  }

  #press(midi, time, velocity) {
    this.#onPress({ midi, time, velocity });
    if (!this.#isHeard) return;
    this.#lift(midi);
    this.#held.set(midi, new Sound({ program: PIANO.program, midi, velocity, start: time }));
  }

  #lift(midi) {
    const sound = this.#held.get(midi);
    this.#held.delete(midi);
    if (sound && this.#isPedalled) this.#sustained.push(sound);
    else sound?.release();
  }

  #pedal(isDown) {
    this.#isPedalled = isDown;
    if (isDown) return;
    for (const sound of this.#sustained.splice(0)) sound.release();
  }
}
