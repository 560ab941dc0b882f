// The server itself waits a few seconds for the store before it gives this page again.
setTimeout(() => location.reload(), 2000);
