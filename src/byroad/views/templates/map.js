// The map: deck.gl draws what the library has valued and coloured.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const content = JSON.parse(byId("content").textContent);
const INK = [28, 36, 48], WHITE = [255, 255, 255];
const ZOOM_LIMITS = { minZoom: 2, maxZoom: 19 };

async function loadLibrary() {
  const source = new Blob([await (await inflate(content.library)).blob()], { type: "text/javascript" });
  await import(URL.createObjectURL(source));
}

const [streets, points] = await Promise.all([
  unpackAll(content.streets),
  content.points && unpackAll(content.points),
  loadLibrary(),
]);
streets.bounds = boundsOfLines(streets);

const format = (value, digits = content.digits) =>
  Number.isFinite(value) ? value.toLocaleString("en", { maximumSignificantDigits: digits }) : "–";
const formatMetres = (metres) => (metres < 999.5 ? `${Math.round(metres)} m` : `${format(metres / 1000, 2)} km`);
const formatInterval = (lower, upper) =>
  Number.isFinite(lower)
    ? `${format(100 * content.level, 4)}% interval: ${format(lower)} to ${format(upper)}`
    : "Too few known values for an interval";

let viewState = fitted(content.frame);
let drawn = null; // the streets last prepared, with the box and zoom that they serve
let overlays = [];
let backgroundMap = null;
let settling;

function viewport(state = viewState) {
  const { clientWidth: width, clientHeight: height } = byId("view");
  return new deck.WebMercatorViewport({ ...state, width, height });
}

function pixelInDegrees() {
  const width = 360 / 512 / 2 ** viewState.zoom;
  return [width, width * Math.cos((viewState.latitude * Math.PI) / 180)];
}

// The view that shows a box, clear of the key where that floats over the map.
function fitted(corners, margin = 24, maxZoom = 17) {
  const [key, view] = [byId("key").getBoundingClientRect(), byId("view").getBoundingClientRect()];
  const left = margin + (key.bottom > view.top + 1 && view.width > 2 * key.right ? key.right : 0);
  const padding = { left, right: margin, top: margin, bottom: margin };
  const { longitude, latitude, zoom } = viewport({}).fitBounds(corners, { padding, maxZoom, minExtent: 1e-5 });
  return { longitude, latitude, zoom };
}

const shown = () => document.querySelector("[name=show]:checked").value;

function prepareStreets() {
  const [west, south, east, north] = viewport().getBounds();
  const [across, up] = [(east - west) / 2, (north - south) / 2];
  const box = [west - across, south - up, east + across, north + up];
  const { vertices, startIndices } = thinnedVertices(streets, box, pixelInDegrees());
  const [palette, shades] = [content.palettes[shown()], streets[shown()]];
  const positions = new Float64Array(2 * vertices.length);
  const colours = new Uint8Array(4 * vertices.length).fill(255);
  const widths = new Float32Array(vertices.length);
  vertices.forEach((v, i) => {
    positions[2 * i] = streets.lon[v];
    positions[2 * i + 1] = streets.lat[v];
    colours.set(palette[shades[streets.piece[v]]], 4 * i);
    widths[i] = content.widths[streets.width[streets.piece[v]]];
  });
  const attributes = {
    getPath: { value: positions, size: 2 },
    getColor: { value: colours, size: 4 },
    getWidth: { value: widths, size: 1 },
  };
  drawn = { box, zoom: viewState.zoom, data: { length: startIndices.length, startIndices, attributes } };
}

function servesTheView({ box, zoom }) {
  const [west, south, east, north] = viewport().getBounds();
  return Math.abs(zoom - viewState.zoom) < 0.6 && west >= box[0] && south >= box[1] && east <= box[2] && north <= box[3];
}

const pointRows = { length: points?.lon.length ?? 0 };
const terrainImage = content.terrain && (await createImageBitmap(await (await fetch(content.terrain.image)).blob()));

function layers(streetWidth) {
  return [
    terrainImage && new deck.BitmapLayer({ id: "terrain", image: terrainImage, bounds: content.terrain.bounds }),
    new deck.PathLayer({
      id: "streets",
      data: drawn.data,
      _pathType: "open",
      widthUnits: "pixels",
      widthScale: streetWidth,
      capRounded: true,
      jointRounded: true,
      opacity: overlays.length ? 0.6 : 1,
    }),
    points &&
      new deck.ScatterplotLayer({
        id: "points",
        data: pointRows,
        getPosition: (_, { index }) => [points.lon[index], points.lat[index]],
        getFillColor: (_, { index }) => (shown() === "value" ? content.palettes.value[points.shade[index]] : WHITE),
        updateTriggers: { getFillColor: shown() },
        radiusUnits: "pixels",
        radiusScale: 0.8 + streetWidth / 2,
        stroked: true,
        getLineColor: INK,
        lineWidthUnits: "pixels",
        lineWidthScale: clamp(streetWidth / 4, 0.3, 1),
      }),
    ...overlays,
  ];
}

