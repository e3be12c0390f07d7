// Runs after Netron's loader and before its page starts, and puts our host in place of its own.
const tell = (type, fields) => parent.postMessage({ isStreamlitMessage: true, type, ...fields }, "*");
let darkRules;

// Netron takes the focus after each drawing, which would scroll the page and interrupt typing.
const focus = HTMLElement.prototype.focus;
HTMLElement.prototype.focus = function (...options) {
  if (document.hasFocus()) focus.apply(this, options);
};

// Netron follows the system's theme, and the app's may differ.
function useTheme(theme) {
  darkRules ??= [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules])
    .filter((rule) => rule.media?.mediaText.includes("dark"));
  for (const rule of darkRules) rule.media.mediaText = theme?.base === "dark" ? "all" : "not all";
}

const preload = window.exports.preload;
window.exports.preload = (done) => preload((value, error) => {
  const browser = window.exports.browser;
  browser.Host = class extends browser.Host {
    // The stock method asks for consent, looks up the visitor's country and starts analytics.
    async view(view) { this._view = view; }
    openURL() {}

    async start() {
      let shown, drawing = Promise.resolve();
      window.addEventListener("message", ({ source, data }) => {
        if (source !== parent || data.type !== "streamlit:render") return;
        const { content, digest, height } = data.args;
        useTheme(data.theme);
        tell("streamlit:setFrameHeight", { height });
        if (shown === (shown = digest)) return;
        const file = new File([content], "model.onnx");
        drawing = drawing.then(() => shown === digest && this._open(file, [file]));
      });
      tell("streamlit:componentReady", { apiVersion: 1 });
    }

    // An error waits for a click, which would hold back every later graph.
    async message(text, isError, action) {
      if (!isError) return super.message(text, isError, action);
      super.message(text, isError);
    }
  };
  done(value, error);
});
