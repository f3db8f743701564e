/** Getting files from the pickers, the camera, and whatever is dropped on the page. */

const byName = new Intl.Collator(undefined, { numeric: true });
/** @type {WeakMap<File, string>} */
const dropped = new WeakMap();

/**
 * Its name, after those of the folders that it was chosen with.
 * @param {File} file
 */
export const pathOf = (file) => dropped.get(file) ?? (file.webkitRelativePath || file.name);

/**
 * @param {HTMLElement} area Holds the file inputs.
 * @param {(files: File[]) => void} take
 */
export function onFiles(area, take) {
  for (const input of area.querySelectorAll("input")) {
    const takeChosen = () => {
      if (input.files?.length) take([...input.files]);
      input.value = ""; // Or a second photograph of the same name would go unnoticed.
    };
    input.addEventListener("change", takeChosen);
    queueMicrotask(takeChosen); // On a slow connection, files can be chosen before this script has come.
  }
  // The whole page takes a drop: a near miss would otherwise open the image and lose the form.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    area.classList.add("over");
  });
  document.addEventListener("dragleave", () => area.classList.remove("over"));
  document.addEventListener("drop", async (event) => {
    event.preventDefault();
    area.classList.remove("over");
    const found = [...(event.dataTransfer?.items ?? [])].map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry) : (item.getAsFile() ?? []);
    });
    take((await Promise.all(found)).flat().sort((a, b) => byName.compare(a.name, b.name)));
  });
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<File[]>}
 */
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    dropped.set(file, entry.fullPath.slice(1));
    return [file];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {File[]} */
  const files = [];
  // A folder is read a hundred entries at a time.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return files;
    files.push(...(await Promise.all(entries.map(filesIn))).flat());
  }
}