function drawScaleBar(metresPerPixel) {
  const power = 10 ** Math.floor(Math.log10(120 * metresPerPixel));
  const metres = power * [5, 2, 1].find((step) => step * power <= 120 * metresPerPixel);
  byId("scale-bar").textContent = formatMetres(metres);
  byId("scale-bar").style.width = `${metres / metresPerPixel}px`;
}

// While the view moves, the streets already prepared are redrawn; new ones wait until it rests.
function render() {
  if (!drawn) prepareStreets();
  const { metersPerPixel } = viewport();
  const streetWidth = clamp((content.streetWidth / metersPerPixel) ** 0.75, 1, 7);
  map.setProps({ viewState: { ...viewState, ...ZOOM_LIMITS }, layers: layers(streetWidth) });
  backgroundMap?.jumpTo({ center: [viewState.longitude, viewState.latitude], zoom: viewState.zoom });
  drawScaleBar(metersPerPixel);
  byId("view").ariaBusy = true;
  clearTimeout(settling);
  if (!servesTheView(drawn)) settling = setTimeout(redraw, 120);
}

function redraw() {
  drawn = null;
  render();
}

function moveTo(state) {
  viewState = { ...state, zoom: clamp(state.zoom, ZOOM_LIMITS.minZoom, ZOOM_LIMITS.maxZoom) };
  byId("tip").hidden = true;
  render();
}

function wordsAt(place) {
  const point = points && nearestPoint(points, place, pixelInDegrees(), 5);
  if (point !== null) return [format(points.value[point], 7), "Known value", ""];
  const piece = nearestPiece(streets, place, pixelInDegrees(), 14);
  if (piece === null) return null;
  const status = content.statuses[streets.status[piece]];
  const interval = formatInterval(streets.lower[piece], streets.upper[piece]);
  return [format(streets.prediction[piece]), interval, status === "ok" ? "" : content.statusMeanings[status]];
}

function showTip({ x, y }) {
  const [tip, view, words] = [byId("tip"), byId("view"), wordsAt(viewport().unproject([x, y]))];
  tip.hidden = !words;
  words?.forEach((text, line) => (tip.children[line].textContent = text));
  const left = clamp(x + 14, 4, view.clientWidth - tip.offsetWidth - 4);
  const top = y + 18 + tip.offsetHeight < view.clientHeight ? y + 18 : y - 14 - tip.offsetHeight;
  tip.style.translate = `${left}px ${top}px`;
}

// pydeck's bundle gives out its MapLibre map only when it adds its own control to it.
function addStreetBackground(mapStyle) {
  const jsonInput = { mapProvider: "maplibre", mapStyle, initialViewState: viewState };
  createDeck({ container: byId("background"), jsonInput }).onAdd = (loaded) => {
    backgroundMap = loaded;
    render();
    return document.createElement("div");
  };
}

const map = new deck.Deck({
  parent: byId("map"),
  viewState,
  controller: { dragRotate: false, touchRotate: false, keyboard: { rotateSpeedX: 0, rotateSpeedY: 0 } },
  parameters: { depthCompare: "always" },
  getCursor: ({ isDragging }) => (isDragging ? "grabbing" : "crosshair"),
  onViewStateChange: (change) => moveTo(change.viewState),
  onResize: render,
  onClick: showTip, // a finger can't hover
  onAfterRender: () => {
    byId("notice").hidden = true;
    byId("view").ariaBusy = !(drawn && servesTheView(drawn));
  },
});
render();
if (content.style) addStreetBackground(content.style);

byId("map").onpointermove = (event) => event.buttons || showTip({ x: event.offsetX, y: event.offsetY });
byId("map").onpointerleave = (event) => (byId("tip").hidden ||= event.pointerType === "mouse");
byId("zoom-in").onclick = () => moveTo({ ...viewState, zoom: viewState.zoom + 1 });
byId("zoom-out").onclick = () => moveTo({ ...viewState, zoom: viewState.zoom - 1 });
byId("zoom-all").onclick = () => moveTo(fitted(content.frame));
byId("switch").onchange = () => {
  for (const legend of document.querySelectorAll(".legend")) legend.hidden = legend.dataset.show !== shown();
  redraw();
};
