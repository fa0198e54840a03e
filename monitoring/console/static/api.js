// Every request that the script makes.

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const moderator = document.body.dataset.moderator;

// Against the origin, since fetch refuses a relative address on a page opened with a name and secret in its own.
const request = (path, options) => fetch(new URL(path, location.origin), options);

export async function send(path, body = {}) {
  const response = await request(`/api/v1/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Moderator": encodeURIComponent(moderator) },
    body: JSON.stringify(body),
  });
  const reply = await response.json();
  if (!response.ok) throw new Refusal(response.status, reply.detail);
  return reply;
}

export async function changeToken() {
  const response = await request("/api/v1/changes");
  if (!response.ok) throw new Refusal(response.status, response.statusText);
  return (await response.json()).token;
}

// The server has escaped everything that users wrote, and a parsed document runs no script.
export async function page(path) {
  const response = await request(path);
  if (!response.ok) throw new Refusal(response.status, response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}
