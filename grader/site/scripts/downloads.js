// Gives the student a stored file, or a zip of several. Neither waits for Python.
import { bytesOf } from "./storage.js";

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});

export function download(file) {
  offer(file.path.split("/").pop(), [bytesOf(file)]);
}

/** An uncompressed zip. The fields are those of PKWARE's APPNOTE, 4.3.7, 4.3.12 and 4.3.16. */
export function downloadZip(name, files) {
  const [entries, directory] = [[], []];
  const size = (parts) => parts.reduce((sum, part) => sum + part.length, 0);
  for (const file of files) {
    const [path, data] = [new TextEncoder().encode(file.path), bytesOf(file)];
    const header = [
      shorts(20, 0x0800, 0), // the version needed, names are UTF-8, no compression
      longs(dosTime(new Date(file.last_modified)), crc(data), data.length, data.length),
      shorts(path.length, 0),
    ];
    const place = [shorts(0, 0, 0), longs(0, size(entries))];
    directory.push(longs(0x02014b50), shorts(20), ...header, ...place, path);
    entries.push(longs(0x04034b50), ...header, path, data);
  }
  const counts = shorts(0, 0, files.length, files.length);
  const end = [longs(0x06054b50), counts, longs(size(directory), size(entries)), shorts(0)];
  offer(name, [...entries, ...directory, ...end]);
}

function offer(name, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

const shorts = (...values) => new Uint8Array(Uint16Array.from(values).buffer);
const longs = (...values) => new Uint8Array(Uint32Array.from(values).buffer);

function crc(data) {
  return ~data.reduce((sum, byte) => CRC_TABLE[(sum ^ byte) & 255] ^ (sum >>> 8), -1);
}

function dosTime(date) {
  const day = ((date.getFullYear() - 1980) << 9) | ((date.getMonth() + 1) << 5) | date.getDate();
  return (
    (day << 16) | (date.getHours() << 11) | (date.getMinutes() << 5) | (date.getSeconds() >> 1)
  );
}
