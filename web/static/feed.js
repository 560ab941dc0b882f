// Hands output to xterm.js no faster than it draws. So that the screen stays current,
// a backlog that grows too large or too stale loses its oldest output.
const SLICE = 16 << 10;
const MAX_BEHIND = 1 << 20;
const STALE_MILLISECONDS = 1500;
const NEVER_SKIPPED = 2 * SLICE;
const MODE_SWITCH = /\x1b\[\?([\d;]{1,64})[hl]/g;
const CANCEL_SEQUENCE = "\x18";
const singleBytes = new TextDecoder("latin1");

export class Feed {
  /** This is true while the emulator parses old queries, whose replies nobody waits for. */
  isMuted = false;
  #terminal;
  #queue = [];
  #behind = 0;
  #isBusy = false;
  #skippedModes = new Map();

  constructor(terminal) {
    this.#terminal = terminal;
  }

  output(bytes, isOld = false) {
    const came = performance.now();
    for (let at = 0; at < bytes.length; at += SLICE) this.#queue.push({ bytes: bytes.subarray(at, at + SLICE), isOld, came });
    this.#behind += bytes.length;
    while (this.#behind > MAX_BEHIND) this.#skip(this.#queue.shift());
    this.#drain();
  }

  /** Run `action` once the output so far has been written. */
  afterOutput(action) {
    this.#queue.push({ action });
    this.#drain();
  }

  restart() {
    this.#queue = this.#queue.filter((item) => item.action);
    this.#behind = 0;
    this.#skippedModes.clear();
    this.afterOutput(() => this.#terminal.write(`${CANCEL_SEQUENCE}\x1bc`));
  }

  #skip({ bytes, action }) {
    if (action) return action();
    this.#behind -= bytes.length;
    // A program switches the alternate screen or bracketed paste only once, so that must not be skipped.
    for (const [sequence, modes] of singleBytes.decode(bytes).matchAll(MODE_SWITCH)) {
      this.#skippedModes.delete(modes);
      if (this.#skippedModes.size < 64) this.#skippedModes.set(modes, sequence);
    }
  }

  #isStale({ came, isOld }) {
    return !isOld && this.#behind > NEVER_SKIPPED + SLICE && performance.now() - came > STALE_MILLISECONDS;
  }

  /** Each write waits for a timer, so small frames go together. */
  #withFollowers({ bytes, isOld }) {
    const pieces = [bytes];
    let length = bytes.length;
    while (length < SLICE && this.#queue[0]?.isOld === isOld) {
      pieces.push(this.#queue.shift().bytes);
      length += pieces.at(-1).length;
    }
    const joined = new Uint8Array(length);
    pieces.reduce((at, piece) => (joined.set(piece, at), at + piece.length), 0);
    return joined;
  }

  async #drain() {
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#queue.length) {
      const item = this.#queue.shift();
      if (item.action) item.action();
      else if (this.#isStale(item)) this.#skip(item);
      else await this.#write(this.#withFollowers(item), item.isOld);
    }
    this.#isBusy = false;
  }

  async #write(bytes, isOld) {
    const began = performance.now();
    const modes = [...this.#skippedModes.values()].join("");
    this.#skippedModes.clear();
    this.#behind -= bytes.length;
    // Muting happens inside the emulator's own queue, so that it lasts as briefly as possible.
    this.#terminal.write(modes && CANCEL_SEQUENCE + modes, () => (this.isMuted = isOld));
    await new Promise((parsed) => this.#terminal.write(bytes, () => parsed((this.isMuted = false))));
    // All frames share one thread: the busier it is, the longer a flooded one rests.
    if (this.#behind > SLICE && !isOld) await new Promise((rested) => setTimeout(rested, performance.now() - began));
  }
}
