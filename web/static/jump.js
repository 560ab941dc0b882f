// Shows the "Jump in" button while a terminal holds the page's session.
import { open, running } from "./terminals.js";

const button = document.getElementById("jump");
const holder = () => running.find((each) => each.session_id === button.dataset.id && each.harness === button.dataset.harness);
const offer = () => (button.hidden = !holder());

button.addEventListener("click", () => open(holder(), { takes: true }));
addEventListener("terminals-listed", offer);
offer();
