// The page's one sound output. It is opened when first needed, since a browser wants a click first.

const GAIN = 5; // the server's sound comes unnormalised, and quiet
let opened = null;

function open() {
  const context = new AudioContext();
  const output = new GainNode(context, { gain: GAIN });
  const limiter = new DynamicsCompressorNode(context, { threshold: -4, knee: 4, ratio: 20 });
  output.connect(limiter).connect(context.destination);
  return { context, output };
}

export function audio() {
  opened ??= open();
  if (opened.context.state === "suspended") opened.context.resume();
  return opened;
}
