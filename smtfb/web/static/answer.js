// The answer in words, with a button for each thing that has a marker.

import { byId, make } from "./common.js";
import { draw, nameOf, reveal } from "./map.js";

const FIRST_CHIPS = 10;
const LISTS = ["findkey", "latlong", "search", "list"];
const HEADINGS = { parser: "Answer", alternative: "Answer to the new reading", expert: "Answer to your parse" };

/** Shows one page of the answer to a reading, and returns a summary for screen readers. */
export function showAnswer(reading, answer) {
  byId("answer").hidden = false;
  byId("answer-heading").textContent = answer.searched ? "Places with that name" : HEADINGS[reading.origin];
  byId("translation").hidden = reading.source === reading.question;
  byId("translation").textContent = `Translated as: ${reading.source}`;
  const blocks = blocksOf(reading, answer);
  byId("parts").replaceChildren(...blocks, ...answer.notes.map((note) => make("p", { class: "aside" }, note)));
  if (reading.doubtful && reading.parse && !answer.searched) {
    byId("parts").append(make("p", { class: "aside" }, "We are not sure that we understood the question."));
  }
  showPages(answer);
  draw(answer, reading.statements.flatMap(({ tags }) => tags.map(({ key }) => key)));
  return blocks[0].tagName === "P" ? blocks[0].textContent : `${answer.total || answer.parts[0].items.length} found`;
}

function blocksOf(reading, { problem, parts, geojson: { features } }) {
  if (problem) return [make("p", { class: "problem" }, problem)];
  if (!parts.some(({ items }) => items.length)) return [make("p", { class: "headline" }, "Nothing found")];
  const figures = parts.filter(({ request }) => !LISTS.includes(request));
  const lists = parts.filter(({ request }) => LISTS.includes(request)).map((part) => entriesOf(part, features));
  if (!lists.length) {
    // A bare figure is followed by the places behind it.
    const places = features.map((feature, index) => ({ text: nameOf(feature), features: [index] }));
    const isDistance = figures[0].request === "dist";
    lists.push(places.filter((_, index) => isDistance || features[index].properties.role === "result"));
  }
  const headline = figures.flatMap((part, index) => [index ? make("small", {}, " and ") : "", figure(part, reading)]);
  return [...(figures.length ? [make("p", { class: "headline" }, ...headline)] : []), ...lists.map(chips)];
}

function figure({ request, items }, { parse }) {
  const text = items.map((item) => item.text).join(", ");
  if (text === "yes" || text === "no") return text === "yes" ? "Yes" : "No";
  if (request !== "dist") return Number(text).toLocaleString("en");
  const [distance, unit] = [Number(text), parse.endsWith("unit(mi))") ? "mi" : "km"];
  return unit === "km" && distance < 1 ? `${Math.round(distance * 1000)} m` : `${distance.toFixed(2)} ${unit}`;
}

// Coordinates mean little to a reader, so a place goes by its name.
function entriesOf({ request, items }, features) {
  if (request !== "latlong") return items;
  return items.map((item) => ({ ...item, text: item.features.length ? nameOf(features[item.features[0]]) : item.text }));
}

// Equal texts share one button.
function chips(entries) {
  const merged = new Map();
  for (const { text, features } of entries) merged.set(text, [...(merged.get(text) ?? []), ...features]);
  const items = [...merged].map(([text, features]) => make("li", {}, chip(text, [...new Set(features)])));
  const list = make("ul", { class: "chips" }, ...items);
  if (items.length > FIRST_CHIPS + 2) {
    const expand = () => {
      list.replaceChildren(...items);
      items[FIRST_CHIPS].firstChild.focus();
    };
    const more = make("button", { type: "button", class: "more", onclick: expand }, `${items.length - FIRST_CHIPS} more`);
    list.replaceChildren(...items.slice(0, FIRST_CHIPS), make("li", {}, more));
  }
  return list;
}

function chip(text, features) {
  if (!features.length) return make("span", { class: "plain" }, text);
  const count = features.length > 1 ? [make("small", {}, `×${features.length}`)] : [];
  return make("button", { type: "button", onclick: () => reveal(features) }, make("bdi", {}, text), ...count);
}

function showPages({ offset, limit, total }) {
  const end = Math.min(offset + limit, total);
  byId("pages").hidden = total <= limit;
  byId("range").textContent = `Showing ${offset + 1} to ${end} of ${total.toLocaleString("en")}`;
  byId("earlier").setAttribute("aria-disabled", offset === 0);
  byId("later").setAttribute("aria-disabled", end >= total);
}
