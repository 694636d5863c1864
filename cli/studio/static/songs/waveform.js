// The waveform, with a marker at each boundary.

import Regions from "../vendor/regions.esm.js";
import WaveSurfer from "../vendor/wavesurfer.esm.js";
import { element } from "../shared/dom.js";

const AROUND = 2.5; // seconds heard on each side of a boundary
const REACH = 8; // pixels from a marker, within which a click means it

export class Waveform {
  constructor(container, onDrag, onClick) {
    this.regions = Regions.create();
    this.wave = WaveSurfer.create({
      container,
      height: 160,
      minPxPerSec: 4,
      waveColor: "#9aa7b5",
      progressColor: "#6b7c8f",
      plugins: [this.regions],
    });
    this.regions.on("region-updated", ({ id, start }) => onDrag(Number(id), start));
    this.wave.on("click", (share) => {
      const [seconds, width] = [this.wave.getDuration(), this.wave.getWrapper().clientWidth];
      onClick(share * seconds, REACH * seconds / width);
    });
  }

  /** The automatic boundaries stay in view, faintly, under those that can be dragged. */
  mark(sections, automatic, chosen) {
    this.regions.clearRegions();
    for (const { start } of automatic.slice(1)) {
      this.regions.addRegion({ start, color: "#0002", drag: false });
    }
    sections.forEach(({ start, label }, index) =>
      this.regions.addRegion({
        id: String(index),
        start,
        content: element("span", {}, label),
        color: index === chosen ? "#1d5fae" : "#b23a2e",
        drag: index > 0,
      })
    );
  }

  playAcross(time) {
    return this.wave.play(Math.max(time - AROUND, 0), time + AROUND);
  }
}
