// Runs the "Continue in" page, which prices a handoff and then writes, arms or launches it.
import { expiry, messageLines, sentence, showArmed } from "./armed.js";
import { ask, element, send } from "./page.js";
import { offerTargets } from "./targets.js";

const form = document.querySelector("#handoff");
const part = (id) => document.getElementById(id);
const kib = (bytes) => `${(bytes / 1024).toFixed(1)} KiB`;
const count = (number) => number.toLocaleString("en-US");
let targets = [];
let reloadArmed;
// The fork is kept here, since the list of its radio buttons may arrive late.
let fork = form.dataset.fork;
// The preview of what is chosen now, or null while it loads.
let preview = null;
let previewRequest;
let pointsRequest;
let isActing = false;
let toReplace = [];
let writtenPath = null;

const chosen = () => ({ to: form.elements.to.value, carry: form.elements.carry.value, fork });
const titleOf = (harness) => targets.find((each) => each.harness === harness)?.title ?? harness;
const isInstalled = (harness) => targets.some((each) => each.harness === harness && each.installed);

function route(path, query = {}) {
  const parameters = new URLSearchParams({ harness: form.dataset.harness, ...query });
  return `/api/session/${encodeURIComponent(form.dataset.id)}/${path}?${parameters}`;
}

/** Report an outcome, as text or as nodes. `offer` is the id of the buttons that answer it, if there are any. */
function showStatus(outcome, offer) {
  part("outcome").replaceChildren(...[outcome].flat());
  for (const id of ["stale", "replacing"]) part(id).hidden = id !== offer;
}

function showError(error) {
  if (error.body?.would_replace) askToReplace(error.body.would_replace);
  else showStatus(messageLines(error.message), error.status === 409 || !preview ? "stale" : undefined);
}

function showText(id, text) {
  part(id).textContent = text ?? "";
  part(id).hidden = !text;
}

function showWarnings(id, warnings) {
  part(id).replaceChildren(...messageLines(...warnings));
  part(id).hidden = !part(id).textContent;
}

function point({ index, stable, reason, cumulative_share: share, preview: text }) {
  return element(
    "label",
    { className: "option" },
    element("input", { type: "radio", name: "fork", value: index, disabled: !stable, checked: stable && String(index) === fork }),
    element("span", { className: "clip" }, `${index}. ${stable ? "" : `This ${reason}: `}${text}`),
    element("span", { className: "number muted" }, `${Math.round(share * 100)}%`),
    element("meter", { value: share, ariaHidden: "true" }),
  );
}

async function loadPoints() {
  const asked = (pointsRequest = ask(route("messages")));
  const { messages } = await asked;
  if (asked !== pointsRequest) return;
  const list = part("points");
  list.replaceChildren(...messages.map(point).reverse());
  const row = list.querySelector(":checked")?.parentElement;
  if (row) list.scrollTop = row.offsetTop - list.firstChild.offsetTop;
}

/** Show the choices in the command, and keep them in the address for Back and a reload. */
function drawChoices() {
  const { to, carry } = chosen();
  part("command").textContent = `${form.dataset.command} --agent ${to} --carry ${carry}${fork && ` --from-message ${fork}`}`;
  const query = new URLSearchParams({ harness: form.dataset.harness, to, carry, ...(fork && { fork }) });
  history.replaceState(null, "", `?${query}`);
}

function drawButtons() {
  const canStart = !preview?.launch_problem;
  const enabled = {
    launch: preview && canStart && isInstalled(chosen().to),
    reopen: canStart,
    write: preview,
    arm: preview?.hook,
    copy: true,
  };
  for (const [id, isEnabled] of Object.entries(enabled)) part(id)?.toggleAttribute("disabled", !isEnabled);
  part("reopen")?.toggleAttribute("hidden", !isInstalled(form.dataset.harness));
}

function drawPrices() {
  for (const cell of form.querySelectorAll("[data-price]")) {
    const mode = preview?.modes.find((each) => each.carry === cell.dataset.price);
    const size = mode?.exceeds_window ? " · too large" : "";
    cell.textContent = mode ? `${count(mode.tokens)} tokens · ${preview.in_words.costs[mode.carry]}${size}` : "…";
  }
  showText("model", preview?.in_words.model);
  showText("stay", preview?.in_words.stay);
}

function hookSize(hook) {
  const whole = `This brief has ${kib(preview.modes.find((each) => each.carry === preview.carry).bytes)}`;
  if (!hook.is_shortened) return `${whole}, so the agent gets all of it.`;
  return `${whole}, so the agent gets a shortened one of ${kib(hook.bytes)}, and the path of the whole brief.`;
}

function drawHook() {
  const hook = preview?.hook;
  showText("hook-size", hook && hookSize(hook));
  const problems = hook?.warnings ?? (preview ? [preview.hook_problem] : []);
  showWarnings("hook-warning", problems);
  part("hook-preview").hidden = !hook;
  part("hook-preview").querySelector("pre").textContent = hook?.text ?? "";
}

function cutNotice() {
  const shown = [...preview.preview].length;
  const left = preview.characters_left_out;
  return `This preview is cut: it shows the first ${count(shown)} of ${count(shown + left)} characters. The brief also has the other ${count(left)}.`;
}

