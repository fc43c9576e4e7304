// The map: deck.gl pans and zooms over what the library has valued and coloured.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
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
const formatKnown = (value) => format(value, Number.isInteger(value) ? 15 : content.digits + 1);
const formatMetres = (metres) => (metres < 999.5 ? `${Math.round(metres)} m` : `${format(metres / 1000, 2)} km`);
const formatInterval = (lower, upper) =>
  Number.isFinite(lower)
    ? `${format(100 * content.level, 4)}% interval: ${format(lower)} to ${format(upper)}`
    : "Too few known values for an interval";

let viewState = fitted(content.frame);
let overlays = [];
let backgroundMap = null;

function viewport(state = viewState) {
  const { clientWidth: width, clientHeight: height } = byId("view");
  return new deck.WebMercatorViewport({ ...state, width, height });
}

function pixelInDegrees() {
  const width = 360 / 512 / 2 ** viewState.zoom;
  return [width, width * Math.cos((viewState.latitude * Math.PI) / 180)];
}

// The pixels on the left to keep clear of, where the key floats over a wide map.
function besideKey() {
  const [key, view] = [byId("key").getBoundingClientRect(), byId("view").getBoundingClientRect()];
  return key.bottom > view.top + 1 && view.width > 2 * key.right ? key.right : 0;
}

function fitted(corners) {
  const padding = { left: 24 + besideKey(), right: 24, top: 24, bottom: 24 };
  const { longitude, latitude, zoom } = viewport({}).fitBounds(corners, { padding, minExtent: 1e-5, ...ZOOM_LIMITS });
  return { longitude, latitude, zoom };
}

const shown = () => document.querySelector("[name=show]:checked").value;

const terrainImage = content.terrain && (await createImageBitmap(await (await fetch(content.terrain.image)).blob()));

function tileLayer({ data: image, tile, id, visible }) {
  const textureParameters = { lodMaxClamp: 0 }; // no mipmaps, which would blur thin lines
  return image && new deck.BitmapLayer({ id, image, bounds: tile.boundingBox.flat(), visible, textureParameters });
}

function layers() {
  const show = shown();
  return [
    terrainImage && new deck.BitmapLayer({ id: "terrain", image: terrainImage, bounds: content.terrain.bounds }),
    new deck.TileLayer({
      id: "streets",
      tileSize: TILE_SIZE,
      maxRequests: 1,
      maxCacheSize: 48,
      refinementStrategy: "no-overlap",
      getTileData: (tile) => paintTile(tile, { streets, points, show, ...content.style }),
      updateTriggers: { getTileData: show },
      renderSubLayers: tileLayer,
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

function render() {
  map.setProps({ viewState: { ...viewState, ...ZOOM_LIMITS }, layers: layers() });
  backgroundMap?.jumpTo({ center: [viewState.longitude, viewState.latitude], zoom: viewState.zoom });
  drawScaleBar(viewport().metersPerPixel);
  byId("view").ariaBusy = true;
}

function moveTo(state) {
  viewState = state;
  byId("tip").hidden = true;
  render();
}

function zoomBy(levels) {
  const [now, zoom] = [viewport(), clamp(viewState.zoom + levels, ZOOM_LIMITS.minZoom, ZOOM_LIMITS.maxZoom)];
  const middle = [(besideKey() + now.width) / 2, now.height / 2];
  moveTo({ zoom, ...viewport({ ...viewState, zoom }).panByPosition(now.unproject(middle), middle) });
}

function wordsAt(place) {
  const point = points && nearestPoint(points, place, pixelInDegrees(), 5);
  if (point !== null) return [formatKnown(points.value[point]), "Known value", ""];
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
  deck.log.enable(false); // it would announce MapLibre in the console
  createDeck({ container: byId("background"), jsonInput }).onAdd = (loaded) => {
    backgroundMap = loaded;
    render();
    return document.createElement("div");
  };
  deck.log.enable(true);
}

const map = new deck.Deck({
  parent: byId("map"),
  viewState,
  controller: { dragRotate: false, touchRotate: false, keyboard: { rotateSpeedX: 0, rotateSpeedY: 0 } },
  deviceProps: { webgl: { antialias: false } },
  parameters: { depthCompare: "always" },
  getCursor: ({ isDragging }) => (isDragging ? "grabbing" : "crosshair"),
  onViewStateChange: (change) => moveTo(change.viewState),
  onResize: render,
  onClick: showTip, // a finger can't hover
  onAfterRender: () => {
    byId("notice").hidden = true;
    byId("view").ariaBusy = !map.props.layers.every((layer) => !layer || layer.isLoaded);
  },
});
render();
if (content.streetStyle) addStreetBackground(content.streetStyle);

byId("map").onpointermove = (event) => event.buttons || showTip({ x: event.offsetX, y: event.offsetY });
byId("map").onpointerleave = (event) => (byId("tip").hidden ||= event.pointerType === "mouse");
byId("zoom-in").onclick = () => zoomBy(1);
byId("zoom-out").onclick = () => zoomBy(-1);
byId("zoom-all").onclick = () => moveTo(fitted(content.frame));
byId("switch").onchange = () => {
  for (const legend of document.querySelectorAll(".legend")) legend.hidden = legend.dataset.show !== shown();
  render();
};
