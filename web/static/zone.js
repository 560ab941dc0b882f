// Tells the server this browser's time zone, and reloads a page that was rendered in another one.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const cookie = `beacon_zone=${encodeURIComponent(zone)}`;
const isKnown = () => document.cookie.split("; ").includes(cookie);

if (!isKnown()) {
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=strict`;
  if (isKnown() && document.documentElement.dataset.zone !== zone) location.reload();
}
