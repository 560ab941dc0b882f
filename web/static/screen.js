// Draws one terminal inside its frame. It talks to window.js through events on the frame's element.
import { FitAddon } from "/xterm/addon-fit.mjs";
import { UnicodeGraphemesAddon } from "/xterm/addon-unicode-graphemes.mjs";
import { Terminal } from "/xterm/xterm.mjs";
import { Feed } from "./feed.js";
import { Connection } from "./connection.js";
import { Control, tabSecret } from "./control.js";
import { showKeypad } from "./keypad.js";
import { clamp } from "./page.js";
import { Panning } from "./panning.js";

const host = frameElement;
const emit = (name, detail) => host.dispatchEvent(new CustomEvent(name, { detail }));
const holder = document.getElementById("screen");
const keypad = document.getElementById("keypad");
// By default, xterm.js gives output no access to the clipboard, and opens only http and https links,
// after asking. An add-on or a linkHandler would change that.
const terminal = new Terminal({
  fontFamily: "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace",
  fontSize: 13,
  scrollback: 10_000,
  minimumContrastRatio: 4.5,
  logLevel: "off",
  allowProposedApi: true, // The Unicode add-on needs it.
});
const fit = new FitAddon();
const feed = new Feed(terminal, () => connection.sendControl("redraw"));
const rights = new Control(() => {
  connection.sendControl("resize", measure());
  connection.sendControl("take");
});
let room = { rows: 24, cols: 80 };
let isNextOld = false;

function paint() {
  const { backgroundColor: background, color: foreground } = getComputedStyle(document.body);
  terminal.options.theme = { background, foreground, cursor: foreground, cursorAccent: background, selectionBackground: "#6c7ff255" };
}

function measure() {
  // The room that counts is what there would be with control, without a watcher's padding and scrollbars.
  const wasPanned = holder.classList.contains("panned");
  holder.classList.remove("panned");
  const found = holder.clientHeight > 0 && fit.proposeDimensions();
  holder.classList.toggle("panned", wasPanned);
  if (found?.rows) room = { rows: clamp(found.rows, 1, 1000), cols: clamp(found.cols, 2, 1000) };
  return room;
}

function control(notice) {
  const { yours, rows, cols } = notice;
  rights.follow(notice);
  // The window may have changed while the socket was opening.
  if (yours && (rows !== room.rows || cols !== room.cols)) connection.sendControl("resize", room);
  holder.classList.toggle("panned", !yours);
  keypad.disabled = !yours;
  feed.afterOutput(() => terminal.resize(cols, rows));
  emit("report", rights.report());
}

function refused({ reason }) {
  emit("report", rights.report(reason));
}

function lost(text, hasEnded) {
  rights.follow(null);
  keypad.disabled = true;
  emit("report", { text, hasEnded });
}

function replay({ answer }) {
  feed.restart();
  isNextOld = !answer;
}

function exit({ code }) {
  // The last screen keeps its size.
  holder.classList.add("panned");
  keypad.disabled = true;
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
  if (keypad.disabled && panning.panByKey(event)) return false;
  if (event.key === "Enter" && event.shiftKey && !letter && !event.altKey && !event.isComposing) {
    // Agents take a line feed for a new line in the prompt, and other programs take it for Enter.
    event.preventDefault();
    if (event.type === "keydown") terminal.input("\n");
    return false;
  }
  if (event.key !== "F6") return true;
  event.preventDefault();
  emit("leave");
  return false;
}

const isOldReply = (text) => feed.isMuted && text.startsWith("\x1b") && text.length > 1;

function grantWish() {
  if (host.dataset.wish === "take") rights.ask();
  if (host.dataset.wish) terminal.focus();
  delete host.dataset.wish;
}

paint();
terminal.loadAddon(fit);
terminal.loadAddon(new UnicodeGraphemesAddon());
terminal.open(holder);
showKeypad(keypad, terminal);
const panning = new Panning(terminal, holder);
terminal.attachCustomKeyEventHandler(isForTheProgram);

const connection = new Connection(host.dataset.handle, {
  query: () => ({ ...measure(), viewer: tabSecret() }),
  notice: (notice) => ({ control, refused, replay, exit })[notice.type]?.(notice),
  lost,
  output(bytes) {
    feed.output(bytes, isNextOld);
    isNextOld = false;
  },
  drawn: () => new Promise((done) => feed.afterOutput(done)),
});

terminal.onData((text) => isOldReply(text) || !rights.maySend(text) || connection.type(new TextEncoder().encode(text)));
terminal.onBinary((text) => rights.maySend(text) && connection.type(Uint8Array.from(text, (each) => each.charCodeAt(0))));
new ResizeObserver(() => connection.sendControl("resize", measure())).observe(holder, { box: "border-box" });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
addEventListener("focus", () => emit("entered"));
addEventListener("blur", () => emit("left"));
host.addEventListener("wish", grantWish);
host.addEventListener("insert", ({ detail }) => {
  terminal.focus();
  terminal.paste(detail);
});
grantWish();
