// Paint the streets into square tiles, so that a frame costs the same for a whole city as for one street.
// Drawn as WebGL lines, a city takes seconds a frame on a machine with no graphics card.

const TILE_SIZE = 512; // on screen, at a whole zoom level
const TILE_PIXELS = Math.round(TILE_SIZE * Math.SQRT2 * Math.min(devicePixelRatio, 2));
const EQUATOR = 40_075_017; // metres
const mercator = (lat) => Math.asinh(Math.tan((lat * Math.PI) / 180));

// Streets widen as one zooms in, but more slowly than the map. In pixels, at a whole zoom level.
const usualWidth = (streetWidth, metresPerPixel) => clamp((streetWidth / metresPerPixel) ** 0.7, 0.9, 6);

// Pieces are painted in the order of this number: by shade, and then by width.
const styleOf = ({ streets, show, widths }, piece) => streets[show][piece] * widths.length + streets.width[piece];

async function paintTile({ bbox: { west, south, east, north } }, scene) {
  await new Promise((resume) => setTimeout(resume)); // lets a frame through between tiles
  const [top, height] = [mercator(north), mercator(north) - mercator(south)];
  const metres = ((east - west) / 360) * EQUATOR * Math.cos(((south + north) * Math.PI) / 360);
  const [beside, above] = [(east - west) / 50, (north - south) / 50];
  const tile = {
    x: (lon) => ((lon - west) / (east - west)) * TILE_PIXELS,
    y: (lat) => ((top - mercator(lat)) / height) * TILE_PIXELS,
    box: [west - beside, south - above, east + beside, north + above],
    usualWidth: (usualWidth(scene.streetWidth, metres / TILE_SIZE) * TILE_PIXELS) / TILE_SIZE,
  };
  const lines = linesWithin(scene.streets, tile.box);
  if (!lines.length && !scene.points) return null;
  const canvas = new OffscreenCanvas(TILE_PIXELS, TILE_PIXELS);
  const pen = canvas.getContext("2d", { willReadFrequently: true }); // long paths paint faster off the graphics card
  pen.fillStyle = "#ffffff02"; // clear pixels are black, which would darken the lines' edges when scaled
  pen.fillRect(0, 0, TILE_PIXELS, TILE_PIXELS);
  paintStreets(pen, tile, lines, scene);
  if (scene.points) paintPoints(pen, tile, scene);
  return createImageBitmap(canvas, { premultiplyAlpha: "none" });
}

function paintStreets(pen, tile, lines, scene) {
  const { streets, show, widths, palettes } = scene;
  const { lon, lat, starts, piece } = streets;
  const paths = []; // one for each style
  for (const line of lines) {
    const last = starts[line + 1] - 1;
    let [x, y, path] = [tile.x(lon[starts[line]]), tile.y(lat[starts[line]]), null];
    for (let v = starts[line]; v < last; v++) {
      const toX = tile.x(lon[v + 1]), toY = tile.y(lat[v + 1]);
      if (v + 1 < last && Math.abs(toX - x) + Math.abs(toY - y) < 2) continue; // too short to see
      const next = (paths[styleOf(scene, piece[v])] ??= new Path2D());
      if (next !== path) (path = next).moveTo(x, y);
      path.lineTo((x = toX), (y = toY));
    }
  }
  pen.lineCap = pen.lineJoin = "round";
  for (const style of Object.keys(paths)) {
    pen.strokeStyle = palettes[show][Math.floor(style / widths.length)];
    pen.lineWidth = tile.usualWidth * widths[style % widths.length];
    pen.stroke(paths[style]);
  }
}

function paintPoints(pen, { x, y, box: [west, south, east, north], usualWidth }, { points, show, palettes }) {
  const { lon, lat, shade } = points;
  pen.strokeStyle = "#1c2430";
  pen.lineWidth = usualWidth / 5;
  for (let i = 0; i < lon.length; i++) {
    if (lon[i] < west || lon[i] > east || lat[i] < south || lat[i] > north) continue;
    pen.fillStyle = show === "value" ? palettes.value[shade[i]] : "#fff";
    pen.beginPath();
    pen.arc(x(lon[i]), y(lat[i]), 0.5 + 0.8 * usualWidth, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
}