/** Return what the user should know of the chosen brief. The warnings cover every carry mode. */
function notes() {
  return [...preview.notes, ...preview.warnings.filter((warning) => warning.startsWith(`${preview.carry} is about`))];
}

function drawPreview() {
  drawChoices();
  drawButtons();
  drawPrices();
  drawHook();
  if (preview) showWarnings("folder", preview.launch_problem ? [`The session's folder is not here. ${sentence(preview.launch_problem)}`] : []);
  showWarnings("notes", preview ? notes() : []);
  showText("cut", preview?.characters_left_out ? cutNotice() : "");
  part("preview").textContent = preview?.preview ?? "Loading…";
}

async function loadPreview() {
  preview = null;
  writtenPath = null;
  showStatus("");
  drawPreview();
  const asked = (previewRequest = ask(route("handoff/estimate", chosen())).catch((error) => error));
  const answer = await asked;
  if (asked !== previewRequest) return;
  if (answer instanceof Error) {
    part("preview").textContent = "There is no preview.";
    throw answer;
  }
  preview = answer;
  // A fork that the address asked for may have been moved. The preview's notes then say so.
  fork = String(answer.fork_message ?? "");
  for (const radio of form.querySelectorAll("[name=fork]")) radio.checked = radio.value === fork;
  drawPreview();
}

function previewed() {
  const { to, carry } = chosen();
  return { to, carry, fork_message: fork ? Number(fork) : null, preview_token: preview.preview_token };
}

async function write() {
  if (writtenPath) return showStatus(`This brief was already written to ${writtenPath}`);
  const shown = preview;
  showStatus("Writing…");
  const { path } = await send("POST", route("handoff"), previewed());
  if (shown === preview) writtenPath = path;
  showStatus(`Written to ${path}`);
}

function askToReplace(briefs) {
  toReplace = briefs.map((each) => each.brief_id);
  const lines = briefs.map((each) => {
    const source = each.source_session_id === form.dataset.id ? "this session" : `the session ${each.source_session_id}`;
    return `The brief ${each.brief_id} of ${source} is already waiting for ${titleOf(each.target_harness)} in this project, until ${expiry(each)}.`;
  });
  showStatus(`${lines.join("\n")} Arming this one replaces it.`, "replacing");
  part("keep").focus();
  reloadArmed().catch(showError);
}

async function armUnlessOneWaits() {
  const shown = preview;
  const { armed } = await ask(`/api/armed?${new URLSearchParams({ to: shown.target, project: shown.project })}`);
  if (shown !== preview) return showStatus("Nothing was armed, since the choices changed.");
  return armed.length ? askToReplace(armed) : arm([]);
}

async function arm(replaces) {
  const choice = { ...previewed(), deliver: "hook", replaces };
  showStatus("Saving…");
  const done = await send("POST", route("handoff"), choice);
  const brief = (await reloadArmed().catch(() => [])).find((each) => each.brief_id === done.brief_id);
  const target = titleOf(choice.to);
  if (preview?.hook && preview.target === choice.to) preview.hook.warnings = done.warnings;
  drawHook();
  if (done.warnings.length) showStatus(messageLines(`Saved for ${target}, but no hook is ready to deliver it.`, ...done.warnings));
  else showStatus(`Armed for ${target}${brief ? ` until ${expiry(brief)}` : ""}. Its next new session in this project starts with the brief.`);
}

async function launchHere(choice) {
  showStatus("");
  const { launch } = await import("./terminals.js");
  await launch(route("launch"), choice);
}

async function copy() {
  const command = part("command").textContent;
  showStatus("");
  try {
    await navigator.clipboard.writeText(command);
    if (command === part("command").textContent) showStatus("Copied.");
  } catch {
    getSelection().selectAllChildren(part("command"));
    showStatus("The browser refused the clipboard. The command below is selected, so copy it by hand.");
  }
}

/** Run the action when the button is pressed, but only once for a double click. */
function onPress(id, action) {
  part(id)?.addEventListener("click", async (event) => {
    if (isActing || event.detail > 1) return;
    isActing = true;
    await action().catch(showError);
    isActing = false;
  });
}

const refresh = () => Promise.all([loadPoints(), loadPreview()]).catch(showError);

async function load() {
  const showProblem = (message) => showStatus(messageLines(message));
  targets = await offerTargets(form.elements.to, showProblem, form.dataset.harness, form.dataset.to);
  const onWithdrawn = (brief) => showStatus(`Withdrawn. No hook will deliver the brief ${brief.brief_id}.`);
  const onError = (error) => showProblem(error.message);
  reloadArmed = showArmed({ sessionId: form.dataset.id, titleOf, onWithdrawn, onError });
  await refresh();
}

const start = () => (targets.length ? refresh() : load().catch(showError));

form.addEventListener("change", ({ target }) => {
  if (target.name === "fork") fork = target.value;
  if (targets.length) loadPreview().catch(showError);
});
onPress("launch", () => launchHere(previewed()));
onPress("reopen", () => launchHere({ to: form.dataset.harness }));
onPress("write", write);
onPress("arm", armUnlessOneWaits);
onPress("replace", () => arm(toReplace));
part("keep").addEventListener("click", () => showStatus("Nothing was changed."));
part("refresh").addEventListener("click", start);
part("copy").addEventListener("click", copy);
start();
