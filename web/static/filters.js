// Keeps each filter form as the server wrote it, so that it matches the list after Back.
// A browser would otherwise bring back what was typed just before the page was left.
const forms = document.querySelectorAll("form.filters");

for (const form of forms) form.autocomplete = "off";
addEventListener("pageshow", (event) => {
  if (event.persisted) for (const form of forms) form.reset();
});
