// Pairs this browser with the code in the link's fragment, which no proxy or Referer ever sees.
// It waits for a press, so that a link preview that runs scripts does not use the code up.

import { send } from "./page.js";

const button = document.getElementById("pair");
const problem = document.getElementById("problem");

function readLink() {
  button.disabled = !location.hash;
  problem.textContent = location.hash ? "" : "This link has no code. Open the whole link that `beacon remote pair` prints.";
}

button.addEventListener("click", async () => {
  button.disabled = true;
  try {
    await send("POST", "/api/pair", { code: location.hash.slice(1) });
    location.replace("/");
  } catch (error) {
    problem.textContent = error.status ? error.message : "Beacon did not answer. Try again.";
    button.disabled = error.status === 403;
  }
});
addEventListener("hashchange", readLink);
readLink();
