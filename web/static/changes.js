// Asks before a change, sends it once, and reports what the server says that it did.
import { element } from "./page.js";

const report = document.querySelector("#report");
const question = document.querySelector("#question");
const KEPT = "beacon-report";
let isBusy = false;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function show(text, className = "", ...buttons) {
  report.replaceChildren(element("p", { className: `text ${className}` }, text), ...buttons);
}

const button = (label, onclick) => element("button", { type: "button", onclick }, label);
const closer = () => button("Close", () => report.replaceChildren());

export function confirmed(text, verb) {
  if (isBusy || question.open) return false;
  question.querySelector("p").textContent = text;
  question.querySelector(".primary").textContent = verb;
  question.returnValue = "";
  question.showModal();
  return new Promise((resolve) => (question.onclose = () => resolve(question.returnValue === "yes")));
}

// Returns the server's answer. If there is none, it reports why and returns nothing.
export async function request(method, url, body) {
  if (isBusy) return;
  isBusy = true;
  show("Working…");
  const slow = setTimeout(show, 1500, "Still working. If a sync is running, this waits for it.");
  try {
    const response = await fetch(url, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
    const answer = await response.json();
    if (response.ok) {
      report.replaceChildren();
      return answer;
    }
    const isRefused = response.headers.has("Retry-After");
    show(`${isRefused ? "Nothing was changed" : "That failed"}: ${answer.error}`, "bad", closer());
  } catch {
    show("The server gave no answer that could be read. Reload the page to see whether anything changed.", "bad", closer());
  } finally {
    clearTimeout(slow);
    isBusy = false;
  }
}

// Loads the page again, or another one, and reports there. `undo` has a `request` and its `text`.
export function finish(text, { undo, address } = {}) {
  isBusy = true;
  sessionStorage.setItem(KEPT, JSON.stringify({ text, undo }));
  if (address) return location.assign(address);
  const here = new URL(location.href);
  if (here.searchParams.has("page")) {
    // The change may have made the list shorter.
    here.searchParams.set("or_last", "1");
    history.replaceState(null, "", here);
  }
  location.reload();
}

addEventListener("pageshow", () => (isBusy = false));

const kept = JSON.parse(sessionStorage.getItem(KEPT));
sessionStorage.removeItem(KEPT);
if (kept) {
  const undo = async () => (await request(...kept.undo.request)) && finish(kept.undo.text);
  show(kept.text, "", ...(kept.undo ? [button("Undo", undo)] : []), closer());
}
