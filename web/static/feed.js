// Hands output to xterm.js no faster than it draws. It never skips any, which would spoil the screen.
// If its backlog grows too large, it asks for the present screen, which replaces the backlog.
const SLICE = 16 << 10;
const MAX_BEHIND = 4 << 20;
const CANCEL_SEQUENCE = "\x18";

export class Feed {
  /** This is true while the emulator parses a replay, to which nobody awaits a reply. */
  isMuted = false;
  #terminal;
  #askForScreen;
  #queue = [];
  #behind = 0;
  #isBusy = false;
  #hasAsked = false;

  constructor(terminal, askForScreen) {
    this.#terminal = terminal;
    this.#askForScreen = askForScreen;
  }

  output(bytes, isOld = false) {
    for (let at = 0; at < bytes.length; at += SLICE) this.#queue.push({ bytes: bytes.subarray(at, at + SLICE), isOld });
    this.#behind += bytes.length;
    if (this.#behind > MAX_BEHIND && !this.#hasAsked) {
      this.#hasAsked = true;
      this.#askForScreen();
    }
    this.#drain();
  }

  /** Run `action` once the output so far has been written. */
  afterOutput(action) {
    this.#queue.push({ action });
    this.#drain();
  }

  /** Drop the backlog, and clear the terminal for a replay. */
  restart() {
    this.#queue = this.#queue.filter((item) => item.action);
    this.#behind = 0;
    this.#hasAsked = false;
    this.afterOutput(() => this.#terminal.write(`${CANCEL_SEQUENCE}\x1bc`));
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
      else await this.#write(this.#withFollowers(item), item.isOld);
    }
    this.#isBusy = false;
  }

  async #write(bytes, isOld) {
    const began = performance.now();
    this.#behind -= bytes.length;
    // Muting happens inside the emulator's own queue, so that it lasts as briefly as possible.
    this.#terminal.write("", () => (this.isMuted = isOld));
    await new Promise((parsed) => this.#terminal.write(bytes, () => parsed((this.isMuted = false))));
    // All frames share one thread: the busier it is, the longer a flooded one rests.
    if (this.#behind > SLICE) await new Promise((rested) => setTimeout(rested, performance.now() - began));
  }
}
