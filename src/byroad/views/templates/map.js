// The map: deck.gl pans and zooms over what the library has valued and coloured.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const ZOOM_LIMITS = { minZoom: 2, maxZoom: 19 };
const PAPER_PIXELS = 690; // across A4 and Letter, within the margins

async function loadLibrary() {
  const source = new Blob([await (await inflate(content.library)).blob()], { type: "text/javascript" });
  await import(URL.createObjectURL(source));
}

const [streets, local, points] = await Promise.all([
  unpackAll(content.streets),
  unpackAll(content.local),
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
const scene = () => ({ streets, points, show: shown(), ...content.style });

const terrainImage = content.terrain && (await createImageBitmap(await (await fetch(content.terrain.image)).blob()));

function tileLayer({ data: image, tile, id, visible }) {
  const textureParameters = { lodMaxClamp: 0 }; // no mipmaps, which would blur thin lines
  return image && new deck.BitmapLayer({ id, image, bounds: tile.boundingBox.flat(), visible, textureParameters });
}

function layers() {
  const painted = scene();
  return [
    terrainImage && new deck.BitmapLayer({ id: "terrain", image: terrainImage, bounds: content.terrain.bounds }),
    new deck.TileLayer({
      id: "streets",
      tileSize: TILE_SIZE,
      maxRequests: 1,
      maxCacheSize: 48,
      refinementStrategy: "no-overlap",
      getTileData: (tile) => paintTile(tile, painted),
      updateTriggers: { getTileData: painted.show },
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

// Gives the piece of street that the tip would be about, or null.
function streetAt(place) {
  const painted = scene();
  const stretch = 2 ** (viewState.zoom - Math.round(viewState.zoom)); // tiles are painted at whole zoom levels
  const width = stretch * usualWidth(painted.streetWidth, viewport().metersPerPixel * stretch);
  return pieceAt(streets, place, pixelInDegrees(), 14, {
    style: (piece) => styleOf(painted, piece),
    covers: (piece, pixels) => 2 * pixels <= width * painted.widths[streets.width[piece]],
  });
}

const withUnit = (text) => `${text}\u00a0${content.words.unit}`.trim();

function formatChance(chance) {
  if (Number.isNaN(chance)) return "Unknown";
  return chance < 0.01 ? "Under 1%" : chance > 0.99 ? "Over 99%" : `${format(100 * chance, 2)}%`;
}

// The tip's four lines: whose value it is, the figure that is coloured, the other figures, and any warning.
function wordsAt(place) {
  const point = points && nearestPoint(points, place, pixelInDegrees(), 5);
  if (point !== null) {
    const label = points.count[point] > 1 ? `Mean of ${points.count[point]} known values` : "Known value";
    return ["", withUnit(formatKnown(points.value[point])), label, ""];
  }
  const piece = streetAt(place);
  if (piece === null) return null;
  const half = streets.halfWidth[piece];
  const figures = {
    value: withUnit(format(streets.prediction[piece])),
    uncertainty: content.uncertaintyIsShare ? `±${format(100 * half, 3)}%` : withUnit(`±${format(half, 3)}`),
    chance: streets.chanceAbove && `${formatChance(streets.chanceAbove[piece])} chance of over ${content.words.limit}`,
  };
  const others = [
    shown() !== "value" && `Predicted: ${figures.value}`,
    formatInterval(streets.lower[piece], streets.upper[piece]),
    shown() !== "chance" && figures.chance,
    ...Object.entries(local).map(([name, labels]) => `${name}: ${labels.at(piece)}`),
  ];
  const reason = streets.reason.at(piece);
  return [content.words.subject, figures[shown()], others.filter(Boolean).join("\n"), reason && `Extrapolated (${reason})`];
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
byId("fold").onclick = () => (byId("fold").ariaExpanded = byId("fold").ariaExpanded === "false");

// A canvas can't be drawn again while the page is laid out for paper, so map.css keeps it at this size.
addEventListener("beforeprint", () => {
  const { clientWidth: width, clientHeight: height } = byId("view");
  const shrink = Math.min(1, PAPER_PIXELS / width, PAPER_PIXELS / height);
  byId("sheet").style.cssText = `--width: ${width}px; --height: ${height}px; --shrink: ${shrink}`;
  byId("key").querySelector("details")?.toggleAttribute("open", true); // paper can't be clicked
});
addEventListener("afterprint", () => (byId("sheet").style.cssText = ""));
