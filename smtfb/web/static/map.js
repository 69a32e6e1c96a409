// The Leaflet map. Leaflet reads a string as HTML, so it is given elements, or strings that are escaped already.

import { byId, make } from "./common.js";

const MOST_POPUPS = 8;
const CREDIT = '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors';
const SHAPE_STYLES = {
  area: { weight: 2, dashArray: "6 5", fillOpacity: 0.03 },
  center: { weight: 3, fillOpacity: 0.2 },
  result: { weight: 3, fillOpacity: 0.25 },
};
const animate = !matchMedia("(prefers-reduced-motion: reduce)").matches;

let map, drawn, you;
let markers = [];

export function createMap({ bounds: [west, south, east, north], tiles, tile_credit }) {
  byId("map").hidden = false;
  byId("layout").classList.add("mapped");
  map = L.map("map", { minZoom: 1, maxZoom: 19, zoomAnimation: animate, fadeAnimation: animate });
  map.attributionControl.addAttribution(CREDIT);
  if (tiles) {
    const attribution = tile_credit && make("span", {}, tile_credit).outerHTML;
    L.tileLayer(tiles, { maxZoom: 19, attribution, referrerPolicy: "strict-origin" }).addTo(map);
  } else {
    const options = { maxZoom: 19, tileSize: 512, zoomOffset: -1, className: "sketch", updateWhenZooming: false };
    L.tileLayer("api/sketch/{z}/{x}/{y}.svg", options).addTo(map);
  }
  L.control.scale({ imperial: false, position: "topright" }).addTo(map);
  drawn = L.featureGroup().addTo(map);
  map.fitBounds([[south, west], [north, east]]);
  map.on("click", closePopups);
  addEventListener("keydown", (event) => event.key === "Escape" && closePopups());
}

/** Draws an answer. `keys` are the tags that its pop-ups show first. */
export function draw({ geojson, shapes }, keys) {
  if (!map) return;
  drawn.clearLayers();
  const style = ({ properties: { role } }) => ({ ...SHAPE_STYLES[role], className: `shape ${role}` });
  L.geoJSON(shapes, { style, interactive: false }).addTo(drawn);
  markers = geojson.features.map((feature) => {
    const [longitude, latitude] = feature.geometry.coordinates;
    const { role } = feature.properties;
    return pin([latitude, longitude], role, nameOf(feature))
      .bindPopup(() => popup(feature, keys), { autoClose: false, minWidth: 180, maxWidth: 260 })
      .on("preclick", function () { closePopups(this); })
      .addTo(drawn);
  });
  const found = L.geoJSON(shapes, { filter: ({ properties }) => properties.role !== "area" }).getBounds();
  for (const marker of markers) found.extend(marker.getLatLng());
  const bounds = found.isValid() ? found : drawn.getBounds();
  if (bounds.isValid()) map.fitBounds(bounds, { padding: [40, 40], maxZoom: 17, animate: false });
}

/** Opens the pop-ups of some features, and marks them all. */
export function reveal(indexes) {
  const chosen = indexes.map((index) => markers[index]);
  closePopups();
  const bounds = L.latLngBounds(chosen.map((marker) => marker.getLatLng()));
  if (!map.getBounds().contains(bounds)) map.fitBounds(bounds, { padding: [40, 40], maxZoom: 17, animate: false });
  const results = markers.filter((marker) => marker.options.role === "result");
  for (const marker of results) marker.setOpacity(chosen.includes(marker) ? 1 : 0.55);
  for (const marker of chosen.slice(0, MOST_POPUPS)) marker.openPopup();
  byId("map").scrollIntoView({ block: "nearest", behavior: animate ? "smooth" : "auto" });
}

export function showLocation(location) {
  you?.remove();
  if (location) you = pin([location.latitude, location.longitude], "you", "You are here").addTo(map);
}

export function nameOf({ properties: { name, tags } }) {
  return name || addressOf(tags) || "Unnamed";
}

// Markers take no tab stop, or a hundred would stand before the feedback. The answer's buttons lead to them.
function pin(position, role, title) {
  const icon = L.divIcon({ className: `pin ${role}`, iconSize: [18, 18], popupAnchor: [0, -4] });
  return L.marker(position, { icon, title, role, keyboard: false, zIndexOffset: role === "result" ? 0 : 1000 });
}

function closePopups(except) {
  for (const marker of markers) {
    if (marker !== except) marker.closePopup();
    marker.setOpacity(1);
  }
}

function addressOf(tags) {
  return tags["addr:street"] ? `${tags["addr:street"]} ${tags["addr:housenumber"] ?? ""}`.trim() : "";
}

function popup({ id, geometry, properties: { name, tags } }, keys) {
  const table = (entries) =>
    make("dl", {}, ...entries.flatMap(([key, value]) => [make("dt", {}, key), make("dd", {}, value)]));
  const entries = Object.entries(tags);
  const position = geometry.coordinates.toReversed().map((degrees) => degrees.toFixed(5));
  const link = { href: `https://www.openstreetmap.org/${encodeURI(id)}`, target: "_blank", rel: "noreferrer" };
  return make(
    "div",
    { class: "popup" },
    make("strong", {}, name ?? "Unnamed"),
    make("div", {}, addressOf(tags)),
    table(entries.filter(([key]) => key !== "name" && keys.includes(key))),
    make("details", {}, make("summary", {}, "All tags"), table(entries)),
    make("a", { ...link, title: "Open on openstreetmap.org" }, position.join(", ")),
  );
}
