// Lets the user find two sessions by their titles, and links them.
import { finish, request } from "./changes.js";
import { ask, element } from "./page.js";

const form = document.querySelector("#link");
const pickers = [...form.querySelectorAll(".picker")];
const chosen = JSON.parse(form.dataset.chosen);

function choice(end, session) {
  const checked = session.key === chosen[end]?.key;
  const radio = element("input", { type: "radio", name: end, required: true, checked, onchange: () => (chosen[end] = session) });
  const facts = element("small", { className: "muted" }, session.facts);
  return element("label", { className: "choice" }, radio, element("span", {}, session.title, facts));
}

async function fill(picker) {
  const end = picker.dataset.end;
  const [box, list, count] = ["input[type=search]", ".scroll", "p"].map((each) => picker.querySelector(each));
  const q = box.value;
  try {
    const { sessions, total } = await ask(`/api/links/candidates?${new URLSearchParams({ q })}`);
    if (q !== box.value) return;
    // The session that is chosen stays in view, whatever is searched for.
    const shown = [chosen[end], ...sessions.filter((each) => each.key !== chosen[end]?.key)].filter(Boolean);
    list.replaceChildren(...shown.map((session) => choice(end, session)));
    if (!total) count.textContent = "No session matches.";
    else count.textContent = total > sessions.length ? `These are the newest ${sessions.length} of ${total.toLocaleString("en")}. Search to find others.` : "";
  } catch (error) {
    count.textContent = `The sessions could not be listed: ${error.message}`;
  }
}

for (const picker of pickers) {
  const box = picker.querySelector("input[type=search]");
  let waiting;
  box.oninput = () => {
    clearTimeout(waiting);
    waiting = setTimeout(fill, 150, picker);
  };
  box.onkeydown = (event) => {
    if (event.key === "Enter") event.preventDefault();
  };
  fill(picker);
}

form.querySelector("#swap").onclick = () => {
  [chosen.source, chosen.target] = [chosen.target, chosen.source];
  pickers.forEach(fill);
};

form.onsubmit = async (event) => {
  event.preventDefault();
  const { source, target } = chosen;
  if (!source || !target) return;
  const done = await request("POST", "/api/links", { source: source.key, target: target.key, kind: form.elements.kind.value });
  if (!done) return;
  const address = `/lineage?${new URLSearchParams({ id: done.target_session_id, harness: done.target_harness })}`;
  finish(`Linked “${source.title}” to “${target.title}”, as ${done.kind}.`, { address });
};
