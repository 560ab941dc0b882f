// Shows, on a narrow or touch screen, the keys that a phone's keyboard lacks.
const KEYS = { escape: "\x1b", tab: "\t", interrupt: "\x03", enter: "\r" };
const ARROWS = { up: "A", down: "B", right: "C", left: "D" };

export function showKeypad(keypad, terminal) {
  // A tile on a wide page is narrow too, so the page is asked and not the frame.
  const isPhone = parent.matchMedia("(max-width: 760px), (pointer: coarse)");
  const show = () => (keypad.hidden = !isPhone.matches);
  show();
  addEventListener("resize", show);
  // If a key took the focus, the phone would close its keyboard.
  keypad.addEventListener("mousedown", (event) => event.preventDefault());
  keypad.addEventListener("click", ({ target }) => {
    const name = target.dataset.key;
    const prefix = terminal.modes.applicationCursorKeysMode ? "\x1bO" : "\x1b[";
    if (name) terminal.input(KEYS[name] ?? prefix + ARROWS[name]);
  });
}
