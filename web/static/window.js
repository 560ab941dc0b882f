// Draws one terminal's window, and the pill that stands for it when it is minimised.
// The terminal itself is in a frame: see screen.js.
import { clamp, element, withCode } from "./page.js";

const RUNTIMES = JSON.parse(document.getElementById("floating").dataset.runtimes);
const KEY_STEP = 24;
/** False on a paired device, which cannot start, stop, dismiss or arrange terminals. */
export const mayLaunch = "mayLaunch" in document.getElementById("floating").dataset;

export function runtimeLabel(harness) {
  const known = RUNTIMES[harness] ?? { title: harness, colour: "cx" };
  return element("span", { className: `runtime ${known.colour}` }, known.title);
}

export class TerminalWindow {
  #inPill;

  constructor(terminal, kept) {
    this.terminal = terminal;
    /** What this tab remembers over a reload: isOpen, box, warnings, isDismissed. */
    this.kept = kept;
    this.hasEnded = false;
    /** True if the server no longer lists the terminal, or does not answer. */
    this.isOutOfReach = false;
    this.root = document.getElementById("window").content.firstElementChild.cloneNode(true);
    this.parts = Object.fromEntries([...this.root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]));

    const { runtime, title, frame, take } = this.parts;
    runtime.replaceWith(runtimeLabel(terminal.harness));
    title.title = terminal.directory;
    this.#inPill = { title: element("span", { className: "clip muted" }), ending: element("span", { className: "badge" }) };
    this.pill = element("button", { type: "button", className: "pill" }, runtimeLabel(terminal.harness), ...Object.values(this.#inPill));
    this.follow(terminal);

    frame.dataset.handle = terminal.handle;
    frame.addEventListener("report", ({ detail }) => this.#show(detail));
    frame.addEventListener("leave", () => this.parts.move.focus());
    frame.addEventListener("entered", () => this.root.classList.add("entered"));
    frame.addEventListener("left", () => this.root.classList.remove("entered"));
    take.addEventListener("click", () => this.enter({ takes: true }));
    this.#showNotes();
  }

  /** Show what the server now lists about the terminal. */
  follow(terminal) {
    this.terminal = terminal;
    this.isOutOfReach = false;
    const { title, frame } = this.parts;
    const text = terminal.title ?? terminal.directory.split("/").at(-1);
    if (title.textContent !== text) title.textContent = this.#inPill.title.textContent = text;
    this.root.ariaLabel = frame.title = `${runtimeLabel(terminal.harness).textContent}: ${text}`;
    const code = terminal.exit_code;
    const { ending } = this.#inPill;
    ending.hidden = code === undefined;
    if (!ending.hidden) {
      ending.textContent = code < 0 ? `Signal ${-code}` : `Exited ${code}`;
      ending.classList.toggle("fail", code !== 0);
      this.#end();
    }
    this.#labelStop();
  }

  loseReach() {
    this.isOutOfReach = true;
    this.#labelStop();
  }

  #end() {
    if (!this.hasEnded && this.terminal.kind === "install") dispatchEvent(new Event("installer-ended"));
    this.hasEnded = true;
  }

  #labelStop() {
    const { stop } = this.parts;
    const label = this.isOutOfReach || this.hasEnded ? "Close" : "Stop & close";
    if (stop.textContent !== label) stop.textContent = label;
    stop.hidden = !(mayLaunch || this.isOutOfReach);
  }

  connect() {
    if (this.parts.frame.src) return;
    // A frame that failed to load would never try again.
    if (this.isOutOfReach) return this.say("This terminal cannot be reached.");
    this.say("Connecting…");
    this.parts.frame.src = "/terminals/screen";
  }

  /** Focus the terminal, or take control of it. A frame that is still loading does so when it is ready. */
  enter({ takes = false } = {}) {
    this.reveal(); // xterm.js takes the focus without scrolling.
    this.parts.frame.dataset.wish = takes ? "take" : "focus";
    this.parts.frame.dispatchEvent(new Event("wish"));
  }

  reveal() {
    this.root.scrollIntoView({ block: "nearest" });
  }

  say(text) {
    this.parts.state.textContent = this.parts.state.title = text;
  }

  drawDocked({ x, y, w, h }) {
    this.root.style.cssText = `--area: ${y + 1} / ${x + 1} / span ${h} / span ${w}; order: ${y * 12 + x}`;
  }

  drawFloating() {
    const { x, y, w, h } = this.#box();
    this.root.style.cssText = `--x: ${x}px; --y: ${y}px; --w: ${w}px; --h: ${h}px; z-index: ${this.kept.depth ?? 1}`;
  }

  floatingGesture(isResize, end) {
    const from = this.#box();
    const by = (x, y) => {
      const change = isResize
        ? { w: Math.min(from.w + x, innerWidth - from.x), h: Math.min(from.h + y, innerHeight - from.y) }
        : { x: from.x + x, y: from.y + y };
      this.kept.box = { ...from, ...change };
      this.drawFloating();
    };
    return { by, step: (x, y) => by(x * KEY_STEP, y * KEY_STEP), end };
  }

  #box() {
    const wanted = this.kept.box;
    const [w, h] = [clamp(wanted.w, 360, innerWidth), clamp(wanted.h, 180, innerHeight)];
    return { w, h, x: clamp(wanted.x, 0, innerWidth - w), y: clamp(wanted.y, 0, innerHeight - h) };
  }

  #show({ text, size, isWatching, mayTake, hasEnded }) {
    const { take, paste } = this.parts;
    this.say(text);
    this.parts.size.textContent = size ?? "";
    // A phone cannot show a clipped text's title. With control the text stays on one line, so the size holds.
    this.parts.state.classList.toggle("clip", Boolean(size) && !isWatching);
    take.hidden = !mayTake;
    paste.disabled = !size || Boolean(isWatching);
    if (!hasEnded) return;
    this.#end();
    this.#labelStop();
  }

  #showNotes() {
    const { notes, words, paste, dismiss, frame } = this.parts;
    const prompt = this.terminal.paste;
    words.append(...(this.kept.warnings ?? []).map((warning) => element("p", {}, ...withCode(warning))));
    if (prompt) words.append(element("p", {}, "When the agent is ready, give it this first prompt:"), element("code", {}, prompt));
    notes.hidden = !mayLaunch || this.kept.isDismissed || !words.hasChildNodes();
    paste.hidden = !prompt;
    paste.addEventListener("click", () => frame.dispatchEvent(new CustomEvent("insert", { detail: prompt })));
    dismiss.addEventListener("click", () => {
      notes.hidden = this.kept.isDismissed = true;
      this.enter();
    });
  }
}
