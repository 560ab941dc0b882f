// The offer to install xterm.js, on first use.
import { ask, send } from "./page.js";

const ROUTE = "/api/terminal/setup";
const dialog = document.getElementById("setup");
const [button, progress] = [".primary", "[aria-live]"].map((selector) => dialog.querySelector(selector));
let isReady = false;

button.addEventListener("click", async () => {
  button.disabled = true;
  progress.textContent = "Installing…";
  try {
    isReady = (await send("POST", ROUTE)).ready;
    dialog.close();
  } catch (error) {
    progress.textContent = error.message;
  }
  button.disabled = false;
});

/** False when the user declines. */
export async function hasEmulator() {
  isReady ||= (await ask(ROUTE)).ready;
  if (isReady) return true;
  if (!dialog.open) dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  return isReady;
}
