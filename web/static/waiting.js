// Reloads the page. The server itself waits a few seconds for the store before it answers again.
setTimeout(() => location.reload(), 2000);
