// The streets as arrays: unpacking them, and finding the one under the pointer.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

async function inflate(base64) {
  const compressed = await fetch(`data:application/octet-stream;base64,${base64}`);
  return new Response(compressed.body.pipeThrough(new DecompressionStream("deflate")));
}

// Undoes `_pack` in page.py: four planes of bytes hold the differences between neighbours.
async function unpack({ packed, per, table, labels }) {
  const bytes = new Uint8Array(await (await inflate(packed)).arrayBuffer());
  const count = bytes.length / 4;
  const numbers = per || table ? new Float64Array(count) : new Int32Array(count);
  for (let i = 0, sum = 0; i < count; i++) {
    const step = bytes[i] | (bytes[count + i] << 8) | (bytes[2 * count + i] << 16) | (bytes[3 * count + i] << 24);
    sum += (step >>> 1) ^ -(step & 1);
    numbers[i] = table ? (table[sum] ?? NaN) : sum / (per ?? 1);
  }
  return labels ? { at: (i) => labels[numbers[i]] } : numbers;
}

async function unpackAll(columns) {
  const unpacked = Object.entries(columns).map(async ([name, column]) => [name, await unpack(column)]);
  return Object.fromEntries(await Promise.all(unpacked));
}

// Line i has the vertices from starts[i] up to starts[i + 1]. This gives each line's west, south, east and north.
function boundsOfLines({ lon, lat, starts }) {
  const bounds = new Float64Array(4 * (starts.length - 1));
  for (let line = 0; line < starts.length - 1; line++) {
    let west = Infinity, south = Infinity, east = -Infinity, north = -Infinity;
    for (let v = starts[line]; v < starts[line + 1]; v++) {
      west = Math.min(west, lon[v]);
      east = Math.max(east, lon[v]);
      south = Math.min(south, lat[v]);
      north = Math.max(north, lat[v]);
    }
    bounds.set([west, south, east, north], 4 * line);
  }
  return bounds;
}

function linesWithin({ bounds }, [west, south, east, north]) {
  const lines = [];
  for (let at = 0; at < bounds.length; at += 4) {
    if (bounds[at] <= east && bounds[at + 1] <= north && bounds[at + 2] >= west && bounds[at + 3] >= south) {
      lines.push(at / 4);
    }
  }
  return lines;
}

// Gives the predicted piece whose colour shows at a place, or else the nearest within `reach` pixels.
// `pixel` is a pixel's width and height in degrees. Of the pieces that `covers` the place, the highest `style` is on top.
function pieceAt(streets, [x, y], pixel, reach, { style, covers }) {
  const { lon, lat, starts, piece, prediction } = streets;
  const box = [x - reach * pixel[0], y - reach * pixel[1], x + reach * pixel[0], y + reach * pixel[1]];
  let [nearest, top] = [null, null];
  for (const line of linesWithin(streets, box)) {
    for (let v = starts[line]; v < starts[line + 1] - 1 && piece[v] < prediction.length; v++) {
      const [fromX, fromY] = [(x - lon[v]) / pixel[0], (y - lat[v]) / pixel[1]];
      const [alongX, alongY] = [(lon[v + 1] - lon[v]) / pixel[0], (lat[v + 1] - lat[v]) / pixel[1]];
      const share = clamp((fromX * alongX + fromY * alongY) / (alongX ** 2 + alongY ** 2) || 0, 0, 1);
      const distance = Math.hypot(fromX - share * alongX, fromY - share * alongY);
      if (distance < reach) [nearest, reach] = [piece[v], distance];
      if (covers(piece[v], distance) && (top === null || style(piece[v]) > style(top))) top = piece[v];
    }
  }
  return top !== null && style(top) > style(nearest) ? top : nearest;
}

function nearestPoint({ lon, lat }, [x, y], pixel, reach) {
  let nearest = null;
  for (let i = 0; i < lon.length; i++) {
    const squared = ((x - lon[i]) / pixel[0]) ** 2 + ((y - lat[i]) / pixel[1]) ** 2;
    if (squared < reach ** 2) [nearest, reach] = [i, Math.sqrt(squared)];
  }
  return nearest;
}
