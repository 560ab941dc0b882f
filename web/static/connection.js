// Keeps a terminal's websocket open, and reconnects when it drops.
const MAX_FRAME_BYTES = 1 << 20;
// After a frame of this size the server waits for an ack, and gathers what follows into one frame.
const BULK_BYTES = 2048;
const NO_ANSWER = "The server is not answering. Trying again…";
const SIGNED_OUT = "The server refuses this page. Run beacon dashboard to sign in.";
const REVOKED = "This device is not paired, or was revoked.";

export class Connection {
  #handle;
  #listener;
  #socket;
  #hasEnded = false;
  #failures = 0;

  /** `listener` has query(), output(bytes), drawn(), notice(message) and lost(text, isForGood). */
  constructor(handle, listener) {
    this.#handle = handle;
    this.#listener = listener;
    this.#connect();
  }

  type(bytes) {
    for (let at = 0; at < bytes.length; at += MAX_FRAME_BYTES) this.#send(bytes.subarray(at, at + MAX_FRAME_BYTES));
  }

  sendControl(type, details) {
    this.#send(JSON.stringify({ type, ...details }));
  }

  async #show(bytes) {
    this.#listener.output(bytes);
    if (bytes.length < BULK_BYTES) return;
    await this.#listener.drawn();
    setTimeout(() => this.sendControl("ack"), 10);
  }

  #send(data) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(data);
  }

  #connect() {
    const query = new URLSearchParams({ ...this.#listener.query(), ack: 1 });
    this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/launch/${this.#handle}?${query}`);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) => {
      if (typeof data !== "string") return this.#show(new Uint8Array(data));
      const notice = JSON.parse(data);
      this.#failures = 0;
      this.#hasEnded = notice.type === "exit";
      this.#listener.notice(notice);
    };
    this.#socket.onclose = ({ reason }) => this.#hasEnded || this.#retry(reason || "The connection dropped. Reconnecting…");
  }

  #retry(why) {
    this.#listener.lost(why, false);
    setTimeout(() => this.#checkTerminal(), Math.min(250 * 2 ** this.#failures++, 4000));
  }

  // A refused websocket does not say why, but the list of terminals does.
  async #checkTerminal() {
    const response = await fetch("/api/launch/sessions").catch(() => null);
    if (!response) return this.#retry(NO_ANSWER);
    const { sessions, ended = [], error } = await response.json().catch(() => ({}));
    // Only a paired device uses https, and its credential never becomes valid again.
    if (response.status === 401 && location.protocol === "https:") return this.#listener.lost(error ?? REVOKED, false);
    if (!sessions) return this.#retry(error ?? (response.status >= 500 ? NO_ANSWER : SIGNED_OUT));
    if ([...sessions, ...ended].some((each) => each.handle === this.#handle)) this.#connect();
    else this.#listener.lost("This terminal has ended, or the server has restarted.", true);
  }
}
