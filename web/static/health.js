// Fetches the doctor's checks, and shows them on the health page.
import { ask, element, withCode } from "./page.js";

const VERDICTS = { ok: "All is well.", warn: "Nothing has failed, but there are warnings.", fail: "Something needs mending." };
const verdict = document.querySelector("#verdict");

function row({ status, name, target, message, action }) {
  const about = element("td", {}, element("strong", {}, name), " ", element("span", { className: "muted" }, target === name ? "" : target));
  about.append(element("div", {}, ...withCode(message)));
  if (action) about.append(element("div", {}, "Fix: ", element("code", {}, action)));
  return element("tr", {}, element("td", {}, element("span", { className: `badge ${status}` }, status)), about);
}

try {
  const found = await ask("/api/health");
  verdict.textContent = VERDICTS[found.status];
  document.querySelector("#checks").append(...found.checks.map(row));
} catch (error) {
  verdict.textContent = error.message;
}
