// Lists the briefs that wait for a hook, on the "Continue in" page, and lets the user withdraw one.
import { ask, element, send, withCode } from "./page.js";

const POLL_MILLISECONDS = 15_000;
const card = document.getElementById("armed");
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Begin a message from the server with a capital, unless it begins with a name. */
export const sentence = (text) => text.replace(/^(the|there|no|cannot|message|handoffs)\b/, (word) => word[0].toUpperCase() + word.slice(1));

/** Return the nodes that show these messages from the server, one on each line. */
export const messageLines = (...messages) => withCode(messages.map(sentence).join("\n"));

/** Return the time at which the brief expires, in the browser's zone. */
export function expiry(brief) {
  // This locale writes a time as the other pages do: 2026-12-01 14:30.
  return `${new Date(brief.expires_at).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" })} (${zone})`;
}

/** Keep the list up to date, and return a function that reloads it and returns its briefs. */
export function showArmed({ sessionId, titleOf, onWithdrawn, onError }) {
  let latest;
  let shown;

  function source({ source_session_id: id, source_harness: harness }) {
    if (id === sessionId) return "this session";
    const href = `/session/${encodeURIComponent(id)}?${new URLSearchParams(harness ? { harness } : {})}`;
    return element("a", { href }, `the session ${id}`);
  }

  function withdrawButton(brief) {
    const button = element("button", { type: "button", ariaLabel: `Withdraw the brief ${brief.brief_id}` }, "Withdraw");
    button.addEventListener("click", async (event) => {
      // The second click of a double click could land on the next brief's button.
      if (event.detail > 1) return;
      button.disabled = true;
      await send("DELETE", `/api/armed/${encodeURIComponent(brief.brief_id)}`).then(() => onWithdrawn(brief), onError);
      button.disabled = false;
      await reload().catch(onError);
    });
    return button;
  }

  function item(brief) {
    const target = titleOf(brief.target_harness);
    const state = brief.warnings.length ? `Saved for ${target}, but no hook is ready` : `Armed for ${target}`;
    const carry = brief.carry ? ` (${brief.carry})` : "";
    const about = element(
      "div",
      {},
      element("p", {}, element("strong", {}, state), ` · until ${expiry(brief)}`),
      element("p", { className: "muted" }, `The brief ${brief.brief_id}${carry} of `, source(brief), `, for the next new session in ${brief.project}.`),
      ...brief.warnings.map((warning) => element("p", { className: "caution" }, ...messageLines(warning))),
    );
    return element("li", {}, about, ...("mayWithdraw" in card.dataset ? [withdrawButton(brief)] : []));
  }

  async function reload() {
    const asked = (latest = ask("/api/armed"));
    const { armed } = await asked;
    // Drawing the same list again would take the focus from its buttons.
    if (asked === latest && shown !== JSON.stringify(armed)) {
      shown = JSON.stringify(armed);
      card.querySelector("ul").replaceChildren(...armed.map(item));
      card.hidden = !armed.length;
    }
    return armed;
  }

  // A command, another tab or a hook may change the list. A failed look is tried again later.
  const look = () => document.hidden || reload().catch(() => {});
  setInterval(look, POLL_MILLISECONDS);
  addEventListener("focus", look);
  document.addEventListener("visibilitychange", look);
  reload().catch(onError);
  return reload;
}
