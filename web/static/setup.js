// Offers to install xterm.js when a terminal is first used.
import { ask, send } from "./page.js";

const ROUTE = "/api/terminal/setup";
const dialog = document.getElementById("setup");
const [button, progress] = [".primary", "[aria-live]"].map((selector) => dialog.querySelector(selector));
let isReady = false;

// A paired device has no button, since it cannot install anything.
button?.addEventListener("click", async () => {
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
  if (isReady) return true;
  const { ready, outdated } = await ask(ROUTE);
  if ((isReady = ready)) return true;
  if (outdated && button) {
    dialog.querySelector("h2").textContent = "Update terminals";
    progress.textContent = "This version of Beacon needs files that your copy of xterm.js lacks. Running agents are not affected.";
    button.textContent = "Update xterm.js";
  }
  if (!dialog.open) dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  return isReady;
}
