// Holds the helpers that the other modules share. Text enters the page only as text nodes.

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Return the nodes that show a message from the server, which puts commands and keys in backticks. */
export const withCode = (message) => message.split(/`([^`\n]+)`/).map((text, at) => (at % 2 ? element("code", {}, text) : text));

export async function ask(url, options) {
  const response = await fetch(url, options);
  const body = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(body.error), { status: response.status, body });
  return body;
}

export function send(method, url, body = {}) {
  return ask(url, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
}

export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
