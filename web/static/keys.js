// Adds keyboard shortcuts: "/" goes to the search box, and j and k move through a table's rows.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const rows = [...document.querySelectorAll(".row-link")];
  const step = { j: 1, k: -1 }[event.key];
  const next =
    event.key === "/"
      ? document.querySelector("[type=search]")
      : step && rows[rows.indexOf(document.activeElement) + step];
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
