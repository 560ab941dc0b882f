// Runs the "Continue in" page, which prices a handoff and then writes, arms or launches it.
import { ask, element, send } from "./page.js";
import { offerTargets } from "./targets.js";

const form = document.querySelector("#handoff");
const part = (id) => document.getElementById(id);
const showStatus = (text) => (part("outcome").textContent = text);
const money = (dollars) => (dollars == null ? "price unknown" : `$${dollars.toFixed(dollars < 0.1 ? 4 : 2)}`);
let targets = [];
let latest;

function route(path, query = {}) {
  const parameters = new URLSearchParams({ harness: form.dataset.harness, ...query });
  return `/api/session/${encodeURIComponent(form.dataset.id)}/${path}?${parameters}`;
}

function chosen() {
  return Object.fromEntries(new FormData(form));
}

function point({ index, stable, reason, cumulative_share: share, preview }) {
  const weight = `${Math.round(share * 100)}%`;
  return element(
    "label",
    { className: "option" },
    element("input", { type: "radio", name: "fork", value: index, disabled: !stable }),
    element("span", { className: "clip" }, `${index}. ${stable ? "" : `This ${reason}: `}${preview}`),
    element("span", { className: "number muted" }, weight),
    element("meter", { value: share, ariaHidden: "true" }),
  );
}

function stayText(stay) {
  const next = stay?.next_message_usd;
  if (!next) return "";
  const cache = stay.warm_cache_usd ? ` A warm cache saves ${money(stay.warm_cache_usd)} a call; a move gives that up.` : "";
  const range = money(next.low) === money(next.high) ? "" : ` (${money(next.low)} to ${money(next.high)})`;
  return `Staying: the next message costs about ${money(next.typical)}${range}.${cache}`;
}

async function price() {
  const target = targets.find((each) => each.harness === chosen().to);
  if (part("launch")) {
    part("launch").disabled = !target.installed;
    part("reopen").hidden = !targets.some((each) => each.harness === form.dataset.harness && each.installed);
  }
  form.querySelector("[data-deliver=hook]").disabled = !target.has_hook_lane;
  const asked = (latest = ask(route("handoff/estimate", chosen())));
  const priced = await asked;
  if (asked !== latest) return;
  for (const mode of priced.modes) {
    const cost = mode.exceeds_window ? "too large" : money(mode.cost_usd);
    form.querySelector(`[data-price=${mode.carry}]`).textContent = `${mode.tokens.toLocaleString()} tokens · ${cost}`;
  }
  part("stay").textContent = stayText(priced.stay);
  part("command").textContent = priced.command;
  part("preview").textContent = priced.preview;
  showStatus(priced.warnings.join("\n"));
}

async function deliver(delivery) {
  const { to, carry, fork } = chosen();
  const done = await send("POST", route("handoff"), { to, carry, fork: fork ? Number(fork) : null, deliver: delivery });
  if (delivery !== "hook") showStatus(`Written to ${done.path}`);
  else if (done.warnings.length) showStatus(["Armed.", ...done.warnings.map((text) => `Warning: ${text}`)].join("\n"));
  else showStatus("Armed. The next session in this project starts with it.");
}

async function launchHere(choice) {
  const { launch } = await import("./terminals.js");
  await launch(route("launch"), choice);
}

function withBrief() {
  const { to, carry, fork } = chosen();
  return { to, carry, fork_message: fork ? Number(fork) : null };
}

async function copy() {
  await navigator.clipboard.writeText(part("command").textContent);
  showStatus("Copied.");
}

async function load() {
  targets = await offerTargets(form.elements.to, showStatus, form.dataset.harness);
  const listing = ask(route("messages")).then(({ messages }) => part("points").append(...messages.map(point).reverse()));
  await Promise.all([listing, price()]);
}

const showingErrors = (action) => () => action().catch((error) => showStatus(error.message));
form.addEventListener("change", showingErrors(price));
part("launch")?.addEventListener("click", showingErrors(() => launchHere(withBrief())));
part("reopen")?.addEventListener("click", showingErrors(() => launchHere({ to: form.dataset.harness })));
part("copy").addEventListener("click", showingErrors(copy));
for (const button of form.querySelectorAll("[data-deliver]")) {
  button.addEventListener("click", showingErrors(() => deliver(button.dataset.deliver)));
}
showingErrors(load)();
