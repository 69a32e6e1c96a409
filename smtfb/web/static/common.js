// What the page's modules share. Text from users and from the map only ever becomes text nodes, through `make`.

export const byId = (id) => document.getElementById(id);

export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/** Calls the JSON API. A failure throws an Error whose message is for the user. */
export async function call(name, body) {
  const request = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${name}`, request).catch(() => {
    throw new Error("The server cannot be reached. Please try again.");
  });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.error ?? `The server failed with status ${response.status}.`);
  return reply;
}

/**
 * Wraps `call` so that a reply which a newer call has overtaken resolves to undefined.
 * A call without a name asks nothing, and only overtakes the earlier ones.
 */
export function newestOnly() {
  let newest = 0;
  return async (name, body) => {
    const mine = ++newest;
    try {
      const reply = name && (await call(name, body));
      return mine === newest ? reply : undefined;
    } catch (error) {
      if (mine === newest) throw error;
    }
  };
}

/** Makes an event handler of an action, whose failure is shown in the element with the id `where`. */
export function handler(action, where = "error") {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (byId(where).classList.contains("problem")) byId(where).textContent = "";
    try {
      await action(event);
    } catch (error) {
      byId(where).textContent = error.message;
      byId(where).scrollIntoView({ block: "nearest" });
    }
  };
}
