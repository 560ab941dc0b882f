// Lets the user choose a runtime, and install one that is missing.
import { ask, element } from "./page.js";

/** Fill `select` with the targets, and return them in a list that is kept up to date.
 * It starts at `wanted`, or else at the first target other than `notFirst`. */
export async function offerTargets(select, showError, notFirst, wanted) {
  const missing = document.getElementById("missing");
  const install = missing.querySelector("button");
  const targets = [];

  function explain() {
    const target = targets.find((each) => each.harness === select.value);
    missing.hidden = target.installed;
    const how = target.install
      ? ["Install it with ", element("code", {}, target.install)]
      : ["Its home page says how to install it: ", element("a", { href: target.home_page, target: "_blank", rel: "noreferrer" }, target.home_page)];
    missing.querySelector("span").replaceChildren("Not installed: Beacon finds no program ", element("code", {}, target.program), ". ", ...how);
    if (install) install.hidden = !target.install;
  }

  async function load() {
    const found = (await ask("/api/targets")).targets.sort((a, b) => b.installed - a.installed);
    const chosen = select.value || wanted || found.find((each) => each.harness !== notFirst).harness;
    targets.splice(0, Infinity, ...found);
    select.replaceChildren(...found.map((each) => new Option(each.title + (each.installed ? "" : " (not installed)"), each.harness)));
    select.value = chosen;
    explain();
  }

  async function runInstaller() {
    const { launch } = await import("./terminals.js");
    await launch("/api/launch/install", { to: select.value });
  }

  const showingErrors = (action) => () => action().catch((error) => showError(error.message));
  select.addEventListener("change", explain);
  install?.addEventListener("click", showingErrors(runInstaller));
  addEventListener("installer-ended", showingErrors(() => load().then(() => select.dispatchEvent(new Event("change", { bubbles: true })))));
  await load();
  return targets;
}
