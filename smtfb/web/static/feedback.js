// The three kinds of feedback: "Was that helpful?", the statements, and an expert's parse.
// A button that has done its job gets aria-disabled, since a disabled one would lose the keyboard's focus.

import { byId, call, handler, make, newestOnly } from "./common.js";

const THANKS = "Saved. Thank you!";
const suggest = newestOnly();
const form = byId("statements");
const helpfulButtons = [...byId("helpful").querySelectorAll("button")];

let page, reading, alternative;

/** `page` has `context()`, `show(reading)`, `tryParse(parse)` and `judged()`. */
export function createFeedback(callbacks) {
  page = callbacks;
  for (const button of helpfulButtons) button.onclick = handler(() => sendHelpful(button), "helpful-label");
  form.onsubmit = handler(async () => (await sendVerdicts()) && page.judged(), "judged");
  form.onchange = handler(offerAlternative, "judged");
  form.onkeydown = answerByKey;
  byId("accept").onclick = handler(acceptAlternative, "judged");
  byId("correction").onsubmit = handler(() => page.tryParse(byId("parse").value), "parse-error");
  byId("save").onclick = handler(saveParse, "parse-error");
  byId("parse").oninput = () => reset(byId("save"), byId("saved"));
}

/** `confirmed` holds the claims that the user has already said Yes to. */
export function showFeedback(shown, confirmed = []) {
  reading = shown;
  const judgeable = reading.parse && reading.origin !== "expert";
  byId("feedback").hidden = false;
  byId("helpful").hidden = !judgeable || reading.answer.searched;
  byId("helpful-label").textContent = "Was that helpful?";
  for (const button of helpfulButtons) button.ariaDisabled = button.ariaPressed = "false";
  form.hidden = !judgeable || !reading.statements.length;
  byId("asked").textContent = reading.question;
  byId("rows").replaceChildren(...reading.statements.map((each, at) => row(each, at, confirmed.includes(each.claim))));
  reset(byId("submit"), byId("judged"));
  suggest(); // Drops an alternative to the last reading that is still on its way.
  showAlternative();
  byId("parse").value = reading.parse;
  byId("parse-error").textContent = "";
  reset(byId("save"), byId("saved"));
  byId("overpass").hidden = !reading.overpass;
  byId("overpass-query").textContent = reading.overpass;
}

export function focusFeedback() {
  const first = form.hidden ? helpfulButtons[0] : form.querySelector("input");
  (first.offsetParent ? first : byId("answer-heading")).focus();
}

function reset(button, message) {
  button.ariaDisabled = "false";
  message.textContent = "";
}

/** Sends feedback once. Resolves to whether the server saved it and its reading is still on the page. */
async function send(fields, buttons, message) {
  if (buttons[0].ariaDisabled === "true") return false;
  const { id } = reading;
  const disable = (disabled) => buttons.forEach((button) => (button.ariaDisabled = String(disabled)));
  disable(true);
  try {
    await call("feedback", { id, ...fields });
  } catch (error) {
    disable(false);
    throw error;
  }
  if (id === reading.id) message.textContent = THANKS;
  return id === reading.id;
}

async function sendHelpful(button) {
  if (!(await send({ helpful: button.value === "yes" }, helpfulButtons, byId("helpful-label")))) return;
  button.ariaPressed = "true";
  if (form.hidden) await page.judged();
}

async function sendVerdicts() {
  const saved = await send({ verdicts: verdicts() }, [byId("submit")], byId("judged"));
  if (saved) for (const input of form.querySelectorAll("input")) input.disabled = true;
  return saved;
}

async function saveParse() {
  if (await send({ parse: byId("parse").value }, [byId("save")], byId("saved"))) await page.judged();
}

// The statements

function row({ kind, text, tags }, index, confirmed) {
  const name = `statement-${index}`;
  const tips = [...new Set(tags.map((tag) => tag.description).filter(Boolean))];
  const choice = (value, label) => {
    const input = make("input", { type: "radio", name, value, required: "" });
    input.checked = confirmed && value === "yes";
    return make("label", { class: "verdict" }, input, make("span", {}, label));
  };
  return make(
    "div",
    { class: "statement", role: "radiogroup", "aria-label": `${kind}: ${text}` },
    make("span", { class: "aside" }, kind),
    make("span", {}, ...(tips.length ? explained(text, tips.join("\n"), `${name}-tip`) : [text])),
    choice("yes", "Yes"),
    choice("no", "No"),
  );
}

function explained(text, tip, id) {
  const term = make("span", { class: "explained", tabindex: "0", "aria-describedby": id }, text);
  term.onkeydown = (event) => event.key === "Escape" && term.classList.add("dismissed");
  term.onblur = term.onmouseenter = () => term.classList.remove("dismissed");
  return [term, make("span", { class: "tip", role: "tooltip", id }, tip)];
}

function verdicts() {
  const chosen = reading.statements.map(({ claim }, index) => [claim, form.elements[`statement-${index}`].value]);
  return Object.fromEntries(chosen.filter(([, value]) => value).map(([claim, value]) => [claim, value === "yes"]));
}

function answerByKey(event) {
  const value = { y: "yes", n: "no" }[event.key.toLowerCase()];
  const statement = event.target.closest(".statement");
  if (!value || !statement || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  statement.querySelector(`input[value=${value}]`).click();
  const next = statement.nextElementSibling;
  (next?.querySelector("input:checked") ?? next?.querySelector("input") ?? byId("submit")).focus();
}

async function offerAlternative() {
  const given = verdicts();
  const wanted = Object.values(given).includes(false);
  const reply = await suggest(wanted && "alternative", { id: reading.id, verdicts: given, ...page.context() });
  if (reply !== undefined) showAlternative(reply);
}

function showAlternative(reply) {
  alternative = reply?.reading;
  byId("suggestion").hidden = !reply;
  byId("accept").hidden = !alternative;
  if (!alternative) return byId("suggested").replaceChildren(reply ? "We found no other reading." : "");
  const only = (these, those) => these.statements.filter((a) => !those.statements.some((b) => a.claim === b.claim));
  const added = only(alternative, reading);
  const dropped = only(reading, alternative).filter(({ kind }) => !added.some((each) => each.kind === kind));
  const line = (label, text) => make("div", {}, make("span", { class: "aside" }, `${label} `), make("b", {}, text));
  byId("suggested").replaceChildren(
    "Did you mean this?",
    ...added.map(({ kind, text }) => line(kind, text)),
    ...dropped.map(({ text }) => line("Without", text)),
  );
}

async function acceptAlternative() {
  const [given, chosen] = [verdicts(), alternative];
  await sendVerdicts();
  page.show(chosen, Object.keys(given).filter((claim) => given[claim]));
  byId("answer-heading").focus();
}
