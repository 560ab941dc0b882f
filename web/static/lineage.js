// Removes a link from a chain.
import { confirmed, finish, request } from "./changes.js";

document.addEventListener("click", async (event) => {
  if (!event.target.matches("button.unlink")) return;
  const { source, target, kind, words } = event.target.dataset;
  if (!(await confirmed(`Remove ${words}? No later sync brings it back.`, "Remove link"))) return;
  if (!(await request("DELETE", "/api/links", { source, target }))) return;
  const undo = { request: ["POST", "/api/links", { source, target, kind }], text: `Put back ${words}. It now counts as a manual link.` };
  finish(`Removed ${words}.`, { undo });
});
