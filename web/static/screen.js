// Draws one terminal inside its frame. It talks to window.js through events on the frame's element.
import { FitAddon } from "/xterm/addon-fit.mjs";
import { Terminal } from "/xterm/xterm.mjs";
import { Feed } from "./feed.js";
import { Connection } from "./connection.js";
import { clamp } from "./page.js";

const host = frameElement;
const emit = (name, detail) => host.dispatchEvent(new CustomEvent(name, { detail }));
const holder = document.getElementById("screen");
// By default, xterm.js gives output no access to the clipboard, and opens only http and https links,
// after asking. An add-on or a linkHandler would change that.
const terminal = new Terminal({
  fontFamily: "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace",
  fontSize: 13,
  scrollback: 10_000,
  minimumContrastRatio: 4.5,
  logLevel: "off",
});
const fit = new FitAddon();
const feed = new Feed(terminal);
let room = { rows: 24, cols: 80 };
let hasControl = false;
let wantsControl = host.dataset.wish === "take";
let isNextOld = false;

function paint() {
  const { backgroundColor: background, color: foreground } = getComputedStyle(document.body);
  terminal.options.theme = { background, foreground, cursor: foreground, cursorAccent: background, selectionBackground: "#6c7ff255" };
}

function measure() {
  const found = holder.clientHeight > 0 && fit.proposeDimensions();
  if (found?.rows) room = { rows: clamp(found.rows, 1, 1000), cols: clamp(found.cols, 2, 1000) };
  return room;
}

function control({ yours, rows, cols }) {
  hasControl = yours;
  if (yours) wantsControl = false;
  else if (wantsControl) connection.sendControl("take");
  // The window may have changed while the socket was opening.
  if (yours && (rows !== room.rows || cols !== room.cols)) connection.sendControl("resize", room);
  holder.classList.toggle("watching", !yours);
  feed.afterOutput(() => terminal.resize(cols, rows));
  const text = yours ? "You have control. F6 leaves the terminal." : "Watching. Another viewer has control.";
  emit("report", { text, size: `${cols}×${rows}`, isWatching: !yours });
}

function replay({ answer }) {
  feed.restart();
  isNextOld = !answer;
}

function exit({ code }) {
  emit("report", { text: code < 0 ? `Ended by signal ${-code}.` : `Exited with code ${code}.`, hasEnded: true });
}

/** Return false to leave a key to the browser, whose own paste reads the clipboard at once. */
function isForTheProgram(event) {
  const letter = (event.ctrlKey || event.metaKey) && !event.altKey && String.fromCharCode(event.keyCode);
  if (letter === "V") return false;
  if (letter === "C" && terminal.hasSelection()) {
    // The next Ctrl+C interrupts again.
    document.addEventListener("copy", () => terminal.clearSelection(), { once: true });
    return false;
  }
  if (event.key !== "F6") return true;
  event.preventDefault();
  emit("leave");
  return false;
}

const isOldReply = (text) => feed.isMuted && text.startsWith("\x1b") && text.length > 1;

function grantWish() {
  if (host.dataset.wish === "take" && !hasControl) {
    wantsControl = true;
    connection.sendControl("resize", measure());
    connection.sendControl("take");
  }
  if (host.dataset.wish) terminal.focus();
  delete host.dataset.wish;
}

paint();
terminal.loadAddon(fit);
terminal.open(holder);
terminal.attachCustomKeyEventHandler(isForTheProgram);

const connection = new Connection(host.dataset.handle, {
  query: () => ({ ...measure(), ...((wantsControl || hasControl) && { take: 1 }) }),
  notice: (notice) => ({ control, replay, exit })[notice.type]?.(notice),
  lost: (text, hasEnded) => emit("report", { text, hasEnded }),
  output(bytes) {
    feed.output(bytes, isNextOld);
    isNextOld = false;
  },
});

terminal.onData((text) => isOldReply(text) || connection.type(new TextEncoder().encode(text)));
terminal.onBinary((text) => connection.type(Uint8Array.from(text, (each) => each.charCodeAt(0))));
new ResizeObserver(() => connection.sendControl("resize", measure())).observe(document.body);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
addEventListener("focus", () => emit("entered"));
addEventListener("blur", () => emit("left"));
host.addEventListener("wish", grantWish);
host.addEventListener("insert", ({ detail }) => {
  terminal.focus();
  terminal.paste(detail);
});
grantWish();
