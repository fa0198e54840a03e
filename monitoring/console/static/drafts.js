// Work that is not yet sent. It outlasts a visit to another page, a redraw and a lost race, until the tab is closed.

export function drafts(kind) {
  const key = (id) => `lurewatch.${kind}.${id}`;
  return {
    get: (id) => JSON.parse(sessionStorage.getItem(key(id))),
    set: (id, value) => sessionStorage.setItem(key(id), JSON.stringify(value)),
    delete: (id) => sessionStorage.removeItem(key(id)),
  };
}

// By case.
export const notes = drafts("note");
