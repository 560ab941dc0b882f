// Lists the agents that were running when the server stopped, and offers to reopen or dismiss each.
import { ask, element, send } from "./page.js";
import { closeWindowOf, interrupted, launch, refresh } from "./terminals.js";
import { runtimeLabel } from "./window.js";

const ROUTE = "/api/launch/interrupted";
const section = document.getElementById("interrupted");
const outcome = document.getElementById("outcome");
const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
let shown = "";

function button(label, action, className = "") {
  const made = element("button", { type: "button", className }, label);
  made.addEventListener("click", async () => {
    outcome.textContent = "";
    try {
      await action();
      await refresh();
    } catch (error) {
      outcome.textContent = error.message;
    }
  });
  return made;
}

function explanation({ session_id, session, candidates }) {
  if (session) return "";
  if (session_id) return "Its session was not found. An agent saves none until its first prompt.";
  return `Beacon cannot tell which session it ran${candidates.length ? "." : ", and found none to choose from."}`;
}

function row(offer) {
  const { id, session, candidates } = offer;
  const about = element(
    "div",
    {},
    runtimeLabel(offer.harness),
    " ",
    element("strong", {}, session ? (session.title ?? session.id) : ""),
    element("p", { className: "muted" }, `${offer.directory} · started ${when(offer.started_at)}`),
    element("p", {}, explanation(offer)),
  );
  const options = candidates.map((each) => new Option(`${each.title ?? each.id} · ${when(each.updated_at)}`, each.id));
  const choice = element("select", { ariaLabel: "Session to reopen", hidden: !options.length }, new Option("Choose a session", ""), ...options);
  const start = () => launch(`${ROUTE}/${id}`, { session_id: session?.id ?? choice.value }, { docks: true, replaces: id });
  const reopen = button("Reopen", start, "primary");
  reopen.hidden = !session && !options.length;
  reopen.disabled = !session;
  choice.addEventListener("change", () => (reopen.disabled = !choice.value));
  const dismiss = button("Dismiss", () => send("DELETE", `${ROUTE}/${id}`).then(() => closeWindowOf(id)));
  return element("li", {}, about, choice, reopen, dismiss);
}

async function show() {
  const listed = String(interrupted);
  if (listed === shown) return;
  shown = listed;
  try {
    const offers = listed ? (await ask(ROUTE)).interrupted : [];
    if (listed !== shown) return;
    section.querySelector("ul").replaceChildren(...offers.map(row));
    section.hidden = !offers.length;
  } catch (error) {
    shown = null;
    outcome.textContent = error.message;
  }
}

addEventListener("terminals-listed", show);
show();
