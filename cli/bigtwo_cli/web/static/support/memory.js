// What the browser remembers. Without storage, as in some private windows, it lasts until the page is closed.

function store(storage) {
  const kept = new Map();
  return {
    get(key, usual) {
      try {
        return kept.get(key) ?? JSON.parse(storage().getItem(`bigtwo.${key}`)) ?? usual;
      } catch {
        return usual;
      }
    },
    set(key, value) {
      kept.set(key, value);
      try {
        storage().setItem(`bigtwo.${key}`, JSON.stringify(value));
      } catch {
        // It is still in `kept`.
      }
    },
  };
}

export const preferences = store(() => localStorage);
export const thisTab = store(() => sessionStorage);
