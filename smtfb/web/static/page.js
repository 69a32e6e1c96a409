// Asking: the question, the area, the user's location, and a judge's list.

import { showAnswer } from "./answer.js";
import { byId, call, handler, make, newestOnly } from "./common.js";
import { createFeedback, focusFeedback, showFeedback } from "./feedback.js";
import { createMap, showLocation } from "./map.js";

const request = newestOnly();

let site, reading, answer;
let locatedArea; // What "Use my location" put into the area field.
let pending = 0;
let location = null;
let asked; // The request behind what is shown. The form may have been edited since.

const context = () => ({ area: asked.area, location: asked.location });

async function busy(name, body) {
  pending++;
  byId("answer").ariaBusy = "true";
  try {
    return await request(name, body);
  } finally {
    byId("answer").ariaBusy = String(--pending > 0);
  }
}

async function ask(body) {
  const reply = await busy("ask", body);
  if (!reply) return;
  asked = body;
  show(reply);
}

function askTyped() {
  const area = byId("area").value.trim() || null;
  return ask({ question: byId("question").value, area, location, translate: byId("translate").checked });
}

function show(shown, confirmed) {
  reading = shown;
  byId("examples").hidden = true;
  showPage(reading.answer);
  showFeedback(reading, confirmed);
}

function showPage(page) {
  answer = page;
  const summary = showAnswer(reading, answer);
  byId("status").replaceChildren(make("span", { class: "unseen" }, `${byId("answer-heading").textContent}: ${summary}`));
}

async function turnPage(direction) {
  const offset = answer.offset + direction * answer.limit;
  if (offset < 0 || offset >= answer.total) return;
  const page = await busy("answer", { id: reading.id, offset, ...context() });
  if (page) showPage(page);
}

async function toggleLocation() {
  location = location ? null : await locate();
  byId("locate").ariaPressed = String(Boolean(location));
  showLocation(location);
  byId("status").textContent = "";
  if (byId("area").value === locatedArea) byId("area").value = "";
  if (!location) return;
  const { area } = await call("place", location);
  byId("area").value = locatedArea = area ?? "";
  byId("status").textContent = area ? `You are in ${area}.` : "You seem to be outside the places that we know.";
}

function locate() {
  byId("status").textContent = "Finding your location…";
  return new Promise((resolve, reject) => {
    const failed = () => {
      byId("status").textContent = "";
      const why = isSecureContext ? "The browser did not give your location" : "Your location needs HTTPS";
      reject(new Error(`${why}. Type an area instead.`));
    };
    const found = ({ coords: { latitude, longitude } }) => resolve({ latitude, longitude });
    navigator.geolocation.getCurrentPosition(found, failed, { timeout: 15000, maximumAge: 60000 });
  });
}

async function nextQuestion() {
  const { question, judged, total } = await call("next", {});
  byId("progress").textContent = question ? `${judged} of ${total} judged` : `All ${total} are judged. Thank you!`;
  byId("next").hidden = !question;
  if (!question) return;
  byId("question").value = question;
  await askTyped();
  focusFeedback();
  byId("judging").scrollIntoView({ block: "nearest" });
}

function example(question) {
  const onclick = handler(async () => {
    byId("question").value = question;
    await askTyped();
    byId("answer-heading").focus();
  });
  return make("li", {}, make("button", { type: "button", onclick }, question));
}

async function start() {
  byId("ask").onsubmit = handler(askTyped);
  byId("earlier").onclick = handler(() => turnPage(-1));
  byId("later").onclick = handler(() => turnPage(1));
  byId("locate").onclick = handler(toggleLocation);
  byId("next").onclick = handler(nextQuestion);
  const judged = () => site.judging && handler(nextQuestion)();
  createFeedback({ context, show, judged, tryParse: (parse) => ask({ ...asked, parse }) });
  site = await call("site");
  byId("translating").hidden = !site.translator;
  byId("examples").replaceChildren(...site.examples.map(example));
  if (site.map) {
    byId("heading").textContent = site.map.area ? `Ask about ${site.map.area}` : "Ask the map";
    document.title = `${byId("heading").textContent} · smtfb`;
    byId("where").hidden = byId("unsaved").hidden = false;
    createMap(site.map);
  }
  byId("judging").hidden = !site.judging;
  if (site.judging) await nextQuestion();
}

handler(start)();
