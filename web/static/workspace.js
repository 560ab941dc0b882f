// Runs the "New terminal" form.
import { ask } from "./page.js";
import { offerTargets } from "./targets.js";
import { launch } from "./terminals.js";

const form = document.getElementById("new");
const { to, project } = form.elements;
const showStatus = (text) => (document.getElementById("outcome").textContent = text);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  showStatus("");
  launch("/api/launch", { to: to.value, project: project.value }, { docks: true }).catch((error) => showStatus(error.message));
});

try {
  const [targets, { projects, project_of }] = await Promise.all([offerTargets(to, showStatus), ask("/api/projects")]);
  for (const path of projects) {
    if (project.lastElementChild?.label !== project_of[path]) project.append(Object.assign(document.createElement("optgroup"), { label: project_of[path] }));
    project.lastElementChild.append(new Option(`${path.split("/").at(-1)} · ${path}`, path));
  }
  if (!projects.length) project.append(new Option("No project yet: run beacon sync", ""));
  const allow = () => {
    form.querySelector("button").disabled = !(project.value && targets.find((each) => each.harness === to.value).installed);
  };
  form.addEventListener("change", allow);
  allow();
} catch (error) {
  showStatus(error.message);
}
