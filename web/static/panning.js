// Moves the view over a terminal that is larger than its frame, as when another viewer has control.
// The view follows the newest rows until the user scrolls away from them.
const ARROWS = { ArrowLeft: [-4, 0], ArrowRight: [4, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Panning {
  #terminal;
  #holder;
  #isFollowing = true;
  #ownTop = 0;
  #touch;

  constructor(terminal, holder) {
    this.#terminal = terminal;
    this.#holder = holder;
    terminal.onRender(() => this.#follow());
    new ResizeObserver(() => this.#follow()).observe(holder);
    holder.addEventListener("scroll", () => this.#noteScroll());
    // xterm.js would take every turn of the wheel for its scrollback, or for the program.
    const keepWheel = (event) => this.#canPan(event.shiftKey ? event.deltaY : event.deltaX, event.shiftKey ? 0 : event.deltaY) && event.stopPropagation();
    holder.addEventListener("wheel", keepWheel, { capture: true, passive: true });
    holder.addEventListener("touchstart", ({ touches }) => (this.#touch = touches[0]), { passive: true });
    holder.addEventListener("touchmove", (event) => this.#swipe(event), { passive: false });
  }

  /** Move the view if this is an arrow key and there is room, and return whether it moved. */
  panByKey(event) {
    const [x, y] = ARROWS[event.key] ?? [0, 0];
    if (event.type !== "keydown" || !this.#canPan(x, y)) return false;
    event.preventDefault();
    this.#holder.scrollBy(x * this.#rowHeight(), y * this.#rowHeight());
    return true;
  }

  #rowHeight() {
    return this.#terminal.element.querySelector(".xterm-screen").offsetHeight / this.#terminal.rows;
  }

  #canPan(x, y) {
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = this.#holder;
    if (Math.abs(x) > Math.abs(y)) return x < 0 ? scrollLeft > 0 : scrollLeft + clientWidth < scrollWidth - 1;
    return y < 0 ? scrollTop > 0 : y > 0 && scrollTop + clientHeight < scrollHeight - 1;
  }

  /** Return the scroll position that ends with the last row in use. */
  #newestTop() {
    const buffer = this.#terminal.buffer.active;
    let row = this.#terminal.rows - 1;
    while (row > buffer.cursorY && !buffer.getLine(buffer.baseY + row)?.translateToString(true).trim()) row--;
    return Math.max(0, Math.ceil((row + 1) * this.#rowHeight()) - this.#holder.clientHeight);
  }

  #follow() {
    if (!this.#isFollowing || !this.#holder.classList.contains("panned")) return;
    this.#holder.scrollTop = this.#newestTop();
    this.#ownTop = this.#holder.scrollTop;
  }

  #noteScroll() {
    const top = this.#holder.scrollTop;
    if (top !== this.#ownTop) this.#isFollowing = top >= this.#newestTop() - 2 || !this.#canPan(0, 1);
    this.#ownTop = top;
  }

  /** xterm.js ignores touch, so a swipe that cannot move the view scrolls as the wheel would. */
  #swipe(event) {
    const [from, to] = [this.#touch, event.touches[0]];
    const [x, y] = [from.clientX - to.clientX, from.clientY - to.clientY];
    if (event.touches.length > 1 || Math.abs(x) > Math.abs(y) || this.#canPan(0, y)) return void (this.#touch = to);
    if (event.cancelable) event.preventDefault();
    const rows = Math.trunc(y / this.#rowHeight());
    if (!rows) return;
    this.#touch = to;
    const { buffer, modes, element } = this.#terminal;
    if (buffer.active.type === "normal" && modes.mouseTrackingMode === "none") return this.#terminal.scrollLines(rows);
    const turn = { deltaY: Math.sign(rows), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX: to.clientX, clientY: to.clientY, cancelable: true };
    for (let left = Math.abs(rows); left; left--) element.dispatchEvent(new WheelEvent("wheel", turn));
  }
}
