// Lets the user drag a window with the pointer or the arrow keys.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** `begin()` returns `{ by(x, y), step(x, y), end() }`. `by` takes pixels from the start, and `step` one arrow key. */
export function draggable(grip, begin) {
  grip.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const gesture = begin();
    gesture.step(...ARROWS[event.key]);
    gesture.end();
    grip.scrollIntoView({ block: "nearest" });
  });
  grip.addEventListener("pointerdown", (start) => {
    if (start.button) return;
    const gesture = begin();
    grip.setPointerCapture(start.pointerId);
    document.body.classList.add("dragging");
    grip.onpointermove = (event) => gesture.by(event.pageX - start.pageX, event.pageY - start.pageY);
    grip.onlostpointercapture = () => {
      grip.onpointermove = null;
      document.body.classList.remove("dragging");
      gesture.end();
    };
  });
}
