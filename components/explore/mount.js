// Puts the view into a Streamlit component, which calls this again with each new scene.
export default function ({ parentElement, data, setTriggerValue }) {
  parentElement.send = (message) => setTriggerValue("message", message);
  parentElement.view ??= new View(parentElement, (message) => parentElement.send(message));
  parentElement.view.show(data);
}
