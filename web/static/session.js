// Loads a step's body when it is opened or scrolled to, and brings the marked step into view.
import { element } from "./page.js";

// The server renders one text at a time, so a queue keeps its other threads free.
let queue = Promise.resolve();

async function load(body) {
  const url = body.dataset.url;
  if (!url) return;
  body.querySelector(".load-error")?.remove();
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error((await response.json()).error);
    // This is HTML from the page's own template, in which the server has escaped every text.
    body.innerHTML = await response.text();
    delete body.dataset.url;
  } catch (error) {
    const retry = element("button", { type: "button", onclick: () => load(body) }, "Try again");
    body.querySelector("details > .step-body > .label")?.remove();
    body.append(element("p", { className: "load-error bad", role: "alert" }, `This step could not be loaded: ${error.message} `, retry));
  }
}

for (const step of document.querySelectorAll("details.step")) {
  step.addEventListener("toggle", () => step.open && load(step.querySelector(".step-body")));
}

const near = new Set();
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    near[isIntersecting ? "add" : "delete"](target);
    if (isIntersecting) queue = queue.then(() => near.has(target) && load(target));
  }
}, { rootMargin: "600px" });
for (const body of document.querySelectorAll(".said [data-url]")) watcher.observe(body);

function centre(inner, box) {
  box.scrollTop += inner.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
}

for (const current of document.querySelectorAll(".scroll a[aria-current]")) centre(current, current.closest(".scroll"));

const step = document.getElementById("step");
for (const box of step?.querySelectorAll(".step-body > pre:has(mark)") ?? []) centre(box.querySelector("mark"), box);

// After Back or a reload, the browser returns to where the reader was.
if (step && performance.getEntriesByType("navigation")[0].type === "navigate") {
  addEventListener("load", () => requestAnimationFrame(() => {
    step.scrollIntoView();
    const mark = step.querySelector(".step-body mark");
    if (mark?.getBoundingClientRect().bottom > innerHeight) mark.scrollIntoView({ block: "center" });
  }));
}
