// Shows the terminals on every page. Each is a pill, a floating window, or a tile of the grid.
import { draggable } from "./dragging.js";
import { dock, grid, loadLayout, tileGesture, tileOf, undock } from "./grid.js";
import { ask, send } from "./page.js";
import { hasEmulator } from "./setup.js";
import { mayLaunch, TerminalWindow } from "./window.js";

const POLL_MILLISECONDS = 3000;
const SERVER_DOWN = "Beacon's server is not answering. Trying again…";
const windows = new Map();
const closed = new Set();
const NO_GESTURE = { by() {}, step() {}, end() {} };
const serverState = document.getElementById("server-state");
const remembered = JSON.parse(sessionStorage.getItem("terminals")) ?? {};
let isLaunching = false;
let canDraw = false;
let hasAsked = false;
let changes = 0;

// A proxy answers 502 or 504 in place of a server that is down.
const isDown = (error) => error instanceof TypeError || [502, 504].includes(error.status);
const isTile = (view) => Boolean(grid && tileOf(view.terminal.id));
const isShown = (view) => isTile(view) || view.kept.isOpen;

function remember() {
  const kept = Object.fromEntries([...windows].map(([id, view]) => [id, view.kept]));
  sessionStorage.setItem("terminals", JSON.stringify(kept));
}

function draw() {
  for (const [id, view] of windows) {
    const isDocked = isTile(view);
    view.root.hidden = !((canDraw || view.isOutOfReach) && isShown(view));
    // A docked terminal has a pill on the other pages only once it has ended.
    view.pill.hidden = !view.root.hidden || Boolean(!grid && tileOf(id) && !view.hasEnded);
    view.parts.move.classList.toggle("fixed", isDocked && !mayLaunch);
    view.parts.resize.hidden = isDocked && !mayLaunch;
    view.root.classList.toggle("docked", isDocked);
    view.parts.dock.textContent = isDocked ? "Undock" : "Dock";
    view.parts.minimise.hidden = isDocked;
    if (isDocked) view.drawDocked(tileOf(id));
    else view.drawFloating();
    if (!view.root.hidden) view.connect();
  }
  remember();
}

function raise(view) {
  view.kept.depth = 1 + Math.max(...[...windows.values()].map((each) => each.kept.depth ?? 1));
  draw();
}

function minimise(view) {
  view.kept.isOpen = false;
  draw();
  view.pill.focus();
}

async function toggleDock(view) {
  const { id } = view.terminal;
  view.kept.isOpen = isTile(view);
  if (!grid) await refresh(); // Another tab may have changed the layout.
  await (view.kept.isOpen ? undock(id) : dock(id));
  raise(view);
  view.reveal();
  if (!grid) location.assign("/terminals");
}

function forget({ terminal, root, pill }) {
  windows.delete(terminal.id);
  root.remove();
  pill.remove();
}

async function stop(view) {
  const { id, handle } = view.terminal;
  // If the server turns out to have the terminal still, its pill comes back.
  const closeHere = () => (forget(view), remember());
  if (view.isOutOfReach) return closeHere();
  if (!view.hasEnded) view.say("Stopping…");
  try {
    await send("DELETE", `/api/launch/${handle}`);
  } catch (error) {
    if (!isDown(error) && error.status !== 404) throw error;
    return closeHere();
  }
  closed.add(id);
  closeHere();
  if (grid) await undock(id);
  await refresh();
}

/** Close the window that an interrupted terminal has left in this tab. */
export function closeWindowOf(id) {
  if (windows.has(id)) forget(windows.get(id));
}

function firstBox() {
  const offset = 28 * (windows.size % 6);
  return { w: 820, h: 480, x: innerWidth - 840 - offset, y: innerHeight - 540 - offset };
}

