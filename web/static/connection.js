// Keeps a terminal's websocket open, and reconnects when it drops.
const MAX_FRAME_BYTES = 1 << 20;
// After a frame of this size the server waits for an ack, and gathers what follows into one frame.
const BULK_BYTES = 2048;

export class Connection {
  #handle;
  #listener;
  #socket;
  #hasEnded = false;
  #failures = 0;

  /** `listener` has query(), output(bytes), notice(message) and lost(text, isForGood). */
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

  #send(data) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(data);
  }

  #connect() {
    const query = new URLSearchParams({ ...this.#listener.query(), ack: 1 });
    this.#socket = new WebSocket(`ws://${location.host}/ws/launch/${this.#handle}?${query}`);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onmessage = ({ data }) => {
      if (data.byteLength >= BULK_BYTES) setTimeout(() => this.sendControl("ack"), 10);
      if (typeof data !== "string") return this.#listener.output(new Uint8Array(data));
      const notice = JSON.parse(data);
      this.#failures = 0;
      this.#hasEnded = notice.type === "exit";
      this.#listener.notice(notice);
    };
    this.#socket.onclose = () => this.#hasEnded || this.#retry("The connection dropped. Reconnecting…");
  }

  #retry(why) {
    this.#listener.lost(why, false);
    setTimeout(() => this.#checkTerminal(), Math.min(250 * 2 ** this.#failures++, 4000));
  }

  // A refused websocket does not say why, but the list of terminals does.
  async #checkTerminal() {
    const response = await fetch("/api/launch/sessions").catch(() => null);
    if (!response) return this.#retry("The server is not answering. Trying again…");
    const { sessions, error } = await response.json().catch(() => ({}));
    if (!sessions) return this.#retry(error ?? "The server refuses this page. Run beacon dashboard to sign in.");
    if (sessions.some((each) => each.handle === this.#handle)) this.#connect();
    else this.#listener.lost("This terminal has ended, or the server has restarted.", true);
  }
}
