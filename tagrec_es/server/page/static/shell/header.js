// The bar at the top, which always says whose posts are on screen and in which namespace.

import { button, el } from "../dom.js";
import { openDownloadDialog } from "../files/download.js";
import { openTrainingDialog } from "../training.js";
import { userPicker } from "./users.js";

const SAMPLE_NOTE = " It is invented, and nothing here changes your store.";

/** Make the bar. It shows only as much as it is given, and nothing but the name without `actions`. */
export function header({ isSample, actions, session, users, navigation } = {}) {
  const brand = el(
    "span.brand",
    el("img", { src: "static/logo.svg", alt: "", width: 22, height: 22 }),
    el("span", "tagrec"),
  );
  const namespace = (label, sample) =>
    button("segment", label, () => actions.useSample(sample), {
      "aria-pressed": String(sample === isSample),
    });
  const namespaces =
    actions &&
    el("div.segments", { role: "group", "aria-label": "Posts on screen" }, [
      namespace("Your store", false),
      namespace("Sample", true),
    ]);
  const tools =
    session &&
    el("div.tools", [
      button("quiet", "Load", actions.loadExport, { "aria-label": "Load an export" }),
      button("quiet", "Download", () => openDownloadDialog(session)),
      button("quiet", "Train", () => openTrainingDialog(session)),
    ]);
  return el(
    "header",
    el("div.bar", brand, navigation, namespaces, session && userPicker(users, session.user, actions), tools),
  );
}

export function sampleBanner(actions) {
  return el(
    "aside.banner",
    { "aria-label": "Sample" },
    el("span", el("strong", "This is the sample."), el("span.not-on-phone", SAMPLE_NOTE)),
    button("inline", "Reset the sample", actions.resetSample),
  );
}
