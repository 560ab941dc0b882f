// Tracks which terminals are docked, and where. The server saves that, within the bounds of web/workspace.py.
import { ask, clamp, send } from "./page.js";

const ROUTE = "/api/terminal/layout";
const COLUMNS = 12;
// The height of a row and the gap must match terminals.css.
const ROW = 40;
const GAP = 10;

export const grid = document.getElementById("grid");
let tiles = [];
let changes = 0;
let saving = Promise.resolve();

const overlap = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
const inReadingOrder = (a, b) => a.y - b.y || a.x - b.x;
export const tileOf = (id) => tiles.find((tile) => tile.id === id);

/** Move the other tiles out of the way of `held`, and then raise every tile as far as it can go. */
function settled(others, held) {
  const pack = (loose, placed) => {
    for (const tile of loose.toSorted(inReadingOrder)) {
      const risen = { ...tile, y: 0 };
      while (placed.some((other) => overlap(risen, other))) risen.y++;
      placed.push(risen);
    }
    return placed;
  };
  return pack(held ? pack(others, [held]) : others, []);
}

export async function loadLayout(isAlive) {
  await saving;
  const before = changes;
  const kept = await ask(ROUTE);
  const isStale = changes !== before || document.body.classList.contains("dragging");
  if (!isStale) tiles = settled(kept.tiles.filter((tile) => isAlive(tile.id)));
}

function save() {
  changes++;
  const saved = saving.then(() => send("PUT", ROUTE, { version: 1, tiles }));
  saving = saved.catch(() => {});
  return saved;
}

export function dock(id) {
  const tile = { id, x: 0, y: 0, w: COLUMNS / 2, h: 10 };
  if (tileOf(id)) return saving;
  while (tiles.some((other) => overlap(tile, other))) {
    tile.x = tile.x ? 0 : tile.w;
    if (!tile.x) tile.y++;
  }
  tiles.push(tile);
  return save();
}

export function undock(id) {
  if (!tileOf(id)) return saving;
  tiles = settled(tiles.filter((tile) => tile.id !== id));
  return save();
}

export function tileGesture(id, isResize, draw, failed) {
  const from = tileOf(id);
  const others = tiles.filter((tile) => tile !== from);

  function shift(x, y) {
    const change = isResize
      ? { w: clamp(from.w + x, 3, COLUMNS - from.x), h: clamp(from.h + y, 4, 40) }
      : { x: clamp(from.x + x, 0, COLUMNS - from.w), y: Math.max(from.y + y, 0) };
    tiles = settled(others, { ...from, ...change });
  }

  return {
    by(x, y) {
      shift(Math.round((x * COLUMNS) / (grid.clientWidth + GAP)), Math.round(y / ROW));
      draw();
    },
    step(x, y) {
      // A tile rises again until it has passed its neighbour, so a key goes that far at once.
      const farthest = isResize || x ? 1 : Math.max(...tiles.map((tile) => tile.y + tile.h));
      for (let rows = 1; rows <= farthest && tileOf(id).y === from.y; rows++) shift(x, y * rows);
      draw();
    },
    end: () => save().catch(failed),
  };
}
