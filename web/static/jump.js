// Shows the "Jump in" button while a terminal holds the page's session. A paired device only watches.
import { open, running } from "./terminals.js";
import { mayLaunch } from "./window.js";

const button = document.getElementById("jump");
const holder = () => running.find((each) => each.session_id === button.dataset.id && each.harness === button.dataset.harness);
const offer = () => (button.hidden = !holder());

button.addEventListener("click", () => open(holder(), { takes: mayLaunch }));
addEventListener("terminals-listed", offer);
offer();
