// Shows the running terminals on every page. Each is a pill, a floating window, or a tile of the grid.
import { draggable } from "./dragging.js";
import { dock, grid, loadLayout, tileGesture, tileOf, undock } from "./grid.js";
import { ask, send } from "./page.js";
import { hasEmulator } from "./setup.js";
import { TerminalWindow } from "./window.js";

const POLL_MILLISECONDS = 3000;
const windows = new Map();
const closed = new Set();
const remembered = JSON.parse(sessionStorage.getItem("terminals")) ?? {};
let isLaunching = false;
let canDraw = false;
let hasAsked = false;

const isTile = (view) => Boolean(grid && tileOf(view.terminal.id));
const isShown = (view) => isTile(view) || view.kept.isOpen;

function remember() {
  const kept = Object.fromEntries([...windows].map(([id, view]) => [id, view.kept]));
  sessionStorage.setItem("terminals", JSON.stringify(kept));
}

function draw() {
  for (const [id, view] of windows) {
    const isDocked = isTile(view);
    view.root.hidden = !(canDraw && isShown(view));
    view.pill.hidden = !view.root.hidden || Boolean(!grid && tileOf(id));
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
  if (!grid) location.assign("/terminals");
}

function forget({ terminal, root, pill }) {
  closed.add(terminal.id);
  windows.delete(terminal.id);
  root.remove();
  pill.remove();
}

async function stop(view) {
  if (!view.hasEnded) {
    view.say("Stopping…");
    await send("DELETE", `/api/launch/${view.terminal.handle}`);
  }
  forget(view);
  remember();
  if (grid) await undock(view.terminal.id);
  await refresh();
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
  const gesture = (isResize) => () =>
    isTile(view) ? tileGesture(terminal.id, isResize, draw, failed) : view.floatingGesture(isResize, remember);
  draggable(parts.move, gesture(false));
  draggable(parts.resize, gesture(true));
  pill.addEventListener("click", () => open(terminal).catch(failed));
  parts.minimise.addEventListener("click", () => minimise(view));
  parts.dock.addEventListener("click", () => toggleDock(view).catch(failed));
  parts.stop.addEventListener("click", () => stop(view).catch(failed));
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
  if (!(canDraw = await hasEmulator())) return;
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
    if (await hasEmulator()) await open(await send("POST", route, choice), options);
  } finally {
    isLaunching = false;
  }
}

export let running = [];

async function refresh() {
  ({ sessions: running } = await ask("/api/launch/sessions"));
  running = running.filter((terminal) => !closed.has(terminal.id));
  running.forEach(adopt);
  for (const [id, view] of windows) {
    // A terminal that was visible keeps its last output until the user closes it.
    if (!view.parts.frame.src && !running.some((terminal) => terminal.id === id)) forget(view);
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
  // If the server is gone, each window reports that itself.
  await refresh().catch(() => {});
  const again = () => setTimeout(document.hidden ? again : poll, POLL_MILLISECONDS);
  again();
}

addEventListener("resize", () => windows.size && draw());
poll();
