// Builds an exception from an alert's values, shows what would be written, and then writes that.
import { confirmed, counted, finish, request } from "./changes.js";

const form = document.querySelector("#exception");
const preview = form.querySelector("#preview");
const [lead, text, effect, add] = preview.children;
const { condition, why, until } = form.elements;
const asked = () => ({ rule: form.dataset.rule, condition: condition.value, why: why.value, until: until.value });

function describe(made) {
  const covers = `It covers an event in ${made.excepted_alerts?.toLocaleString("en")} of the rule’s ${counted(made.stored_alerts ?? 0, "stored alert")}.`;
  return [...(made.stored_alerts ? [covers] : []), ...made.warnings.map((each) => `Warning: ${each}`)].join("\n");
}

form.oninput = (event) => {
  preview.hidden = true;
  if (event.target.type !== "checkbox") return;
  condition.value = [...form.querySelectorAll(":checked")].map((box) => box.value).join(" && ");
};

form.onsubmit = async (event) => {
  event.preventDefault();
  const body = asked();
  const draft = await request("POST", "/api/exceptions", { ...body, preview: true });
  if (!draft || JSON.stringify(body) !== JSON.stringify(asked())) return;
  lead.textContent = draft.is_new ? `This will be added to ${draft.path}:` : `The exception ${draft.id} in ${draft.path} already has this condition. It will become:`;
  text.textContent = draft.text;
  effect.textContent = describe(draft);
  add.textContent = draft.is_new ? "Add exception" : "Update exception";
  preview.hidden = false;
  add.onclick = async () => {
    // A duration has become a time by now, and that time is the one that was shown.
    const made = await request("POST", "/api/exceptions", { ...body, until: draft.until });
    if (made) finish(`${made.is_new ? "Added" : "Updated"} the exception ${made.id}. Stored alerts keep their status.\n${describe(made)}`);
  };
};

for (const button of document.querySelectorAll("button[data-exception]")) {
  const id = button.dataset.exception;
  button.onclick = async () => {
    if (!(await confirmed(`Remove the exception ${id}?`, "Remove exception"))) return;
    if (await request("DELETE", `/api/exceptions/${id}`, {})) finish(`Removed the exception ${id}.`);
  };
}