function adopt(terminal) {
  if (windows.has(terminal.id)) return windows.get(terminal.id);
  const view = new TerminalWindow(terminal, remembered[terminal.id] ?? { box: firstBox(), warnings: terminal.warnings });
  const { root, pill, parts } = view;
  const failed = (error) => view.say(error.message);
  const gesture = (isResize) => () => {
    if (!isTile(view)) return view.floatingGesture(isResize, remember);
    return mayLaunch ? tileGesture(terminal.id, isResize, draw, failed) : NO_GESTURE;
  };
  draggable(parts.move, gesture(false));
  draggable(parts.resize, gesture(true));
  pill.addEventListener("click", () => open(view.terminal).catch(failed));
  parts.minimise.addEventListener("click", () => minimise(view));
  parts.dock.addEventListener("click", () => toggleDock(view).catch(failed));
  // The first click of a double click may have scrolled or moved this button under the pointer.
  parts.stop.addEventListener("click", ({ detail: clicks }) => clicks < 2 && stop(view).catch(failed));
  parts.dismiss.addEventListener("click", remember);
  parts.frame.addEventListener("entered", () => raise(view));
  root.addEventListener("focusin", () => raise(view));
  root.addEventListener("keydown", (event) => event.key === "Escape" && !isTile(view) && minimise(view));
  // A frame that moves in the document loads again, so docking changes only the window's style.
  root.hidden = true;
  (grid ?? document.getElementById("floating")).append(root);
  document.getElementById("pills").append(pill);
  windows.set(terminal.id, view);
  return view;
}

export async function open(terminal, { takes = false, docks = false } = {}) {
  // A window that is out of reach draws no terminal, and must still open so that it can be closed.
  if (!windows.get(terminal.id)?.isOutOfReach && !(canDraw ||= await hasEmulator())) return;
  changes++;
  const view = adopt(terminal);
  const docking = docks && dock(terminal.id);
  view.kept.isOpen = !docks;
  raise(view);
  view.enter({ takes });
  await docking;
}

export async function launch(route, choice, options) {
  if (isLaunching) return; // A double click starts only one agent.
  isLaunching = true;
  try {
    if (!(await hasEmulator())) return;
    const terminal = await send("POST", route, choice);
    closeWindowOf(options?.replaces);
    await open(terminal, { ...options, takes: terminal.was_running });
  } finally {
    isLaunching = false;
  }
}

export let running = [];
export let interrupted = [];

function showInterrupted() {
  const link = document.getElementById("interrupted-count");
  if (!link) return;
  link.hidden = !interrupted.length;
  link.textContent = `${interrupted.length} interrupted ${interrupted.length === 1 ? "agent" : "agents"}`;
}

export async function refresh() {
  const before = changes;
  const listed = await ask("/api/launch/sessions");
  if (changes !== before) return; // The list may lack a terminal that has just been opened.
  serverState.textContent = "";
  const isOpen = (terminal) => !closed.has(terminal.id);
  running = listed.sessions.filter(isOpen);
  ({ interrupted } = listed);
  showInterrupted();
  const present = [...running, ...listed.ended.filter(isOpen)];
  for (const terminal of present) adopt(terminal).follow(terminal);
  for (const [id, view] of windows) {
    if (present.some((terminal) => terminal.id === id)) continue;
    // A terminal that is on show keeps its last output, unless its ending was dismissed elsewhere.
    if (view.root.hidden || "exit_code" in view.terminal) forget(view);
    else view.loseReach();
  }
  if (windows.size) await loadLayout((id) => windows.has(id));
  if (!canDraw && !hasAsked && [...windows.values()].some(isShown)) {
    hasAsked = true;
    canDraw = await hasEmulator();
  }
  draw();
  dispatchEvent(new Event("terminals-listed"));
}

async function poll() {
  try {
    await refresh();
  } catch (error) {
    const text = isDown(error) ? SERVER_DOWN : error.message;
    if (serverState.textContent !== text) serverState.textContent = text;
    if (isDown(error) || [401, 403].includes(error.status)) {
      running = [];
      for (const view of windows.values()) view.loseReach();
      dispatchEvent(new Event("terminals-listed"));
    }
    if (!mayLaunch && error.status === 401) return; // A revoked device would only be refused again.
  }
  const again = () => setTimeout(document.hidden ? again : poll, POLL_MILLISECONDS);
  again();
}

addEventListener("resize", () => windows.size && draw());
poll();
