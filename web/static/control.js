// Follows who has control of one terminal, and puts that into words. The server decides: see terminal/control.py.
// The emulator sends these by itself: replies to queries, and reports of the focus and the mouse.
const NOT_A_KEY = /^\x1b(\[[?>]?[\d;]*(\$y|[cRnt])$|\[\?\d*u$|\[[IO]$|\[[M<]|[\]P].)/;

/** Return the secret by which the server knows this tab again, on any page and after a reload. */
export function tabSecret() {
  const digits = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (each) => each.toString(16).padStart(2, "0"));
  return (sessionStorage.viewer ??= digits().join(""));
}

function holderInWords(holder) {
  if (!holder) return "Nobody has control.";
  // The two marks keep a name in a right-to-left script from reordering the sentence.
  const who = { shell: "A shell", browser: "Another viewer", device: `The device “\u2068${holder.name}\u2069”` }[holder.kind];
  return `${who} has control${holder.connected ? "" : ", but is not connected"}.`;
}

export class Control {
  #notice = null;
  #isWanted = false;
  #take;

  /** `take` sends the request for control. */
  constructor(take) {
    this.#take = take;
  }

  /** Ask for control, now or as soon as the connection is open. A page never asks by itself. */
  ask() {
    this.#isWanted = !this.#notice;
    if (this.#notice && !this.#notice.yours && !this.#notice.cannot_take) this.#take();
  }

  /** Note the server's latest `control` notice, or null if the connection has dropped. */
  follow(notice) {
    this.#notice = notice;
    if (notice && this.#isWanted) this.ask();
  }

  /** Return whether to send this input. A watcher's keys can take control, or else get a refusal. */
  maySend(text) {
    if (!this.#notice) return false;
    return this.#notice.yours || !(this.#notice.cannot_take || NOT_A_KEY.test(text));
  }

  /** Return what the terminal's window shows. `refusal` is the reason why the server has just refused something. */
  report(refusal) {
    const { yours, holder, cannot_take, key_takes, lapsed, rows, cols } = this.#notice;
    const advice = cannot_take ?? refusal ?? (key_takes ? "Type to take it." : null);
    const watching = ["Watching.", lapsed, holderInWords(holder), advice].filter(Boolean).join(" ");
    const text = yours ? "You have control. F6 leaves the terminal." : watching;
    return { text, size: `${cols}×${rows}`, isWatching: !yours, mayTake: !yours && !cannot_take };
  }
}
