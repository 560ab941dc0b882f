// Offers to install xterm.js when a terminal is first used.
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

/** Make sure that xterm.js is installed. Return false if the user declines. */
export async function hasEmulator() {
  isReady ||= (await ask(ROUTE)).ready;
  if (isReady) return true;
  if (!dialog.open) dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  return isReady;
}
