// Acknowledges, dismisses and reopens one alert, the selected ones, or a group.
import { confirmed, counted, finish, request } from "./changes.js";

const DONE = { acknowledged: "Acknowledged", dismissed: "Dismissed", open: "Reopened" };
const boxes = [...document.querySelectorAll("input[name=alert]")];
const all = document.querySelector("#all");
const selected = () => boxes.filter((box) => box.checked).map((box) => box.value);

function describe({ status, changed, unchanged, newer }) {
  const sentences = [changed.length ? `${DONE[status]} ${counted(changed.length, "alert")}.` : "No alert changed."];
  for (const [old, count] of Object.entries(unchanged)) sentences.push(`${counted(count, "alert")} stayed ${old}.`);
  if (newer) sentences.push(`Left alone: ${counted(newer, "alert")} that arrived or changed after the page was loaded.`);
  return sentences.join(" ");
}

async function change(button) {
  const { status, id, group, revision, question } = button.dataset;
  const note = document.querySelector("#note")?.value.trim() || null;
  if (group && !(await confirmed(question, button.textContent))) return;
  const done = group
    ? await request("POST", `/api/alerts/group/status${group}`, { status, note, revision: Number(revision) })
    : await request("POST", "/api/alerts/status", { status, note, ids: id ? [id] : selected() });
  if (done) finish(describe(done));
}

for (const button of document.querySelectorAll("button[data-status]")) button.onclick = () => change(button);

document.querySelector("#alerts")?.addEventListener("change", (event) => {
  if (event.target === all) for (const box of boxes) box.checked = all.checked;
  const count = selected().length;
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && !all.checked;
  document.querySelector("#selected span").textContent = `${count} selected`;
  for (const button of document.querySelectorAll("#selected button")) button.disabled = !count;
});
