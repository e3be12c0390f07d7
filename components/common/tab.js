// Keeps this tab's id over a refresh, and takes a link that was opened out of the history.
const KEY = "convscope-tab";

// A duplicated tab gets a copy of the storage, so the id is there only while the page is away.
function claim(offered) {
  const id = sessionStorage.getItem(KEY) ?? offered;
  const leave = () => sessionStorage.setItem(KEY, id);
  const follow = () => (document.hidden ? leave() : sessionStorage.removeItem(KEY));
  addEventListener("pagehide", leave);
  addEventListener("pageshow", follow);
  document.addEventListener("visibilitychange", follow);
  follow();
  return { id };
}

export default function ({ data, setTriggerValue }) {
  const first = !window.convscopeTab;
  const tab = (window.convscopeTab ??= claim(data.tab));
  const asked = `${data.tab} ${data.link}`;
  const isNew = asked !== tab.asked;
  tab.asked = asked;
  if (!isNew || (!first && !data.link && data.tab === tab.id)) return;
  if (data.link) {
    const address = new URL(location);
    address.searchParams.delete(data.parameter);
    history.replaceState(history.state, "", address);
  }
  const wentBack = first && performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  setTriggerValue("answer", { tab: tab.id, link: data.link, wentBack });
}
